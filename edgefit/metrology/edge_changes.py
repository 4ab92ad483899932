"""What became of the edge under a shape between two shots, whichever shapes it was grouped into."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgefit.geometry.shape import Shape
from edgefit.metrology.comparison import FORM_TOLERANCES, Change
from edgefit.metrology.edge_samples import SPAN, EdgeSamples

# Two samples are of one edge if they lie within so many traced px, beyond the tolerance; further away
# begins the next edge of the same polarity. They face within 45°, and differ in contrast at most threefold.
_REACH, _ALIKE_COSINE, _ALIKE_CONTRAST = 2.0, 0.7, 3.0
_CANDIDATES = 6  # the nearest samples; half of them may be of the other side of a stroke
_ASTRAY = 1.0  # traced px beyond the tolerance; noise takes few samples of even a faint edge this far
# An edge came or went if, of so many samples in a row, these are astray: (contrast over noise, count).
# Noise takes a few strong ones where edges meet, and more of a faint edge.
_GONE_AMONG, _GONE = 24, ((6.0, 6), (2.0, 14))
_KEPT_SHARE = 1 / 3  # of a fragment's samples; the chain that has the others may be too short to be kept
_LEAST_RUN = 5  # samples; the scatter of fewer is too uncertain to judge their mean by
_FAR_AMONG = 8  # a run's worth of far samples counts if it lies among this many; specks of dirt lie apart
# Std of a run's mean move. Noise takes one of the many runs of a textured photo to about 7.
_SIGNIFICANCE = 7.5
_NOISE_SAMPLES = 9  # a speck or a kink spoils three second differences, which the median of so many ignores
_LEAST_STD = 0.005  # px; the stored places are rounded
_TINY = 1e-30
_MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in std


class EdgeChanges:
    def __init__(self, before: EdgeSamples, after: EdgeSamples, noise: float, tolerance: float) -> None:
        """`before` is thinned, and `after` is not. `noise` is the earlier shot's, in grey levels."""
        self._before, self._after, self._tolerance = before, after.thinned(), tolerance
        reach = _REACH * before.shrink + tolerance
        self._noise = noise
        self._moves, self._gain = _moves_to(before, after, reach)
        self._moves_back, _ = _moves_to(self._after, before, reach)
        # A move's std falls with the contrast. Differences along the edge leave out what really moved.
        scatter = _deviation(np.diff(self._moves * before.contrast)) / np.sqrt(2)
        self._std = np.maximum(scatter / before.contrast, _LEAST_STD)

    def confirmed(self, change: Change) -> Change | None:
        """The change, if the edge moved, came or went. A move gets the edge's amount, not the fit's."""
        for shape in filter(None, (change.before, change.after)):
            if move := self._move_under(shape, self._tolerance):
                return (
                    change._replace(amount=move[0], tolerance=move[1]) if change.kind == "moved" else change
                )
        for astray, strength in self._samples_of(change):
            if any(_is_crowded(astray & (strength > least), count, _GONE_AMONG) for least, count in _GONE):
                return change
        return None

    def bend(self, before: Shape, after: Shape) -> Change | None:
        """A move of the edge about a shape that stayed as it was."""
        move = self._move_under(before, FORM_TOLERANCES * self._tolerance)
        return move and Change("moved", before, after, *move)

    def is_regrouping(self, change: Change) -> bool:
        """Whether the edge of a shape that appeared or vanished is in both shots, and in the same place."""
        if change.kind not in ("appeared", "vanished") or self.confirmed(change):
            return False
        ((astray, _),) = self._samples_of(change)
        return bool(np.count_nonzero(~astray) >= max(_KEPT_SHARE * len(astray), 1))

    def _samples_of(self, change: Change) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For the shape as it was and as it is: which samples the other shot lacks, and their strength."""
        limit = _ASTRAY * self._before.shrink + self._tolerance
        for shape, samples, moves, noise in (
            (change.before, self._before, self._moves, self._noise),
            (change.after, self._after, self._moves_back, self._noise * self._gain),
        ):
            if shape:
                own, _ = samples.along(shape)
                yield ~(np.abs(moves[own]) < limit), samples.contrast[own] / noise

    def _move_under(self, shape: Shape, tolerance: float) -> tuple[float, float] | None:
        """The largest move of a stretch of the edge that is more than allowed, and the allowance."""
        own, sides = self._before.along(shape)
        kept = np.isfinite(self._moves[own])
        own, sides = own[kept], sides[kept]
        moves, normals, std = self._moves[own] * sides, self._before.normals[own] * sides, self._std[own]
        if len(moves) < _LEAST_RUN:
            return None
        std = np.maximum(std, np.median(std))  # or a single strong sample would decide its run
        std *= _excess_noise(moves, std)
        sizes, errors = np.column_stack([_shift(moves, normals, std**-2), *_means_of_runs(moves, std**-2)])
        if _is_crowded(np.abs(moves) > np.hypot(_SIGNIFICANCE * std, tolerance), _LEAST_RUN, _FAR_AMONG):
            sizes, errors = np.abs(moves), std  # so plain that it needs no averaging, which a bend defeats
        allowed = np.hypot(_SIGNIFICANCE * errors, tolerance)
        worst = np.argmax(np.where(sizes > allowed, sizes, 0))
        return (float(sizes[worst]), float(allowed[worst])) if sizes[worst] > allowed[worst] else None


def _excess_noise(moves: np.ndarray, std: np.ndarray) -> np.ndarray:
    """Bright or soft stretches are noisier than the image's average. Second differences show the factor."""
    from scipy.ndimage import median_filter

    bends = np.abs(np.diff(moves, 2)) / np.sqrt(np.convolve(std**2, (1, 4, 1), "valid"))
    nearby = median_filter(np.pad(bends, 1, "edge"), _NOISE_SAMPLES, mode="mirror") / _MEDIAN_DEVIATION
    return np.maximum(nearby, max(_deviation(bends), 1))


