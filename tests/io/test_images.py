"""Every way of saving the same levels gives those levels back."""

import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import ExifTags, Image, ImageCms, ImageOps

from edgefit import ImageError
from edgefit.io.images import read_image

DEEP = np.random.default_rng(0).integers(0, 65536, (24, 36, 3), dtype=np.uint16)  # BGR
COLOUR = (DEEP >> 8).astype(np.uint8)
SMOOTH = cv2.resize(COLOUR[:2, :3], (72, 48))


def exif(**tags):
    data = Image.Exif()
    for name, value in tags.items():
        (data.get_ifd(ExifTags.IFD.Exif) if name == "ColorSpace" else data)[ExifTags.Base[name]] = value
    return data


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize(
    "pixels", [COLOUR, COLOUR[..., 0], DEEP, DEEP[..., 0]], ids=lambda p: f"{p.dtype}{p.shape}"
)
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm"])
def test_lossless_files_keep_their_full_depth(tmp_path, pixels, suffix):
    path = tmp_path / "Maß 孔.jpg"  # the content decides, not the name
    path.write_bytes(cv2.imencode(suffix, pixels)[1])
    np.testing.assert_array_equal(read_image(path).pixels, pixels, strict=True)


@pytest.mark.parametrize("suffix", [".jpg", ".bmp", ".webp", ".avif", ".jp2"])
def test_other_formats_give_bgr(tmp_path, suffix):
    Image.fromarray(SMOOTH[..., ::-1]).save(path := tmp_path / f"a{suffix}")
    assert np.abs(read_image(path).pixels.astype(int) - SMOOTH).mean() < 4


@pytest.mark.parametrize("mode", ["CMYK", "P", "1"])
def test_modes_are_converted(tmp_path, mode):
    image = Image.fromarray(COLOUR).convert(mode)
    image.save(path := tmp_path / "a.tif", compression="tiff_lzw")
    expected = np.asarray(image.convert("L")) if mode == "1" else np.asarray(image.convert("RGB"))[..., ::-1]
    np.testing.assert_array_equal(read_image(path).pixels, expected)


def test_heic_keeps_more_than_8_bits(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    ramp = np.tile(np.arange(1024, dtype=np.uint16) * 64, (64, 1))
    pillow_heif.from_bytes("L;16", (1024, 64), ramp.tobytes()).save(path := tmp_path / "a.heic", quality=-1)
    pixels = read_image(path).pixels
    assert len(np.unique(pixels)) > 900
    assert np.abs(pixels.astype(int) - ramp).max() < 256


@pytest.mark.parametrize("dtype", ["i1", "i2", "u4", "i4", "f2", "f4", "f8", ">u2", ">f4"])
@pytest.mark.parametrize("layout", [None, "contig", "separate"])
def test_tiff_sample_types(tmp_path, dtype, layout):
    levels = COLOUR.astype(int) // 2 - (60 if "u" not in dtype else 0)
    levels = levels if layout else levels[..., 0]
    stored = levels if layout is None else np.moveaxis(levels[..., ::-1], 2, 0 if layout == "separate" else 2)
    options = {"photometric": "rgb", "planarconfig": layout} if layout else {}
    tifffile.imwrite(path := tmp_path / "a.tif", stored.astype(dtype), compression="zlib", **options)
    pixels = read_image(path).pixels
    np.testing.assert_array_equal(pixels - pixels.min(), levels - levels.min())


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["png", "tif", "lzw.tif", "deep.lzw.tif", "deep.png", "webp"])
def test_exif_orientation(tmp_path, orientation, kind):
    image = Image.fromarray(DEEP[..., 0] if "deep" in kind else COLOUR[..., 0])
    options = {"compression": "tiff_lzw"} if "lzw" in kind else {"lossless": True}
    image.save(path := tmp_path / f"a.{kind}", exif=exif(Orientation=orientation), **options)
    image.info["exif"] = exif(Orientation=orientation).tobytes()
    upright = np.asarray(ImageOps.exif_transpose(image))
    np.testing.assert_array_equal(read_image(path).pixels, upright)
    np.testing.assert_array_equal(read_image(image).pixels, upright)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_alpha_is_kept_apart(tmp_path, dtype):
    alpha = np.zeros((24, 36))
    alpha[5:, 7:], alpha[0, 0] = 1, 0.2
    cv2.imwrite(
        str(path := tmp_path / "a.png"), np.dstack([COLOUR, alpha * np.iinfo(dtype).max]).astype(dtype)
    )
    photo = read_image(path)
    np.testing.assert_allclose(photo.alpha, alpha, atol=1e-6)
    np.testing.assert_array_equal(photo.pixels, COLOUR)
    assert read_image(np.dstack([COLOUR, np.full((24, 36), 255)])).alpha is None


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_transparent_level_becomes_alpha(tmp_path, dtype):
    levels = np.arange(12, dtype=dtype).reshape(3, 4)
    Image.fromarray(levels).save(path := tmp_path / "a.png", transparency=5)
    np.testing.assert_array_equal(read_image(path).alpha, levels != 5)


