"""The names that `edgefit` takes from this package."""

__all__: list[str] = []
