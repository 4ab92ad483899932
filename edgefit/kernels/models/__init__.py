"""One file a shape: its distances to points, its natural parameters and its extent.

Every shape is fitted as Q = Au² + Buv + Cv² + Du + Ev + F = 0, with (u, v) measured from an origin near the
points. That form stays regular where a circle straightens, an ellipse turns round or a line stands upright.
A change of coefficients moves the curve across itself by dQ / |∇Q|, so a distance's derivatives are
(u², uv, v², u, v, 1) / |∇Q| at the point's foot on the curve. A model's `project` therefore writes, beside
the distances, a table `feet` with the rows below.
"""

FOOT_U, FOOT_V, INVERSE_SLOPE = range(3)
