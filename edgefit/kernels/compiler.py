"""How kernels are compiled and cached.

Kernels allocate nothing on the heap: Python hands them their arrays, and `stack` gives small scratch
space. That frees them from reference counting, which is slow to compile and to run.
"""

import contextlib
import copy
import gc
import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler, compiler_machinery, lowering, typed_passes, types
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])
Array = np.ndarray

# Every fast-math freedom except assuming that there is no NaN or infinity.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}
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


class _Cache(caching.FunctionCache):
    """A cache that is read even where it cannot be written."""

    _impl_class = _CacheFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports all of Numba's compiler, which loading does not need.
        rtsys.initialize(context)
        with contextlib.suppress(OSError):
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


class _ShortLoopLower(lowering.Lower):
    """Tells LLVM that loops are short.

    Left alone it takes four vectors at a time and leaves the rest, which is often all, to scalar code.
    """

    def post_lower(self) -> None:
        module, order = self.module, {block: k for k, block in enumerate(self.function.blocks)}
        hints = [
            module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(1)]),
            module.add_metadata(["llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)]),
            module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
        ]
        for block in self.function.blocks:
            for target in getattr(block.terminator, "operands", ()):
                if isinstance(target, ir.Block) and order[target] <= order[block]:
                    loop = module.add_metadata([self.function.name + target.name])
                    loop.operands = (loop, *hints)  # LLVM knows a loop's node by its reference to itself
                    block.terminator.set_metadata("llvm.loop", loop)
        super().post_lower()


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "edgefit_lowering"
    lowering_class = _ShortLoopLower


class _UnoptimisedLibrary(codegen.JITCodeLibrary):
    """Code that is only ever linked into a kernel, which optimises and assembles all of it in one go.

    Numba would do both for each function, and again in each of its callers: twice the compile time.
    """

    def _optimize_functions(self, module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """The real one, except that there is no machine code to tell of its Python environment."""
        stand_in = copy.copy(self._codegen)
        stand_in.set_env = lambda name, environment: None
        return stand_in


class _Compiler(compiler.CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the collector would spend an eighth of the time on the compiler's many small objects
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        if self.state.flags.no_cpython_wrapper:
            self.state.library = _UnoptimisedLibrary(
                self.state.targetctx.codegen(), self.state.func_id.func_qualname
            )
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, name)
            for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


def _jit(function: Any, **options: Any) -> Any:
    shared = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(pipeline_class=_Compiler, **shared | options)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    dispatcher = _jit(function, nogil=True)
    dispatcher._cache = _Cache(function)
    return dispatcher


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. Calling it from Python crashes."""
    return _jit(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """As `inner`, and merged into each caller by LLVM, so that loops around it can vectorise."""
    return _jit(function, no_cpython_wrapper=True, forceinline=True)


@intrinsic(prefer_literal=True)
def _stack(typing_context: Any, shape: Any, dtype: Any) -> Any:
    extents = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
    if not all(isinstance(extent, types.IntegerLiteral) for extent in extents):
        return None
    sizes = [extent.literal_value for extent in extents]
    array_type = types.Array(dtype.dtype, len(sizes), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_data_type(array_type.dtype)
        item_size = context.get_abi_sizeof(element)
        data = cgutils.alloca_once(builder, element, size=int(np.prod(sizes)))
        data.align = 64
        strides = [item_size * int(np.prod(sizes[axis + 1 :])) for axis in range(len(sizes))]
        array = context.make_array(array_type)(context, builder)
        shape_values, stride_values = ([cgutils.intp_t(n) for n in ns] for ns in (sizes, strides))
        populate_array(array, data, shape_values, stride_values, cgutils.intp_t(item_size), meminfo=None)
        return array._getvalue()

    return array_type(shape, dtype), generate


# stack(shape, dtype): an uninitialised array of constant shape that lives until its function returns.
stack: Callable[[Any, Any], Array] = _stack
