"""A camera's lens and measuring plane: between image px and millimetres."""

import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from edgefit.errors import FileError, ImageError
from edgefit.io.files import write_text
from edgefit.kernels.lens import pixels_to_plane, plane_to_pixels

FORMAT = 1
_ARRAY_SHAPES = {"camera_matrix": (3, 3), "distortion": (5,), "plane": (3, 3)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Calibration:
    """The map between image px and the measuring plane.

    The rectified frame is that plane in units of `mm_per_px`. At the centre of the image it has
    the image's place, direction and scale, so lengths in px keep their meaning there.
    """

    width: int
    height: int
    camera_matrix: np.ndarray  # as in OpenCV
    distortion: np.ndarray  # k1, k2, p1, p2, k3, as in OpenCV
    plane: np.ndarray  # the homography from undistorted px to mm
    mm_per_px: float
    reprojection_error: float  # px, RMS over all marks
    coverage: float  # the share of the image within which the lens was measured
    views: tuple[dict[str, Any], ...] = ()  # for each photo: its path, marks and reprojection_error

    def to_plane(self, points: ArrayLike) -> np.ndarray:
        """Image px to mm."""
        return self.forward(points) * self.mm_per_px

    def to_image(self, points: ArrayLike) -> np.ndarray:
        """mm to image px."""
        return self.backward(np.asarray(points) / self.mm_per_px)

    def forward(self, points: ArrayLike) -> np.ndarray:
        """Image px to the rectified frame."""
        mapped = np.array(points, float, order="C")
        pixels_to_plane(self._lens, self._to_rectified, mapped.reshape(-1, 2))
        return mapped

    def backward(self, points: ArrayLike) -> np.ndarray:
        """The rectified frame to image px."""
        mapped = np.array(points, float, order="C")
        plane_to_pixels(self._lens, self._from_rectified, mapped.reshape(-1, 2))
        return mapped

    def require_size(self, width: int, height: int) -> None:
        if (width, height) != (self.width, self.height):
            raise ImageError(
                f"the image is {width}x{height} px, but the calibration is for {self.width}x{self.height} px"
            )

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "image": {"width": self.width, "height": self.height},
            "mm_per_px": self.mm_per_px,
            "reprojection_error": self.reprojection_error,
            "coverage": self.coverage,
            **{name: getattr(self, name).tolist() for name in _ARRAY_SHAPES},
            "views": list(self.views),
        }

    def save(self, path: str | PathLike[str]) -> None:
        write_text(path, json.dumps(self.to_dict(), indent=2) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls._from_dict(json.loads(Path(path).read_bytes()))
        except OSError as error:
            raise FileError(f"cannot read the calibration {path}: {error.strerror}") from None
        except KeyError as error:
            raise FileError(f"{path} is not a calibration: it has no {error}") from None
        except (ValueError, TypeError) as error:
            raise FileError(f"{path} is not a calibration that can be used: {error}") from None

    @classmethod
    def _from_dict(cls, record: dict[str, Any]) -> Self:
        if record["format"] != FORMAT:
            raise ValueError(f"it has format {record['format']!r}, and this edgefit reads format {FORMAT}")
        arrays = {name: np.array(record[name], float) for name in _ARRAY_SHAPES}
        for name, array in arrays.items():
            if array.shape != _ARRAY_SHAPES[name] or not np.isfinite(array).all():
                raise ValueError(f"{name} must be finite numbers of shape {_ARRAY_SHAPES[name]}")
        if not 0 < float(record["mm_per_px"]) < np.inf or not np.linalg.det(
            arrays["plane"] @ arrays["camera_matrix"]
        ):
            raise ValueError("its scale must be above zero, and its matrices invertible")
        return cls(
            width=int(record["image"]["width"]),
            height=int(record["image"]["height"]),
            mm_per_px=float(record["mm_per_px"]),
            reprojection_error=float(record["reprojection_error"]),
            coverage=float(record["coverage"]),
            views=tuple(record["views"]),
            **arrays,
        )

    @cached_property
    def _lens(self) -> np.ndarray:
        return np.array([*self.camera_matrix.diagonal()[:2], *self.camera_matrix[:2, 2], *self.distortion])

    @cached_property
    def _to_rectified(self) -> np.ndarray:
        return np.diag([1, 1, self.mm_per_px]) @ self.plane @ self.camera_matrix

    @cached_property
    def _from_rectified(self) -> np.ndarray:
        return np.linalg.inv(self._to_rectified)