def test_nan_infinite_and_masked_pixels_are_invalid():
    levels = COLOUR.astype(np.float32)
    levels[3, 4, 1], levels[5, 6, 0] = np.nan, np.inf
    for image in (levels, np.ma.masked_array(COLOUR, ~np.isfinite(levels))):
        photo = read_image(image)
        assert np.argwhere(~photo.valid).tolist() == [[3, 4], [5, 6]]
        assert np.isfinite(photo.pixels).all()


@given(arrays.arrays(np.uint8, (5, 7)), st.sampled_from(["i2", "u4", "i8", "u8", "f8"]), st.data())
def test_an_offset_loses_no_detail(detail, dtype, data):
    limits = (-(2**52), 2**52) if dtype == "f8" else (np.iinfo(dtype).min, np.iinfo(dtype).max - 255)
    image = detail.astype(dtype) + np.array(data.draw(st.integers(*limits)), dtype)
    pixels = read_image(image).pixels
    np.testing.assert_array_equal(pixels - pixels.min(), detail - detail.min())


@pytest.mark.parametrize("scale", [1e-300, 1e-30, 1e30, 1e300])
def test_extreme_floats_are_brought_into_range(scale):
    detail = COLOUR[..., 0] / np.ptp(COLOUR[..., 0])
    np.testing.assert_allclose(read_image(detail * scale).pixels, detail, atol=1e-6)


def test_arrays_are_shared_only_when_in_layout():
    assert read_image(COLOUR).pixels is COLOUR
    frozen = COLOUR.copy()
    frozen.flags.writeable = False
    for image, rgb in ((frozen, False), (np.asfortranarray(COLOUR), False), (COLOUR[..., ::-1], True)):
        pixels = read_image(image, rgb=rgb).pixels
        assert pixels.flags.carray
        np.testing.assert_array_equal(pixels, COLOUR)
    assert read_image(np.dstack([COLOUR[..., 0]] * 3)).pixels.shape == (24, 36)
    assert read_image(np.eye(2, dtype=bool)).pixels.tolist() == [[255, 0], [0, 255]]


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("tags", "profile", "expected"),
    [
        ({"Make": "Acme", "ColorSpace": 1}, None, True),
        ({"Model": "Phone", "ColorSpace": 65535}, SRGB, True),
        ({"Make": "Acme", "ColorSpace": 65535}, None, False),
        ({"Make": "Acme", "ColorSpace": 1}, b"Some other profile", False),
        ({"ColorSpace": 1}, SRGB, False),
        ({}, None, False),
    ],
)
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_only_a_cameras_srgb_photo_is_marked(tmp_path, tags, profile, expected, suffix):
    Image.fromarray(SMOOTH).save(
        path := tmp_path / f"a{suffix}", exif=exif(**tags).tobytes(), icc_profile=profile
    )
    assert read_image(path).camera_srgb is expected


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".png"])
def test_pages_must_be_chosen(tmp_path, suffix):
    first, *others = (Image.new("L", (8, 6), level) for level in (10, 20, 30))
    first.save(path := tmp_path / f"a{suffix}", save_all=True, append_images=others)
    assert [read_image(path, page=page).pixels[0, 0] for page in range(3)] == [10, 20, 30]
    with pytest.raises(ImageError, match="has 3 pages"):
        read_image(path)
    with pytest.raises(ImageError, match="no page 3"):
        read_image(path, page=3)


