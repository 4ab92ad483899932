"""Counters that threads share, so that each takes the next piece of work."""

from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.extending import intrinsic

from edgefit.kernels.compiler import Array


@intrinsic
def _claim(typing_context: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, arguments[1], "seq_cst")

    return types.int64(counter, types.int64), generate


# claim(counter, amount): add to the first element of an int64 array, and return its value before.
claim: Callable[[Array, int], int] = _claim


@intrinsic
def _peek(typing_context: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(
            context.make_array(counter)(context, builder, arguments[0]).data, "seq_cst", 8
        )

    return types.int64(counter), generate


# peek(counter): its first element. What another thread wrote before its `claim` is visible after this.
peek: Callable[[Array], int] = _peek
