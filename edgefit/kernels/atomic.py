"""Counters that threads share, so that each takes the next piece of work."""

from collections.abc import Callable
from typing import Any

from numba.core import types
from numba.extending import intrinsic

from edgefit.kernels.compiler import Array, inline

PUBLISHED_BATCH = 8  # a write to a counter that another core reads costs as much as a small item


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


@inline
def publish(progress: Array, count: int, published: int, last: bool) -> int:
    """Tell other threads that `count` items are whole, a batch at a time. Returns how many they know of."""
    if last or count >= published + PUBLISHED_BATCH:
        return _claim(progress, count - published) + count - published
    return published


@inline
def wait_for(index: int, arrived: int, progress: Array) -> int:
    """Wait for an item that another thread publishes. Returns how many have arrived: fewer if it never will.

    The second element of `progress` is set once all are there.
    """
    while arrived <= index:
        finished, arrived = _peek(progress[1:]), _peek(progress)
        if finished:
            break
    return arrived
