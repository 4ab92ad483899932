"""The names that `edgefit` takes from this package."""

from edgefit.render.overlay import draw

__all__ = ["draw"]
