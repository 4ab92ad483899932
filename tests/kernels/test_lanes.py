"""Vectors of lanes against NumPy, and moments against sums over the points."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import ncx2

from edgefit.kernels import lanes, moments
from edgefit.kernels.compiler import _jit
from edgefit.kernels.detection.profile import depth_in_blurs, step_and_slope


@_jit
def compute(table):
    rows = lanes.as_lanes(table)
    a, b = rows[0, 0], rows[1, 0]
    rows[2, 0] = lanes.where((a > b) & ~(b < 0), 2 * a - b / 3, lanes.root(abs(-a)))
    rows[3, 0] = lanes.smaller(lanes.larger(a, 1), b) + lanes.counted_from(5)
    rows[4, 0] = lanes.window(a, b, 3)
    return lanes.total(a), lanes.bits(a >= b)


@given(arrays(np.float32, (2, lanes.LANES), elements=st.integers(-99, 99)))
def test_lanes_compute_as_numpy_does(values):
    table, (a, b) = lanes.aligned_zeros(5, 1), values
    table[:2] = values
    assert compute(table) == (a.sum(), (a >= b) @ 2 ** np.arange(lanes.LANES))
    assert np.allclose(table[2], np.where((a > b) & (b >= 0), 2 * a - b / 3, np.sqrt(abs(a))), atol=1e-4)
    assert np.array_equal(table[3], np.minimum(np.maximum(a, 1), b) + np.arange(5, 21))
    assert np.array_equal(table[4], values.ravel()[3:19])


@_jit
def disc_profile(table, radius):
    rows = lanes.as_lanes(table)
    depth, pull = depth_in_blurs(rows[0, 0], lanes.repeated(1), lanes.repeated(1 / radius), 1.0)
    rows[1, 0] = 0.5 + step_and_slope(depth + pull)[0]


@pytest.mark.parametrize("radius", [2.2, 3.0, 8.0, 100.0])
def test_the_profile_is_that_of_a_blurred_disc(radius):
    table = lanes.aligned_zeros(2, 1)
    table[0] = np.linspace(-min(radius, 5), 5, lanes.LANES)
    disc_profile(table, radius)
    assert np.allclose(table[1], ncx2.sf(radius**2, 2, (radius + table[0].astype(float)) ** 2), atol=0.003)


@_jit
def merged_halves(x, y, cut):
    return moments.merged(moments.moments_of(x[:cut], y[:cut]), moments.moments_of(x[cut:], y[cut:]))


@given(arrays(float, (2, 12), elements=st.floats(-50, 50)), st.integers(1, 11))
def test_merged_moments_are_those_of_all_points(points, cut):
    u, v = points - points.mean(axis=1, keepdims=True)
    means = [np.mean(u ** (order - k) * v**k) for order in (2, 3, 4) for k in range(order + 1)]
    assert np.allclose(merged_halves(*points, cut), [12, *points.mean(axis=1), *means], atol=1e-6)
