"""The names that `edgefit` takes from this package."""

from edgefit.batch.many import detect_many
from edgefit.batch.sources import Failure

__all__ = ["Failure", "detect_many"]
