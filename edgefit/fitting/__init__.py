"""From points to shapes: linear systems, solvers and robust fits."""
