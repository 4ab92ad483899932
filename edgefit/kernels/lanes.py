"""Sixteen float32 numbers that kernels compute with as one, on whatever vector unit the processor has.

LLVM gives up on vectorising a loop with many arrays or sums, and silently. With this type the
arithmetic is written once, as for one number; plain numbers mix in, and comparisons give masks.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

LANES = 16
Lanes = Any  # for annotations: the type exists only inside kernels

_INDEX = ir.IntType(32)
_VALUES, _FLAGS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)


class _Vector(types.Type):
    def __init__(self, name: str, layout: ir.VectorType) -> None:
        super().__init__(name)
        self.layout = layout


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.layout)


LANES_TYPE, _MASK_TYPE = _Vector("lanes", _VALUES), _Vector("lane_mask", _FLAGS)


def _pick(builder: Any, one: Any, other: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.Constant(ir.VectorType(_INDEX, LANES), lanes))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, _Vector):
        return value
    first = builder.insert_element(
        _VALUES(None), context.cast(builder, value, kind, types.float32), _INDEX(0)
    )
    return _pick(builder, first, first, [0] * LANES)


def _define(function: Any, result: Any, operands: tuple[Any, ...], build: Callable[..., Any]) -> None:
    """Teach Numba a function of vectors. Plain numbers may stand for lanes, though not for all operands."""

    def result_for(*given: Any) -> Any:
        fits = all(
            kind == wanted or (wanted == LANES_TYPE and isinstance(kind, types.Integer | types.Float))
            for kind, wanted in zip(given, operands, strict=True)
        )
        is_ours = getattr(function, "__module__", None) == __name__
        return result if fits and (is_ours or any(isinstance(kind, _Vector) for kind in given)) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, value, kind) for value, kind in pairs))

    # Numba reads the number of operands from the signature.
    typers = (lambda a: result_for(a), lambda a, b: result_for(a, b), lambda a, b, c: result_for(a, b, c))
    type_callable(function)(lambda context: typers[len(operands) - 1])
    choices = [(kind, types.Number) if kind == LANES_TYPE else (kind,) for kind in operands]
    for kinds in product(*choices):
        if function.__module__ == __name__ or any(isinstance(kind, _Vector) for kind in kinds):
            lower_builtin(function, *kinds)(lower)


def _llvm(name: str, result: ir.Type = _VALUES) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(result, [value.type for value in values])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32"), values
        )

    return build


def _lanes_function(result: Any, *operands: Any, build: Callable[..., Any]) -> Callable[..., Any]:
    def function(*values: Any) -> Any:
        raise TypeError("lanes exist only inside kernels")

    _define(function, result, operands, build)
    return function


def _choose(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


_ONE, _TWO = (LANES_TYPE,), (LANES_TYPE, LANES_TYPE)
for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    for _form in (_name, f"i{_name}"):
        _define(getattr(operator, _form), LANES_TYPE, _TWO, getattr(ir.IRBuilder, _instruction))
for _name, _symbol in (("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">=")):
    _define(
        getattr(operator, _name),
        _MASK_TYPE,
        _TWO,
        lambda builder, a, b, symbol=_symbol: builder.fcmp_ordered(symbol, a, b),
    )
_define(operator.and_, _MASK_TYPE, (_MASK_TYPE, _MASK_TYPE), ir.IRBuilder.and_)
_define(operator.or_, _MASK_TYPE, (_MASK_TYPE, _MASK_TYPE), ir.IRBuilder.or_)
_define(
    operator.invert, _MASK_TYPE, (_MASK_TYPE,), lambda builder, mask: builder.xor(mask, _FLAGS([1] * LANES))
)
_define(operator.neg, LANES_TYPE, _ONE, ir.IRBuilder.fneg)
_define(abs, LANES_TYPE, _ONE, _llvm("fabs"))

repeated = _lanes_function(LANES_TYPE, *_ONE, build=lambda builder, value: value)
root = _lanes_function(LANES_TYPE, *_ONE, build=_llvm("sqrt"))
smaller = _lanes_function(LANES_TYPE, *_TWO, build=_choose("<"))  # the second where either is NaN
larger = _lanes_function(LANES_TYPE, *_TWO, build=_choose(">"))
where = _lanes_function(LANES_TYPE, _MASK_TYPE, *_TWO, build=ir.IRBuilder.select)
# counted_from(start): start, start + 1, ...
counted_from = _lanes_function(
    LANES_TYPE,
    *_ONE,
    build=lambda builder, start: builder.fadd(start, _VALUES(list(map(float, range(LANES))))),
)
# bits(mask): an integer whose bit k is lane k
bits = _lanes_function(
    types.int64,
    _MASK_TYPE,
    build=lambda builder, mask: builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64)),
)


def _total(builder: Any, values: Any) -> Any:
    for half in (8, 4, 2, 1):
        values = builder.fadd(values, _pick(builder, values, values, [k ^ half for k in range(LANES)]))
    return builder.extract_element(values, _INDEX(0))


total = _lanes_function(types.float32, *_ONE, build=_total)


@intrinsic(prefer_literal=True)
def _window(typing_context: Any, first: Any, second: Any, start: Any) -> Any:
    if not isinstance(start, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _pick(builder, values[0], values[1], [start.literal_value + k for k in range(LANES)])

    return LANES_TYPE(first, second, start), generate


@intrinsic
def _as_lanes(typing_context: Any, array: Any) -> Any:
    result = types.Array(LANES_TYPE, array.ndim, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, view = (
            context.make_array(array)(context, builder, values[0]),
            context.make_array(result)(context, builder),
        )
        *shape, last = cgutils.unpack_tuple(builder, source.shape)
        *strides, _ = cgutils.unpack_tuple(builder, source.strides)
        size, data = cgutils.intp_t(4 * LANES), builder.bitcast(source.data, view.data.type)
        populate_array(
            view, data, [*shape, builder.udiv(last, last.type(LANES))], [*strides, size], size, meminfo=None
        )
        return view._getvalue()

    return result(array), generate


# window(first, second, start): the lanes from a constant `start` on, of the two laid end to end.
window: Callable[[Lanes, Lanes, int], Lanes] = _window
# as_lanes(array): a view of a C-contiguous float32 array whose last axis counts whole vectors.
# It must be aligned to 64 bytes, as those from `stack` and `aligned_zeros` are.
as_lanes: Callable[[np.ndarray], np.ndarray] = _as_lanes


def aligned_zeros(rows: int, vectors: int) -> np.ndarray:
    block = np.zeros((rows * vectors + 1) * LANES, np.float32)
    start = -block.ctypes.data // 4 % LANES
    return block[start : start + rows * vectors * LANES].reshape(rows, -1)


@intrinsic
def _population(typing_context: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


population: Callable[[int], int] = _population  # the number of set bits
trailing_zeros: Callable[[int], int] = numbers.trailing_zeros
