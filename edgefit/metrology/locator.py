"""The pose of a part in an image, from the cheapest look at it that leaves no doubt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from edgefit.errors import EdgeNotFound
from edgefit.geometry.columns import LINE
from edgefit.geometry.scaling import scaled_rows
from edgefit.io.images import Photo
from edgefit.metrology.alignment import Pattern, Pose
from edgefit.metrology.part import Region, shapes_in_frame, shapes_of_part
from edgefit.vision.units import Units

if TYPE_CHECKING:
    from edgefit.metrology.calibration import Calibration

MIN_MATCH = 0.8  # a burr, dirt or one lost hole leaves more than this of the outline
_REDUCTIONS = (8, 4, 2)
_SMALLEST_REDUCED_PX = 18  # the rim of the smallest hole that is detected reliably
_REDUCED_ERROR_PX = 0.25  # how far shapes of a reduced image may stray, in its own px
_STEADY_BLURS = 9  # a shorter shape is found in one pose and not in the next, and would outvote a hole
_MOST_SHAPES = 1000  # the longest; more only add time


@dataclass(frozen=True)
class Locator:
    """Finds the part of a reference image in other images."""

    pattern: Pattern
    units: Units
    gamma: str | float | None
    min_match: float
    reduction: int = 1

    @classmethod
    def learn(
        cls,
        reference: Photo,
        paths: Sequence[np.ndarray],
        *,
        units: Units,
        gamma: str | float | None,
        region: Region | None,
        min_match: float,
        exact: bool,
    ) -> "Locator":
        """Unless the pose must be `exact`, look first at the smallest image that leaves no doubt."""
        rows = shapes_of_part(reference, units, gamma, region, paths).rows
        if not len(rows):
            raise EdgeNotFound("the reference image has no line, circle or ellipse at the features")
        steady = rows["length"] > _STEADY_BLURS * np.hypot(rows["blur"], 1)
        rows = rows[steady] if steady.any() else rows
        locator = cls(Pattern(rows[:_MOST_SHAPES]), units, gamma, min_match)
        finest = np.where(rows["kind"] == LINE, rows["length"], 2 * math.pi * rows["geometry"][:, 2]).min()
        coarsest = 1 if exact else min(finest / _SMALLEST_REDUCED_PX, locator.pattern.tolerance)
        for reduction in _REDUCTIONS:
            coarse = replace(locator, reduction=reduction)
            if reduction <= coarsest and coarse._sure_pose(reference):
                return coarse
        return locator

    def locate(self, photo: Photo) -> Pose:
        if self.reduction > 1 and (pose := self._sure_pose(photo)):
            return pose
        rows = shapes_in_frame(photo, self.units, self.gamma).rows
        if (sighting := self.pattern.locate(rows)) is None:
            cause = "no shape is like one of the reference" if len(rows) else "the image shows no shapes"
            raise EdgeNotFound(f"the part was not found: {cause}")
        if sighting.pose.match < self.min_match:
            raise EdgeNotFound(
                f"the part was not found: at best {sighting.pose.match:.0%} of the reference's outline "
                f"matches, and {self.min_match:.0%} is needed"
            )
        return sighting.pose

    def _sure_pose(self, photo: Photo) -> Pose | None:
        """The pose in a reduced image, if every shape is there and no other pose comes near."""
        sighting = self.pattern.locate(self._rows(photo))
        if sighting and sighting.whole and sighting.lead > _REDUCED_ERROR_PX * self.reduction:
            return sighting.pose if sighting.pose.match >= self.min_match else None
        return None

    def _rows(self, photo: Photo) -> np.ndarray:
        """The shapes of an image, in the frame."""
        height, width = (extent // self.reduction for extent in photo.pixels.shape[:2])
        if photo.alpha is not None or photo.valid is not None or not height * width:
            return shapes_in_frame(photo, self.units, self.gamma).rows
        pixels = photo.pixels[: height * self.reduction, : width * self.reduction]
        while len(pixels) > height:  # OpenCV halves five times as fast as it quarters
            pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        small = replace(photo, pixels=pixels)
        origin = (self.reduction - 1) / 2  # the centre of the first reduced pixel
        calibration = self.units.calibration and _reduced(self.units.calibration, self.reduction, origin)
        rows = shapes_in_frame(small, Units(calibration=calibration), self.gamma).rows
        rows = scaled_rows(rows, self.reduction)
        rows["geometry"][:, :2] += origin
        rows["geometry"][rows["kind"] == LINE, 2:4] += origin
        return rows


def _reduced(calibration: "Calibration", reduction: int, origin: float) -> "Calibration":
    """The calibration of a reduced image, whose frame is reduced likewise."""
    enlarge = np.array([[reduction, 0, origin], [0, reduction, origin], [0, 0, 1]])
    shrink, to_frame = np.linalg.inv(enlarge), np.diag([1, 1, calibration.mm_per_px]) @ calibration.plane
    return replace(
        calibration,
        camera_matrix=shrink @ calibration.camera_matrix,
        plane=shrink @ to_frame @ enlarge,
        mm_per_px=1.0,
    )
