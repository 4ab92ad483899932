"""As much of an image as a guided search needs, so that the size of the image costs nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from edgefit.io.images import read_image
from edgefit.kernels.detection.planes import Planes, planes_of
from edgefit.vision.frames import Frame
from edgefit.vision.guides import Guide
from edgefit.vision.scene import Gamma, Scene, choose_gamma, planes_for_peaks, scene_of
from edgefit.vision.units import Units

_WINDOW_MARGIN_PX = 80  # the refinement of a very soft edge reads this far
_FLOAT_ROUNDING = 1e-4  # of the greatest value, as the step between the grey levels of a float image


class View(NamedTuple):
    scene: Scene
    planes: Planes
    frame: Frame
    units: Units
    grey_step: float  # between neighbouring grey levels

    def across(self, guide: Guide, stride: int) -> tuple[np.ndarray, np.ndarray]:
        """A guide's path in this view's px, and the steps of `stride` px along its normals."""
        path, steps = guide.path, guide.normals
        if self.units.calibration:
            path = self.units.out_of_frame(path)
            steps = self.units.out_of_frame(guide.path + steps) - path
        corner = complex(self.frame.left, self.frame.top)
        return path - corner if corner else path, steps if stride == 1 else steps * stride

    def into_frame(self, coordinates: np.ndarray) -> np.ndarray:
        """Rows of x, y, x, y, ... in this view's px, in the frame of the results."""
        in_photo = (coordinates.view(complex) + complex(self.frame.left, self.frame.top)).view(float)
        return self.units.calibration.forward(in_photo) if self.units.calibration else in_photo


def view_of(image: Any, guides: Sequence[Guide], units: Units, gamma: Gamma | None, **reading: Any) -> View:
    """`reading` holds options of `read_image`."""
    window: tuple[slice, slice] = np.s_[:, :]
    # An array is cropped before it is converted, unless decoding needs the white level of all of it.
    is_array = isinstance(image, np.ndarray) and image.ndim in (2, 3) and image.size > 0
    if is_array and gamma is None and not _is_ready(image):
        units.require_size(image)
        rows, columns = _window(guides, units, image)
        photo = read_image(image[rows, columns], **reading)
    else:
        photo = read_image(image, **reading)
        units.require_size(photo.pixels)
        plain = _is_ready(photo.pixels) and photo.alpha is None and photo.valid is None
        window = rows, columns = np.s_[0:, 0:] if plain else _window(guides, units, photo.pixels)
    scene = scene_of(photo, choose_gamma(gamma, photo), window)
    pixels = scene.pixels
    planes = planes_of(pixels, *pixels.shape) if pixels.ndim == 2 else planes_for_peaks(scene)[0]
    grey_step = 1.0 if pixels.dtype.kind == "u" else _FLOAT_ROUNDING * float(np.abs(pixels).max())
    return View(scene, planes, Frame(columns.start, rows.start, 1, units.calibration), units, grey_step)


def _is_ready(pixels: np.ndarray) -> bool:
    """Whether kernels can read these pixels where they are."""
    return pixels.ndim == 2 and pixels.dtype in (np.uint8, np.uint16) and pixels.flags.carray


def _window(guides: Sequence[Guide], units: Units, pixels: np.ndarray) -> tuple[slice, slice]:
    """Rows and columns, at least one of each."""
    places = np.nan_to_num(units.out_of_frame(np.concatenate([guide.path for guide in guides])))
    reach = max(guide.rule.search for guide in guides) + _WINDOW_MARGIN_PX
    rows, columns = (
        slice(int(min(max(values.min() - reach, 0), size - 1)), int(max(values.max() + reach, 1)))
        for values, size in ((places.imag, pixels.shape[0]), (places.real, pixels.shape[1]))
    )
    return rows, columns
