"""Lines, circles, ellipses and other conics from photos and points, by least squares.

Names load on first use, so that `import edgefit` does not wait for NumPy or Numba.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from edgefit.errors import *  # noqa: F403
    from edgefit.fitting.api import *  # noqa: F403
    from edgefit.geometry.api import *  # noqa: F403
    from edgefit.metrology.api import *  # noqa: F403
    from edgefit.render.api import *  # noqa: F403
    from edgefit.vision.api import *  # noqa: F403

_MODULES = ("errors", "geometry.api", "vision.api", "fitting.api", "render.api", "metrology.api", "batch.api")


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and find_spec(f"edgefit.{name}") is None:
        for module in _MODULES:
            public = import_module(f"edgefit.{module}")
            if hasattr(public, name):
                globals()[name] = getattr(public, name)
                return globals()[name]
    raise AttributeError(f"module 'edgefit' has no attribute {name!r}")


def __dir__() -> list[str]:
    modules = (import_module(f"edgefit.{module}") for module in _MODULES)
    return sorted(["__version__", *(name for module in modules for name in module.__all__)])
