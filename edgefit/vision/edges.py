"""Sub-pixel edge points, linked into chains: the first stage of detection, for use by itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgefit.io.images import MAX_PIXELS, ImageLike, read_image
from edgefit.kernels.detection import chains as columns
from edgefit.text import counted
from edgefit.vision.faintness import drowns_in_noise, is_noisy, pieces_at, quieter_level
from edgefit.vision.options import check_sensitivity
from edgefit.vision.resolution import coarser_level, looks_sharp, shrunk_level
from edgefit.vision.scene import Gamma, choose_gamma, linearised
from edgefit.vision.threads import thread_count
from edgefit.vision.tracing import Level, finest_level, trace_edges


@dataclass(frozen=True, eq=False, repr=False)
class Edges:
    """Edge points, chain after chain. Along a chain the brighter side is on the right."""

    points: np.ndarray  # (N, 2)
    normals: np.ndarray  # (N, 2) unit vectors towards the brighter side
    contrast: np.ndarray  # (N,) grey levels
    chain: np.ndarray  # (N,) the index of each point's chain
    closed: np.ndarray  # for each chain, whether it is a loop
    noise: float | None  # grey levels

    def __len__(self) -> int:
        return len(self.points)

    @property
    def chains(self) -> list[np.ndarray]:
        """The points of each chain."""
        return np.split(self.points, np.flatnonzero(np.diff(self.chain)) + 1) if len(self) else []

    def __repr__(self) -> str:
        return f"Edges: {counted(len(self), 'point')} in {counted(len(self.closed), 'chain')}"


def edges(
    image: ImageLike,
    *,
    region: Sequence[float] | None = None,
    mask: "ImageLike | None" = None,
    sensitivity: float = 1.0,
    gamma: Gamma | None = None,
    rgb: bool = False,
    page: int | None = None,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
) -> Edges:
    """The peaks of the gradient that stand out from the noise. The options are those of `detect`."""
    photo = read_image(image, rgb=rgb, max_pixels=max_pixels, page=page)
    photo = linearised(photo, choose_gamma(gamma, photo))
    check_sensitivity(sensitivity)
    level, threads = finest_level(photo, 1.0, region, mask), thread_count(threads)
    return edges_at(level_for_edges(level, threads), sensitivity, threads, level.photo_noise)


def level_for_edges(finest: Level, threads: int, factor: int | None = None) -> Level:
    """Shrunk by `factor`; by default as far as suits most of the edges."""
    if factor is not None:
        return finest if factor == 1 else shrunk_level(finest, factor)
    level = (None if looks_sharp(finest) else coarser_level(finest, threads, least_share=0.5)) or finest
    if is_noisy(level) and drowns_in_noise(level, pieces_at(level, 1.0, threads)):
        return quieter_level(level, 1.0, threads) or level
    return level


def edges_at(level: Level, sensitivity: float, threads: int, noise: float | None) -> Edges:
    trace = trace_edges(level, float(sensitivity), threads).compacted()
    points, chains = trace.points, trace.chains
    table, counts = points.astype(np.float64), chains[:, columns.COUNT]
    # A step of height h, spread over a Gaussian s px wide, has the slope h / (sqrt(2π)·s).
    contrast = math.sqrt(math.tau) * table[columns.SLOPE] * table[columns.SPREAD]
    return Edges(
        points=trace.level.frame.enlarged(table[[columns.X, columns.Y]]).T.copy(),
        normals=table[[columns.NORMAL_X, columns.NORMAL_Y]].T.copy(),
        contrast=contrast,
        chain=np.repeat(np.arange(len(counts)), counts),
        closed=chains[:, columns.CLOSED] != 0,
        noise=noise,
    )
