"""Image files to samples, told apart by their content and not by their name.

Pillow reads headers and most pixels. It cuts deep colour to 8 bits, so OpenCV decodes that.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from edgefit.errors import EdgefitError, ImageError
from edgefit.io.raster import Raster, check_size, choose_page, is_camera_srgb, silenced_opencv, turn_upright

# The first five need none of Pillow's other plugins, which are slow to import.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
_HEADER_BYTES = 4096
_DIRECT_MODES = ("1", "L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N")


def decode_file(path: str, page: int | None, max_pixels: int) -> Raster:
    with _explaining_errors(path), Path(path).open("rb") as stream:
        header = _read_header(stream)
        if header.startswith(_TIFF_SIGNATURES):
            from edgefit.io import tiff

            index, raster = tiff.decode(path, page, max_pixels)
            if raster is not None:
                return raster
            with _open(stream) as image:
                image.seek(index)
                return _from_pillow(image)
        if _is_heic(header):
            return _decode_heic(stream, page, max_pixels)
        with _open(stream) as image:
            check_size(*image.size, max_pixels)
            if index := choose_page(page, _count_frames(image)):
                image.seek(index)
                check_size(*image.size, max_pixels)
            if _count_frames(image) == 1 and _is_deep(image, header):
                return _decode_deep(image, stream)
            return _from_pillow(image)


def decode_pillow_image(image: Image.Image, max_pixels: int) -> Raster:
    """The page that the image is at."""
    with _explaining_errors("the Pillow image"):
        check_size(*image.size, max_pixels)
        if 0 in image.size:
            raise ImageError("it is empty")
        return _from_pillow(image)


def count_pages(path: str) -> int:
    """The number of images in a file, from its headers."""
    with _explaining_errors(path), Path(path).open("rb") as stream:
        header = _read_header(stream)
        if header.startswith(_TIFF_SIGNATURES):
            from edgefit.io import tiff

            return len(tiff.list_pages(path))
        if _is_heic(header):
            return len(_open_heic(stream))
        with _open(stream) as image:
            return _count_frames(image)


@contextmanager
def _explaining_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise ImageError(f"cannot read {name}: it is not an image in a known format") from error
    except Exception as error:  # decoders raise a dozen types for damaged data
        if isinstance(error, EdgefitError):
            cause = str(error)
        elif isinstance(error, MemoryError):
            cause = "there is not enough memory"
        else:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut off ({str(error).strip()})"
        raise ImageError(f"cannot read {name}: {cause}") from error


def _read_header(stream: BinaryIO) -> bytes:
    header = stream.read(_HEADER_BYTES)
    if not header:
        raise ImageError("the file is empty")
    stream.seek(0)
    return header


class _LiftedPillowLimit:
    """Lifts Pillow's process-wide size limit, which is below ours, while any thread of ours decodes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: int | None = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                Image.MAX_IMAGE_PIXELS = self._limit


_lifted_pillow_limit = _LiftedPillowLimit()


@contextmanager
def _open(stream: BinaryIO) -> Iterator[Image.Image]:
    # From a stream, since by path Pillow maps some TIFFs into memory and turns them wrongly.
    with _lifted_pillow_limit, Image.open(stream, formats=_FORMATS) as image:
        yield image


def _count_frames(image: Image.Image) -> int:
    """The further pictures in a camera's JPEG (MPO) are previews and gain maps, not pages."""
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def _is_deep(image: Any, header: bytes) -> bool:
    """Whether Pillow would drop bits, or rescale the levels in a slow Python loop."""
    if image.format == "PNG":
        return header[24] == 16  # IHDR's bit depth
    if image.format == "PPM" and image.mode != "1":
        decoder, arguments = image.tile[0].codec_name, image.tile[0].args
        return decoder == "ppm" or (decoder == "ppm_plain" and arguments[-1] > 255)  # the highest level
    if image.format == "AVIF" and (box := header.find(b"av1C")) >= 0:
        return bool(header[box + 6] & 0x40)  # the high_bitdepth flag
    return image.format == "JPEG2000" and image.mode in ("RGB", "RGBA")  # Pillow does not tell the depth


def _decode_deep(image: Image.Image, stream: BinaryIO) -> Raster:
    if image.format != "PPM":
        image.load()  # refuses a cut file, about which OpenCV would only print a warning
    if image.mode == "I;16":
        return _from_pillow(image)

    import cv2

    stream.seek(0)
    with silenced_opencv():
        samples = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise ImageError(f"it is cut off, or this OpenCV cannot decode {image.format} of more than 8 bits")
    return _with_metadata(samples, image, rgb=False)


def _from_pillow(image: Image.Image) -> Raster:
    image.load()
    if image.mode.startswith("I") and "transparency" in image.info:
        grey = np.asarray(image)
        samples = np.dstack([grey, grey != image.info["transparency"]])
    elif image.has_transparency_data and image.mode not in ("LA", "RGBA"):
        samples = np.asarray(image.convert("LA" if image.mode == "La" else "RGBA"))
    else:
        samples = np.asarray(image if image.mode in _DIRECT_MODES else image.convert("RGB"))
    return _with_metadata(samples, image, rgb=True)


def _with_metadata(samples: np.ndarray, image: Image.Image, rgb: bool) -> Raster:
    try:
        exif = image.getexif()
    except SyntaxError:  # unreadable metadata, which viewers ignore too
        return Raster(samples, rgb)
    samples = turn_upright(samples, exif.get(ExifTags.Base.Orientation))
    return Raster(samples, rgb, _is_camera_photo(exif, image.info.get("icc_profile")))


def _is_camera_photo(exif: Image.Exif, profile: bytes | None) -> bool:
    return is_camera_srgb(
        camera=exif.get(ExifTags.Base.Make) or exif.get(ExifTags.Base.Model),
        colour_space=exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace),
        profile=profile,
    )


def _is_heic(header: bytes) -> bool:
    brands = header[8 : int.from_bytes(header[:4])]
    return header[4:8] == b"ftyp" and any(brand in brands for brand in _HEIC_BRANDS)


def _open_heic(stream: BinaryIO) -> Any:
    try:
        import pillow_heif
    except ImportError:
        raise ImageError("HEIC needs the pillow-heif package: pip install pillow-heif") from None
    return pillow_heif.open_heif(stream, convert_hdr_to_8bit=False)


def _decode_heic(stream: BinaryIO, page: int | None, max_pixels: int) -> Raster:
    images = _open_heic(stream)
    image = images[choose_page(page, len(images))]
    width, height = image.size
    check_size(width, height, max_pixels)
    exif = Image.Exif()
    exif.load(image.info.get("exif") or b"")
    # libheif has turned it upright already.
    return Raster(np.array(image)[:, :width], True, _is_camera_photo(exif, image.info.get("icc_profile")))
