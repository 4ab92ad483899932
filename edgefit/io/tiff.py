"""TIFF pages, and the pixels of those that Pillow would cut to 8 bits, misread or refuse."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from edgefit.errors import ImageError
from edgefit.io.raster import Raster, check_size, choose_page, is_camera_srgb, turn_upright

_GREY = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.MINISWHITE)
_ALPHA = (tifffile.EXTRASAMPLE.ASSOCALPHA, tifffile.EXTRASAMPLE.UNASSALPHA)


def list_pages(path: str) -> tuple[int, ...]:
    """The indices of the file's directories that are pages, and not thumbnails or masks."""
    status = Path(path).stat()
    return _list_pages(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)  # else reading every page of a long stack takes quadratic time
def _list_pages(path: str, version: object) -> tuple[int, ...]:
    tifffile.logger().disabled = True  # it logs the damage that is reported below
    with tifffile.TiffFile(path) as file:
        pages: Any = file.pages
        indices = tuple(index for index, page in enumerate(pages) if not (page.is_reduced or page.is_mask))
        file.filehandle.seek(pages.next_page_offset)
        if len(pages) == 0 or any(file.filehandle.read(file.tiff.offsetsize)):
            raise ImageError(f"it is cut off after {len(pages)} pages")
        return indices or (0,)


def decode(path: str, page: int | None, max_pixels: int) -> tuple[int, Raster | None]:
    """The page's directory index, and its samples unless Pillow reads them better."""
    pages = list_pages(path)
    index = pages[choose_page(page, len(pages))]
    with tifffile.TiffFile(path) as file:
        header: Any = file.pages[index]
        check_size(header.imagewidth, header.imagelength, max_pixels)
        if max(map(sum, zip(header.dataoffsets, header.databytecounts, strict=True))) > file.filehandle.size:
            raise ImageError("it is cut off")
        if header.photometric not in (*_GREY, tifffile.PHOTOMETRIC.RGB):
            return index, None
        if header.bitspersample not in (8, 16, 32, 64):
            return index, None
        if (samples := _decode_with_tifffile(header)) is not None:
            return index, Raster(samples, True, _is_camera_photo(header))
        if header.dtype == np.uint8:
            return index, None
        return index, Raster(_decode_with_opencv(path, index, header), False, _is_camera_photo(header))


def _decode_with_tifffile(header: Any) -> np.ndarray | None:
    """None where the compression, such as LZW, needs a codec that tifffile does not bring."""
    try:
        samples = header.asarray(squeeze=False, maxworkers=1)
    except (ValueError, ImportError) as error:
        if "imagecodecs" in str(error):
            return None
        raise
    if header.imagedepth > 1:
        raise ImageError("it holds a volume; save its slices as pages")
    # Either the first axis (separate planes) or the last (interleaved samples) has length 1.
    samples = np.moveaxis(samples[:, 0], 0, -1).reshape(header.imagelength, header.imagewidth, -1)
    colours = 1 if header.photometric in _GREY else 3
    has_alpha = bool(header.extrasamples) and header.extrasamples[0] in _ALPHA
    if colours == 1 and samples.shape[2] > 1 and not has_alpha:
        raise ImageError(f"it has {samples.shape[2]} channels that are not colours; save the one to measure")
    samples = samples[..., : colours + has_alpha]
    if header.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        samples[..., 0] = -samples[..., 0] if samples.dtype.kind == "f" else ~samples[..., 0]
    return turn_upright(samples, header.tags.valueof("Orientation"))


def _decode_with_opencv(path: str, index: int, header: Any) -> np.ndarray:
    """OpenCV turns the page upright itself."""
    import cv2

    interleaved = header.planarconfig == tifffile.PLANARCONFIG.CONTIG
    if header.samplesperpixel == 1 or (header.samplesperpixel > 2 and interleaved):
        data = np.memmap(path, np.uint8, "r")
        decoded, pages = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, None, (index, index + 1))
        if decoded:
            return pages[0]
    raise ImageError(f"this {header.compression.name} TIFF needs a codec: pip install imagecodecs")


def _is_camera_photo(header: Any) -> bool:
    return is_camera_srgb(
        camera=header.tags.valueof("Make") or header.tags.valueof("Model"),
        colour_space=header.tags.valueof("ExifTag", {}).get("ColorSpace"),
        profile=header.tags.valueof("InterColorProfile"),
    )
