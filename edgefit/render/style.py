"""The colours of every picture and page: Okabe and Ito's, which colour-blind people can tell apart."""

from edgefit.geometry.columns import TYPE_NAMES

SKY_BLUE, ORANGE, GREEN, PURPLE, YELLOW = "#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442"
VERMILION, WHITE, GREY = "#d55e00", "#ffffff", "#999999"

TYPE_COLOURS = dict(zip(TYPE_NAMES, (SKY_BLUE, ORANGE, PURPLE, YELLOW, GREEN), strict=True))
PASSED, FAILED = SKY_BLUE, VERMILION
INLIER, REJECTED = WHITE, VERMILION

_SCREEN_SIZE = 900  # px


def mark_zoom(width: int, height: int) -> float:
    """A picture larger than a screen is seen scaled down, so its strokes and labels grow in proportion."""
    return max(1.0, max(width, height) / _SCREEN_SIZE)
