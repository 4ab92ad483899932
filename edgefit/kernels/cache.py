"""Where compiled kernels are kept, and when they are stale."""

import contextlib
import hashlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching
from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent


def _source_hash() -> str:
    """Numba watches only a function's own file, and would run stale code after a callee changed."""
    sources = [*sorted((_PACKAGE / "kernels").rglob("*.py")), _PACKAGE / "geometry" / "columns.py"]
    versions = f"{numba.__version__} {np.__version__}".encode()
    return hashlib.sha256(b"".join([versions, *map(Path.read_bytes, sources)])).hexdigest()[:16]


CACHE_FOLDER = Path(os.environ.get("EDGEFIT_CACHE_DIR") or user_cache_path("edgefit")) / _source_hash()


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any, file: str) -> None:
        self._py_file = file
        self._line = function.__code__.co_firstlineno

    def get_cache_path(self) -> str:
        return str(CACHE_FOLDER)

    def get_source_stamp(self) -> str:
        return CACHE_FOLDER.name

    def get_disambiguator(self) -> str:
        return str(self._line)

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)


class _CacheFiles(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)  # type: ignore[assignment]


@cache
def _announce_compiling() -> None:
    print("edgefit: compiling for this computer, once; later runs start at once", file=sys.stderr)


class Cache(caching.FunctionCache):
    """A cache that is read even where it cannot be written."""

    _impl_class = _CacheFiles
    compiler: "subprocess.Popen[bytes] | None" = None  # another process that is filling it

    def is_empty(self) -> bool:
        return not any(CACHE_FOLDER.glob(f"{self._impl.filename_base}.*"))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which loading does not need.
        if self.compiler is not None:
            self.compiler.wait()
        with contextlib.suppress(OSError):
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


def compile_meanwhile(kernel: Any, module: str) -> None:
    """If the kernel is not cached, have another process run a module that calls it.

    Numba compiles on one core. Should the other process fail, this one compiles the kernel after all.
    """
    if kernel._cache.is_empty() and not getattr(sys, "frozen", False):
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with contextlib.suppress(OSError):
            command = [sys.executable, "-P", "-m", module]
            kernel._cache.compiler = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