def _is_crowded(marks: np.ndarray, count: int, among: int) -> bool:
    """Whether `count` of some `among` samples in a row are marked."""
    marked = np.flatnonzero(marks)
    return bool((marked[count - 1 :] - marked[: 1 - count] < among).any())


def _moves_to(samples: EdgeSamples, others: EdgeSamples, reach: float) -> tuple[np.ndarray, float]:
    """Along each sample's normal to the nearest like one among the others, or NaN; and the contrast gain."""
    if not (len(samples) and len(others)):
        return np.full(len(samples), np.nan), 1.0
    distances, nearest = others.tree.query(
        samples.points, _CANDIDATES, distance_upper_bound=reach + SPAN * samples.shrink
    )
    nearest, unturn = np.minimum(nearest, len(others) - 1), samples.normals.conj()[:, None]
    across = ((others.places[nearest] - samples.places[:, None]) * unturn).real
    alike = np.isfinite(distances) & (np.abs(across) < reach)
    alike &= (others.normals[nearest] * unturn).real > _ALIKE_COSINE
    ratios = others.contrast[nearest] / samples.contrast[:, None]
    gain = float(np.median(ratios[alike])) if alike.any() else 1.0  # another exposure or bit depth
    alike &= (ratios < gain * _ALIKE_CONTRAST) & (ratios > gain / _ALIKE_CONTRAST)
    return np.where(alike.any(axis=1), across[np.arange(len(samples)), alike.argmax(axis=1)], np.nan), gain


def _shift(moves: np.ndarray, normals: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """How far the edge went as a whole, in the direction that its moves point to; and the std of that."""
    shares = (normals * np.exp(-1j * np.angle(weights * moves @ normals))).real
    total = weights @ shares**2 + _TINY
    size = weights @ (shares * moves) / total
    scatter = weights @ (moves - size * shares) ** 2 / (len(moves) - 2)
    return size, np.sqrt(max(scatter, 1) / total)


def _means_of_runs(moves: np.ndarray, weights: np.ndarray) -> Iterator[np.ndarray]:
    """The sizes of the weighted means of overlapping runs, above their std, for run lengths a third apart.

    The std grows with a run's own scatter, so that a speck of dirt in it does not count as a move.
    """
    count = _LEAST_RUN
    while count <= len(moves):
        runs, shares = (sliding_window_view(values, count)[:: count // 4] for values in (moves, weights))
        total = shares.sum(axis=1)
        means = (shares * runs).sum(axis=1) / total
        scatter = (shares * (runs - means[:, None]) ** 2).sum(axis=1) / (count - 1)
        yield np.array([np.abs(means), np.sqrt(np.maximum(scatter, 1) / total)])
        count += count // 2


def _deviation(values: np.ndarray) -> float:
    """The std about zero of the finite values, unmoved by outliers."""
    values = values[np.isfinite(values)]
    return float(np.median(np.abs(values))) / _MEDIAN_DEVIATION if len(values) else 0.0
