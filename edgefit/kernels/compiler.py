"""What kernels are written with: their decorators, casts and scratch space.

Kernels allocate nothing on the heap: Python hands them their arrays, and `stack` gives small scratch
space. That frees them from reference counting, which is slow to compile and to run.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from edgefit.kernels.cache import Cache
from edgefit.kernels.lowering import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])
Array = np.ndarray
Record = Any  # one element of a structured array

# Numba's casts, typed as the plain numbers that they are inside a kernel. A cast of a constant keeps a
# callee from being compiled for that very value, and an unsigned index skips the test for a negative one.
int32: Callable[[Any], int] = np.int32  # type: ignore[assignment]
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
float32: Callable[[Any], float] = np.float32  # type: ignore[assignment]
float64: Callable[[Any], float] = np.float64
flag: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]

# Every fast-math freedom except assuming that there is no NaN or infinity.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def _jit(function: Any, **options: Any) -> Any:
    shared = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
    return numba.njit(pipeline_class=Compiler, **shared | options)(function)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    dispatcher = _jit(function, nogil=True)
    dispatcher._cache = Cache(function)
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
