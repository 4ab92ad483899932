"""The search beside a guide, for the rough points of the edges that run along it."""

import math
from typing import NamedTuple

import numpy as np

from edgefit.errors import EdgeNotFound
from edgefit.kernels.detection.chains import X, Y
from edgefit.kernels.guided import strip, tracks
from edgefit.kernels.guided.points import TRUSTED, list_points
from edgefit.vision.guides import POLARITIES, Guide
from edgefit.vision.noise import ROUNDING_NOISE
from edgefit.vision.view import View

_MARGIN = 3  # samples beyond the search, which show the far side of an edge at its limit
_WIDE_STRIDE = 3  # px between the samples of a second look, for edges too soft for the first
_SOFT_SPREAD = 1.3  # samples; the filter alone spreads a sharp edge by 1.1
_THRESHOLD_SIGMAS = 3.5  # noise alone passes this at one sample in 2,000
# Where the noise is clipped away, texture is still told from the edge by this share of the edge's slope.
_SHARE_OF_STEEPEST = 0.04
# The least sum of squared slopes along an edge, in noise variances. Noise that a lens has blurred stays
# alike for several px, and reaches half of this.
_LEAST_EVIDENCE = 600.0
_HALO_SHARE = 0.15  # a fainter edge beside a strong one is ringing, from sharpening or compression
_FEWEST_POINTS = 3
_POINTS_PER_ROW = 3  # room enough: only the flank of a burr crosses more than one row of pixels
_RANKS = {
    "strongest": lambda edge: -edge.strength,
    "first": lambda edge: edge.offset,
    "last": lambda edge: -edge.offset,
    "nearest": lambda edge: abs(edge.offset),
}


class RoughEdge(NamedTuple):
    points: np.ndarray  # in the view's px, laid out as in `kernels.guided.points`
    coverage: float
    spread: float  # px: the blur of the edge and of the filter together
    noise: float  # grey levels
    rising: bool  # dark to light along the guide's normals
    strength: float  # contrast times length
    offset: float  # px from the guide

    @property
    def ends(self) -> list[float]:
        return [self.points.item(axis, end) for end in (0, -1) for axis in (X, Y)]


class _Track(NamedTuple):
    """The leading fields of `tracks.TRACK`, and its place among them."""

    number: int
    rows: int
    offset: float
    contrast: float
    slope: float


def chosen_edges(view: View, guide: Guide) -> list[RoughEdge]:
    """The one edge that the guide's rule asks for; for a caliper, all of them."""
    edges, wanted = _edges_beside(view, guide), POLARITIES[guide.rule.polarity]
    if guide.across:
        return edges
    if wanted and not (edges := [edge for edge in edges if edge.rising == (wanted > 0)]):
        raise EdgeNotFound(f"the edge near the guess is not {guide.rule.polarity}, but the other way round")
    return [min(edges, key=_RANKS[guide.rule.edge])]


def _edges_beside(view: View, guide: Guide) -> list[RoughEdge]:
    """The edges of either polarity that cover enough of a guide."""
    failures = []
    for channel in range(view.planes.channels):  # brightness, then colour alone
        for stride in (1, _WIDE_STRIDE):
            try:
                return _Strip(view, guide, channel, stride).edges()
            except EdgeNotFound as failure:
                failures.append(failure)
    raise failures[0]


def too_little(coverage: float, guide: Guide) -> str:
    return f"only {coverage:.0%} of the guess, and {guide.rule.min_coverage:.0%} is needed"


class _Strip:
    """The slopes across a guide, and the tracks of the edges in them."""

    def __init__(self, view: View, guide: Guide, channel: int, stride: int) -> None:
        self._guide, self._stride = guide, stride
        behind, ahead = min(guide.rule.search, guide.depth) / stride, guide.rule.search / stride
        self._origin = math.ceil(behind) + _MARGIN  # the column of the guide itself
        rows, columns = len(guide.path), self._origin + math.ceil(ahead) + _MARGIN + 1
        self._path, self._steps = view.across(guide, stride)
        grey = np.empty((rows, columns + 2 * strip.FILTER_REACH), np.float32)
        first = -self._origin - strip.FILTER_REACH
        strip.sample_strip(view.planes, view.scene.mask, channel, self._path, self._steps, first, grey)
        self._slopes = np.empty((rows, columns), np.float32)
        noise, steepest = map(float, strip.differentiate(grey, self._slopes))
        self._noise = max(noise, strip.NOISE_GAIN * ROUNDING_NOISE * view.grey_step)
        # Rounding turns smooth shading into steps of one grey level, with slopes up to half of one.
        threshold = max(_THRESHOLD_SIGMAS * noise, _SHARE_OF_STEEPEST * steepest, view.grey_step / 2)
        crossings = np.empty(rows * (columns // 2), tracks.CROSSING)
        limits = self._origin - behind - 0.5, self._origin + ahead + 0.5
        self._crossings = crossings[: tracks.find_crossings(self._slopes, threshold, *limits, crossings)]
        linked = np.empty(len(self._crossings), tracks.TRACK)
        self._tracks = linked[: tracks.link_tracks(self._crossings, linked)]

    def edges(self) -> list[RoughEdge]:
        found = [edge for track in self._clear_tracks() if (edge := self._follow(track))]
        edges = [edge for edge in found if edge.coverage >= self._guide.rule.min_coverage]
        if edges:
            return edges
        if found:
            raise EdgeNotFound(
                f"an edge runs along {too_little(max(edge.coverage for edge in found), self._guide)}"
            )
        if np.isnan(self._slopes[:, self._origin]).mean() > 1 - self._guide.rule.min_coverage:
            raise EdgeNotFound("the guess lies outside the image")
        raise EdgeNotFound(
            f"no edge stands out from the noise within {self._guide.rule.search:g} px of the guess"
        )

    def _clear_tracks(self) -> list[_Track]:
        """Those that are not noise, a speck or a halo."""
        every = (_Track(number, *record[:4]) for number, record in enumerate(self._tracks.tolist()))
        clear = [track for track in every if track.rows * track.slope**2 > _LEAST_EVIDENCE * self._noise**2]
        if len(clear) > 1:
            needed = self._guide.rule.min_coverage * len(self._path)
            shortest = min(needed / 2, max(track.rows for track in clear))  # stand-ins may add the rest
            clear = [track for track in clear if track.rows >= shortest]
            faintest = _HALO_SHARE * max(abs(track.contrast) for track in clear)
            clear = [track for track in clear if abs(track.contrast) >= faintest]
        return clear

    def _follow(self, track: _Track) -> RoughEdge | None:
        index, count, offset, contrast, slope = track
        rows, stride = len(self._path), self._stride
        spread = stride * abs(contrast) / (slope * math.sqrt(math.tau))  # as for a Gaussian hill
        if stride > 1 and spread < _SOFT_SPREAD * stride:
            return None
        offsets, points = np.empty(rows), np.empty((TRUSTED + 1, _POINTS_PER_ROW * rows), np.float32)
        coverage = tracks.follow_track(self._crossings, self._tracks, index, offsets) / rows
        profile = math.copysign(slope / stride, contrast), spread, self._noise / stride**2
        listed = list_points(
            self._path, self._steps, offsets, self._origin, *profile, np.empty(rows, bool), points
        )
        if listed < _FEWEST_POINTS:
            return None
        noise, offset = self._noise / strip.NOISE_GAIN, (offset - self._origin) * stride
        return RoughEdge(
            points[:, :listed], coverage, spread, noise, contrast > 0, count * abs(contrast), offset
        )
