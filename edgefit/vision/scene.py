"""A photo made ready for the kernels: transparency, holes, gamma and colour are dealt with here."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from edgefit.errors import OptionError
from edgefit.io.images import Photo
from edgefit.kernels.detection.peaks import COLOUR_WEIGHT
from edgefit.kernels.detection.planes import Planes, planes_of
from edgefit.vision.noise import NO_MASK, Noise, estimate_noise

Gamma = str | float

DECODED_NOISE_GAIN = 2.0  # decoding steepens the bright end of the grey scale about this much
# Px between the pixels that are checked for edges in colour alone: up to this many pixels, and beyond.
FINE_PROBE_STEP, FINE_PROBE_PIXELS, COARSE_PROBE_STEP = 4, 1_000_000, 8
COLOUR_PROBE_NOISES = 8.0  # noise spreads nine samples no further
MIN_COLOUR_PROBES = 6  # one probe of another colour trips nine
FILLABLE_SHARE = 0.45  # a missing pixel is filled in where this much of its 3x3 weights is present
WHITE_LEVELS = (1.0, 255.0, 4095.0, 65535.0)
FLOAT_OVERSHOOT = 1.2  # noise and sharpening carry unclipped pixels past white
VISIBLE_SHARE = 0.02  # of the greatest opacity; below it, colours are mostly rounding


@dataclass(frozen=True)
class Scene:
    pixels: np.ndarray  # (H, W), or (H, W, 3) in BGR order
    mask: np.ndarray  # uint8, nonzero where edges may lie; empty for everywhere
    decoding: np.ndarray | None = None  # the light for each grey level; None where pixels are linear


def choose_gamma(gamma: Gamma | None, photo: Photo) -> Gamma:
    """ "srgb" or an exponent."""
    if gamma is None:
        return "srgb" if photo.camera_srgb else 1.0
    name = str(gamma).strip().lower()
    if name in ("srgb", "linear"):
        return name if name == "srgb" else 1.0
    try:
        exponent = float(name)
    except ValueError:
        exponent = math.nan
    if not 0.1 <= exponent <= 10:
        raise OptionError(f'gamma must be "srgb", "linear" or an exponent from 0.1 to 10, not {gamma!r}')
    return exponent


def _decode(levels: np.ndarray, gamma: Gamma, white: float) -> np.ndarray:
    share = np.maximum(levels.astype(np.float32) / np.float32(white), 0)
    if isinstance(gamma, float):
        return white * share**gamma
    return white * np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


@lru_cache(8)
def _decoding_table(gamma: Gamma, levels: int, white: float) -> np.ndarray:
    return _decode(np.arange(levels), gamma, white)


def _white_level(pixels: np.ndarray) -> float:
    """The first of the white levels that holds the brightest pixel."""
    if pixels.dtype == np.uint8:
        return 255.0
    top = float(pixels.max()) / (FLOAT_OVERSHOOT if pixels.dtype == np.float32 else 1.0)
    return next((white for white in WHITE_LEVELS if top <= white), top)


def linearised(photo: Photo, gamma: Gamma) -> Photo:
    return (
        photo
        if gamma == 1.0
        else replace(photo, pixels=_decode(photo.pixels, gamma, _white_level(photo.pixels)))
    )


def _with_alpha(pixels: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixels in which every outline in alpha is an edge, and the mask of what can be seen.

    Alpha is added, not multiplied: a cut-out's fringe is already blended with its old background, and
    blending it again would move the outline. Transparent pixels take the nearest visible colour.
    """
    visible = alpha > VISIBLE_SHARE * alpha.max()
    colours = pixels[visible]
    if not len(colours):
        return pixels, visible.view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(
        (~visible).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    span = np.float32(
        2 * np.ptp(colours).item() or 255
    )  # twice the colours' range, so that they cannot cancel it
    opacity = span * (alpha[..., None] if pixels.ndim == 3 else alpha)
    return colours[nearest - 1] + opacity, cv2.dilate(visible.view(np.uint8), np.ones((5, 5), np.uint8))


def _fill_holes(pixels: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fill stray missing pixels from their neighbours, and mask what the filter sees of larger holes."""
    present = valid.astype(np.float32)
    share = cv2.GaussianBlur(present, (3, 3), 0)
    mask = cv2.erode((valid | (share >= FILLABLE_SHARE)).astype(np.uint8), np.ones((7, 7), np.uint8))
    if pixels.ndim == 3:
        present, share = present[..., None], share[..., None]
    filled = cv2.GaussianBlur(pixels * present, (3, 3), 0) / np.maximum(share, 1e-6)
    return np.where(present > 0, pixels, filled), mask


def scene_of(
    photo: Photo, gamma: Gamma, window: tuple[slice, slice] = np.s_[:, :], mask: np.ndarray | None = None
) -> Scene:
    """The part of the photo in `window` (rows, columns). `mask` has the photo's size."""
    pixels = photo.pixels[window]
    allowed = NO_MASK if mask is None else np.array(mask[window], np.uint8, order="C")
    decoding = None
    if gamma != 1.0:
        white = _white_level(photo.pixels)
        if pixels.dtype == np.float32 or photo.alpha is not None or photo.valid is not None:
            pixels = _decode(pixels, gamma, white)
        else:
            decoding = _decoding_table(gamma, 256**pixels.itemsize, white)
    if photo.valid is not None:
        pixels, whole = _fill_holes(pixels, photo.valid[window])
        allowed = whole & allowed if allowed.size else whole
    if photo.alpha is not None:
        pixels, seen = _with_alpha(pixels, photo.alpha[window])
        allowed = seen & allowed if allowed.size else seen
    pixels = np.ascontiguousarray(pixels)
    return Scene(pixels, allowed, decoding)


def shrunk(scene: Scene, factor: int) -> Scene:
    """The mean light of each square of factor x factor pixels."""
    height, width = (size // factor for size in scene.pixels.shape[:2])
    whole = np.s_[: height * factor, : width * factor]
    pixels = (
        scene.pixels[whole].astype(np.float32)
        if scene.decoding is None
        else scene.decoding[scene.pixels[whole]]
    )
    mask = scene.mask
    if mask.size:
        mask = mask[whole].reshape(height, factor, width, factor).min(axis=(1, 3))
    return Scene(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), mask)


def _has_colour_edges(pixels: np.ndarray, noise: float) -> bool:
    height, width = pixels.shape[:2]
    step = FINE_PROBE_STEP if height * width <= FINE_PROBE_PIXELS else COARSE_PROBE_STEP
    size = (width // step + 1, height // step + 1)
    probes = cv2.cvtColor(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_BGR2YCrCb)
    brightness, red, blue = cv2.split(cv2.morphologyEx(probes, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    colour = cv2.max(red, blue)
    leads = (colour > COLOUR_PROBE_NOISES * noise) & (np.float32(COLOUR_WEIGHT) * colour > brightness)
    return int(np.count_nonzero(leads)) >= MIN_COLOUR_PROBES


def planes_for_peaks(scene: Scene) -> tuple[Planes, Noise]:
    """Brightness, with two colour differences where some edge shows in them alone; and their noise."""
    pixels = scene.pixels
    height, width = pixels.shape[:2]
    planes = planes_of(
        pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), height, width
    )
    noise = estimate_noise(planes, scene.mask)
    if pixels.ndim == 2 or not _has_colour_edges(pixels, noise.pixel):
        return planes, noise
    channels = np.empty((3, height, width), pixels.dtype)
    cv2.split(cv2.cvtColor(pixels, cv2.COLOR_BGR2YCrCb), list(channels))
    planes = planes_of(channels, height, width)
    return planes, estimate_noise(planes, scene.mask)


def planes_for_refinement(scene: Scene, peak_planes: Planes, noise: float) -> tuple[Planes, float]:
    """The planes in which grey values are fitted, and what the pixel noise of `peak_planes` is there."""
    if scene.decoding is None and peak_planes.channels == 1:
        return peak_planes, noise
    planes = planes_of(scene.pixels, peak_planes.height, peak_planes.width, scene.decoding)
    return planes, noise * (1.0 if scene.decoding is None else DECODED_NOISE_GAIN)
