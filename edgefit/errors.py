"""The errors that edgefit raises. Each message names the cause."""

__all__ = ["EdgeNotFound", "EdgefitError", "FileError", "FitError", "ImageError", "OptionError"]


class EdgefitError(Exception):
    """The base of every edgefit error."""


class ImageError(EdgefitError):
    """An image cannot be read."""


class FitError(EdgefitError):
    """The points do not determine the shape, or the solver did not converge."""


class EdgeNotFound(EdgefitError):
    """There is no edge, or too little of one, near the guess."""


class OptionError(EdgefitError, ValueError):
    """An argument has a value that makes no sense."""


class FileError(EdgefitError):
    """A table, document, recipe or calibration cannot be read, or an output cannot be written."""
