"""An image's edges as plain samples. Noise regroups edges into other shapes, but does not move them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from edgefit.geometry.shape import Shape
from edgefit.io.images import Photo
from edgefit.vision.edges import edges_at, level_for_edges
from edgefit.vision.threads import thread_count
from edgefit.vision.tracing import finest_level

if TYPE_CHECKING:
    from scipy.spatial import KDTree

SPAN = 5  # edge points in the mean that makes a sample; the gradient filter is as wide
_SENSITIVITY = 1.5  # so that an edge at the threshold of detection has samples in every shot
_ALONG_COSINE = 0.8  # a sample that turns further from a shape belongs to an edge that crosses it
_LEAST_REACH, _REACH_RMS = 1.5, 3.0  # a shape's samples lie within so many traced px, or times its rms
_BESIDE = 3  # samples that may be beside one point of a shape: its own, and one to each side


@dataclass(frozen=True, eq=False)
class EdgeSamples:
    places: np.ndarray  # x + iy
    normals: np.ndarray  # complex, of length 1, towards the brighter side
    contrast: np.ndarray  # grey levels
    shrink: int  # soft or noisy edges are traced in an image this many times smaller
    apart: np.ndarray  # the indices of samples that share no edge point, and so have independent noise

    @classmethod
    def of(
        cls, photo: Photo, options: dict[str, Any], threads: int | None, shrink: int | None = None
    ) -> Self:
        """A sample at every edge point that `detect` could use with these options."""
        threads = thread_count(threads)
        finest = finest_level(photo, 1.0, options.get("region"), options.get("mask"))
        level = level_for_edges(finest, threads, shrink)
        found = edges_at(level, _SENSITIVITY * options.get("sensitivity", 1), threads, finest.photo_noise)
        firsts = np.flatnonzero(found.chain[: 1 - SPAN] == found.chain[SPAN - 1 :])
        places, normals, contrast = (
            np.mean([values[firsts + step] for step in range(SPAN)], axis=0)
            for values in (_complex(found.points), _complex(found.normals), found.contrast)
        )
        along_chain = firsts - np.searchsorted(found.chain, found.chain[firsts])
        apart = np.flatnonzero(along_chain % SPAN == 0)
        return cls(places, np.exp(1j * np.angle(normals)), contrast, level.frame.factor, apart)

    def __len__(self) -> int:
        return len(self.places)

    def thinned(self) -> Self:
        own = {name: getattr(self, name)[self.apart] for name in ("places", "normals", "contrast")}
        return replace(self, **own, apart=np.arange(len(self.apart)))

    @property
    def points(self) -> np.ndarray:
        return self.places.view(float).reshape(-1, 2)

    @cached_property
    def tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        return KDTree(self.points, balanced_tree=False)

    def along(self, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the samples on a shape from end to end, and the side that each faces: 1 or -1."""
        outline = shape.outline(int(shape.length / self.shrink) + 3)
        reach = max(_LEAST_REACH * self.shrink, _REACH_RMS * shape.rms)
        distances, nearest = self.tree.query(outline, _BESIDE, distance_upper_bound=reach)
        nodes, ranks = np.isfinite(distances).nonzero()
        first_seen = np.sort(np.unique(nearest[nodes, ranks], return_index=True)[1])
        indices, nodes = nearest[nodes, ranks][first_seen], nodes[first_seen]
        facing = np.sin(np.angle(self.normals[indices] * np.gradient(_complex(outline))[nodes].conj()))
        parallel = np.abs(facing) > _ALONG_COSINE
        return indices[parallel], np.sign(facing[parallel])

    def to_dict(self) -> dict[str, Any]:
        """Each sample is x, y, its normal's angle in degrees, and its contrast."""
        angles = np.angle(self.normals, deg=True).round().astype(int) % 360
        columns = zip(self.points.round(2).tolist(), angles.tolist(), self.contrast.tolist(), strict=True)
        samples = [[*point, angle, float(f"{contrast:.3g}")] for point, angle, contrast in columns]
        return {"shrink": self.shrink, "samples": samples}

    @classmethod
    def from_dict(cls, record: dict[str, Any], least_side: int) -> Self:
        """`least_side` is the image's, in px."""
        rows, shrink = record["samples"], int(record["shrink"])
        x, y, angles, contrast = np.asarray_chkfinite(rows, float).reshape(len(rows), 4).T
        if not 1 <= shrink <= least_side or (contrast <= 0).any():
            raise ValueError("the shrink or a contrast of its edges is out of range")
        return cls(x + 1j * y, np.exp(1j * np.radians(angles)), contrast, shrink, np.arange(len(rows)))


def _complex(points: np.ndarray) -> np.ndarray:
    return points[:, 0] + 1j * points[:, 1]
