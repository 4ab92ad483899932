"""A picture to draw on, whose strokes and labels grow with its size."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edgefit.io.images import ImageLike, Photo, read_image
from edgefit.kernels import drawing
from edgefit.render.outlines import Polylines
from edgefit.render.style import mark_zoom
from edgefit.text import printable

_HALF_WIDTH, _RIM, _DIGIT_HEIGHT = 0.85, 0.5, 8.0  # px, at a zoom of 1
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_DIGITS = "0123456789"


def displayable(photo: Photo) -> np.ndarray:
    """The photo in 8 bits, grey or BGR, stretched if it was deeper. It may share the photo's memory."""
    pixels = photo.pixels
    if pixels.dtype != np.uint8:
        pixels = cv2.normalize(pixels, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)  # type: ignore[call-overload]
    if photo.alpha is not None:
        alpha = photo.alpha if pixels.ndim == 2 else photo.alpha[..., None]
        shown = pixels * alpha
        backdrop = 255 if shown.mean() < 128 * alpha.mean() else 0
        pixels = (shown + backdrop * (1 - alpha) + 0.5).astype(np.uint8)
    return pixels


class Canvas:
    """A BGR copy of an image, in `pixels`. Positions are in px, and colours are "#rrggbb"."""

    def __init__(self, image: ImageLike) -> None:
        shown = displayable(read_image(image))
        self.pixels = cv2.cvtColor(shown, cv2.COLOR_GRAY2BGR) if shown.ndim == 2 else shown.copy()
        self.height, self.width = shown.shape[:2]
        self.zoom = mark_zoom(self.width, self.height)
        self.digit_height = round(_DIGIT_HEIGHT * self.zoom)
        self._taken = np.zeros((self.height // drawing.LABEL_CELL, self.width // drawing.LABEL_CELL), bool)

    def strokes(
        self, lines: Polylines, colours: np.ndarray, palette: Sequence[str], weight: float = 1
    ) -> None:
        """Draw polyline i in `palette[colours[i]]`."""
        half_width = _HALF_WIDTH * self.zoom * weight
        reach = half_width + _RIM * self.zoom + 0.5
        blocks = self.width * self.height // drawing.INK_BLOCK + 2
        ink = np.zeros(blocks * drawing.INK_BLOCK, np.uint16)
        points, colours = np.array(lines.points, np.float64, order="C"), np.array(colours, np.int64)
        drawing.mark_strokes(ink, self.width, self.height, points, lines.ends, colours, reach)
        drawing.paint_strokes(self.pixels.reshape(-1, 3), ink, _bgr(tuple(palette)), half_width, reach)

    def curves(self, curves: Iterable[np.ndarray], colour: str, weight: float = 1) -> None:
        """Draw (N, 2) polylines."""
        lines = Polylines.of(curves)
        self.strokes(lines, np.zeros(len(lines.ends)), [colour], weight)

    def dots(self, points: ArrayLike, colour: str, weight: float = 1) -> None:
        self._marks(points, [[(0, 0), (0, 0)]], colour, weight)

    def crosses(self, points: ArrayLike, colour: str, size: float = 2) -> None:
        self._marks(points, size * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]), colour, 0.8)

    def _marks(self, points: ArrayLike, segments: ArrayLike, colour: str, weight: float) -> None:
        ends = (np.reshape(points, (-1, 1, 1, 2)) + self.zoom * np.asarray(segments)).reshape(-1, 2)
        lines = Polylines(ends, np.arange(2, len(ends) + 1, 2))
        self.strokes(lines, np.zeros(len(lines.ends)), [colour], weight)

    def label(self, text: str, position: ArrayLike, colour: str) -> None:
        """Write a text centred on a position, or as near above or below it as other labels allow."""
        text = printable(text)
        alphabet = "".join(sorted(set(text)))
        steps = [(0, side * step) for step in range(16) for side in (1, -1)]
        spots = np.asarray(position) + self.digit_height * np.array([steps])
        self._write(
            np.array([[alphabet.index(letter) for letter in text]]), alphabet, spots, _bgr((colour,)), 1
        )

    def numbers(
        self,
        numbers: np.ndarray,
        spots: np.ndarray,
        colours: np.ndarray,
        palette: Sequence[str],
        share: float,
    ) -> None:
        """Write each number on the first free one of its `spots`, until they cover `share` of the picture."""
        powers = 10 ** np.arange(len(str(numbers.max(initial=0))))[::-1]
        leading = numbers[:, None] // powers
        digits = np.where((leading > 0) | (powers == 1), leading % 10, -1)
        self._write(digits, _DIGITS, spots, _bgr(tuple(palette))[colours], share)

    def _write(
        self, letters: np.ndarray, alphabet: str, spots: np.ndarray, colours: np.ndarray, share: float
    ) -> None:
        """`letters` holds a row of indices into `alphabet` for each label, padded with -1."""
        glyphs, advances = _glyphs(alphabet, self.digit_height)
        framed = np.full((len(letters), letters.shape[1] + 2), len(alphabet))
        framed[:, 1:-1] = letters
        widths = -(-advances[framed].sum(axis=1) // drawing.LABEL_CELL)
        height = -(-glyphs.shape[1] // drawing.LABEL_CELL)
        corners = np.empty((len(letters), 2), np.int64)
        spots = np.where(np.isfinite(spots), spots, 0.0)
        drawing.reserve_room(self._taken, spots, widths, height, int(share * self._taken.size), corners)
        drawing.paint_labels(self.pixels, corners, framed, glyphs, advances, colours)


@lru_cache
def _bgr(colours: tuple[str, ...]) -> np.ndarray:
    return np.array([list(bytes.fromhex(colour[1:]))[::-1] for colour in colours], np.float32)


@lru_cache(maxsize=64)
def _glyphs(alphabet: str, digit_height: int) -> tuple[np.ndarray, np.ndarray]:
    """The cover, 0 to 1, and the width of each letter; then of a narrow margin; then of nothing."""
    # Drawn large and shrunk, which looks alike in the fonts of OpenCV 4 and 5.
    scale, thickness, side = 2.0, 5, 128
    large = np.zeros((len(alphabet) + 1, side, side), np.uint8)
    widths = []
    for glyph, letter in zip(large, "0" + alphabet, strict=True):
        cv2.putText(glyph, letter, (0, side // 2), _FONT, scale, [255], thickness, cv2.LINE_AA)
        once, twice = (cv2.getTextSize(letter * count, _FONT, scale, thickness)[0][0] for count in (1, 2))
        widths.append(twice - once)
    top, bottom = np.flatnonzero(large[0].any(axis=1))[[0, -1]]
    shrink, margin = digit_height / (bottom + 1 - top), round(digit_height / 4)
    rows = slice(top - round(margin / shrink), bottom + 1 + round(margin / shrink))
    glyphs = np.zeros((len(alphabet) + 2, digit_height + 2 * margin, round(side * shrink)), np.float32)
    for small, glyph in zip(glyphs, large[1:], strict=False):
        small[:] = cv2.resize(glyph[rows], small.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    advances = [min(round(width * shrink), glyphs.shape[2]) for width in widths[1:]]
    return glyphs, np.array([*advances, margin, 0])
