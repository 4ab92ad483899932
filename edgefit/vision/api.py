"""The names that `edgefit` takes from this package."""

from edgefit.vision.detect import detect

__all__ = ["detect"]
