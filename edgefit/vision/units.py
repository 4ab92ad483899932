"""The unit of results, and the frame in which shapes are fitted."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from edgefit.errors import OptionError
from edgefit.vision.options import require_positive

if TYPE_CHECKING:
    from edgefit.metrology.calibration import Calibration


@dataclass(frozen=True)
class Units:
    """px, a plain scale, or a calibration.

    Shapes are fitted in the frame: the image itself, or a calibration's rectified frame. They are then
    multiplied by `scale`.
    """

    mm_per_px: float | None = None
    calibration: "Calibration | None" = None

    def __post_init__(self) -> None:
        if self.mm_per_px is not None and self.calibration is not None:
            raise OptionError("give mm_per_px or a calibration, not both")
        if self.mm_per_px is not None:
            require_positive("mm_per_px", self.mm_per_px)
        if self.calibration is not None and not hasattr(self.calibration, "forward"):
            raise OptionError("calibration must be a Calibration, such as Calibration.load(path) gives")

    @property
    def name(self) -> str:
        return "px" if self.mm_per_px is None and self.calibration is None else "mm"

    @property
    def scale(self) -> float:
        return self.calibration.mm_per_px if self.calibration else self.mm_per_px or 1.0

    def require_size(self, pixels: np.ndarray) -> None:
        if self.calibration:
            self.calibration.require_size(*pixels.shape[1::-1])

    def to_image(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) points in this unit, in image px."""
        return self.calibration.to_image(points) if self.calibration else points / self.scale

    def into_frame(self, place: complex) -> tuple[complex, complex]:
        """A place in the image, in the frame; and the scale and turn, as one factor, of things near it."""
        if not self.calibration:
            return place, 1
        around = np.array([place, place + 1, place + 1j])
        here, right, down = self.calibration.forward(around.view(float)).view(complex).tolist()
        if math.isnan(abs(here + right + down)):
            raise OptionError(f"({place.real:g}, {place.imag:g}) lies beyond the reach of the calibration")
        return here, (right - here + (down - here) / 1j) / 2

    def out_of_frame(self, places: np.ndarray) -> np.ndarray:
        """Complex places in the frame, in the image."""
        return self.calibration.backward(places.view(float)).view(complex) if self.calibration else places