def test_unreadable_exif_is_ignored(tmp_path):
    Image.fromarray(COLOUR[..., 0]).save(path := tmp_path / "a.png", exif=b"Exif\0\0not a directory")
    np.testing.assert_array_equal(read_image(path).pixels, COLOUR[..., 0])


@pytest.mark.parametrize("highest", [127, 1023])
def test_pgm_keeps_its_own_levels(tmp_path, highest):
    levels = (DEEP[..., 0] % highest).astype("u1" if highest < 256 else ">u2")
    (path := tmp_path / "a.pgm").write_bytes(b"P5 36 24 %d\n" % highest + levels.tobytes())
    np.testing.assert_array_equal(read_image(path).pixels, levels)


def test_thumbnails_are_not_pages(tmp_path):
    with tifffile.TiffWriter(tiff := tmp_path / "a.tif") as file:
        file.write(COLOUR[:4, :4, 0], subfiletype=1)
        file.write(COLOUR[..., 0])
    Image.fromarray(COLOUR[..., 0]).save(
        mpo := tmp_path / "a.mpo", save_all=True, append_images=[Image.new("L", (4, 4))]
    )
    assert read_image(tiff).pixels.shape == read_image(mpo).pixels.shape == (24, 36)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize(
    "suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".ppm", "16.png", "16.tif", "16.ppm"]
)
def test_a_cut_file_is_refused_quietly(tmp_path, capfd, suffix, share):
    data = cv2.imencode(suffix.removeprefix("16"), DEEP if "16" in suffix else COLOUR)[1]
    (path := tmp_path / "cut").write_bytes(data[: int(len(data) * share)])
    with pytest.raises(ImageError, match=r"cannot read .*cut"):
        read_image(path)
    assert capfd.readouterr().err == ""


def test_a_stack_cut_between_pages_is_refused(tmp_path):
    with tifffile.TiffWriter(path := tmp_path / "a.tif") as file:
        for page in range(3):
            file.write(COLOUR[..., page])
    with tifffile.TiffFile(path) as file:
        end = file.pages[1].offset
    path.write_bytes(path.read_bytes()[:end])
    with pytest.raises(ImageError, match="cut off"):
        read_image(path)


def test_size_is_refused_from_the_header_and_pillows_limit_is_left_alone(tmp_path, monkeypatch):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", 30000, 9000, 8, 0, 0, 0, 0))
    (path := tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", b""))
    with pytest.raises(ImageError, match=r"30000 x 9000 .* 256,000,000"):
        read_image(path)
    cv2.imwrite(str(path), COLOUR)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert read_image(path).pixels.shape == COLOUR.shape
    assert Image.MAX_IMAGE_PIXELS == 10
    with pytest.raises(ImageError, match="limit of 100 pixels"):
        read_image(path, max_pixels=100)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("missing.png", "No such file"),
        (None, "imread"),
        (42, "not int"),
        (np.zeros((4, 4, 2)), "shape"),
        (np.zeros((0, 4)), "empty"),
        (np.zeros((4, 4), complex), "complex"),
    ],
)
def test_other_things_are_refused_with_the_cause(image, cause):
    with pytest.raises(ImageError, match=cause):
        read_image(image)
