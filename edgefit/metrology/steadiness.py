"""How far sensor noise alone changes each shape, found by trying it.

`std` cannot tell that for a real photo. It grows with a rim's form error, which is the same in every shot,
and it does not say that a faint fragment comes and goes, or that an oval is now a circle and now an ellipse.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from edgefit.geometry.detections import Detections
from edgefit.io.images import Photo
from edgefit.metrology.comparison import Change, compare

# By id, of each shape that noise changes: the furthest that it moved across its edge in px, or LOST.
Wander = Mapping[int, float]
LOST = math.inf

_TRIALS = 12
# The furthest move in these trials is about 2.3 std, so this margin is 5 std of a difference of two shots.
_MARGIN = 3.0
_LEAST_NOISE = 1.0  # grey levels of an integer image; less would vanish in rounding
# The loss of a shape with this share of the greatest contrast times length is never put down to noise.
_MAIN_SHARE = 0.5


def wander_of(
    photo: Photo, found: Detections, detect: Callable[[Photo], Detections], tolerance: float
) -> Wander:
    """`found` is what `detect` gives on the photo itself."""
    strength = found.contrast * found.length
    main = set(found.ids[strength >= _MAIN_SHARE * strength.max(initial=0)].tolist())
    wander: dict[int, float] = {}
    for pixels in _noisier(photo.pixels, found.noise or 0):
        for change in compare(
            found, detect(replace(photo, pixels=pixels)), tolerance / _MARGIN, significance=0
        ):
            if change.before and (id := change.before.id) and (change.after or id not in main):
                wander[id] = max(wander.get(id, tolerance / _MARGIN), _move(change))
    return wander


def beyond_wander(change: Change, before: Wander, after: Wander) -> Change | None:
    """The change, if it goes further than noise takes the shape in the earlier image and in the later one."""
    sides = (change.before, before), (change.after, after)
    reach = _MARGIN * max(wander.get(shape.id or 0, -1) for shape, wander in sides if shape)
    if _move(change) <= reach:
        return None
    return change._replace(tolerance=reach) if change.kind == "moved" and reach > 0 else change


def _move(change: Change) -> float:
    if change.amount is None:
        return LOST
    return 0.0 if change.kind == "changed length" else change.amount


def _noisier(pixels: np.ndarray, noise: float) -> Iterator[np.ndarray]:
    """Copies with the image's own amount of noise added again, the same in every run."""
    random = np.random.default_rng(0)
    is_integer = pixels.dtype.kind == "u"
    field = random.standard_normal(pixels.shape, np.float32) * max(noise, _LEAST_NOISE * is_integer)
    for _ in range(_TRIALS):
        noisy = pixels + np.roll(field, random.integers(field.size))  # shifting is quicker than drawing anew
        yield noisy.round().clip(0, np.iinfo(pixels.dtype).max).astype(pixels.dtype) if is_integer else noisy
