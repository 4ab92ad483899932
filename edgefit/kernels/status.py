"""How a compiled fit ended."""

FINE = 0
TOO_FEW = 1
UNDETERMINED = 2  # more than one shape fits equally well
NOT_CONVERGED = 3
STRAIGHT = 4  # a curve was asked of straight points
NOT_ELLIPSE = 5
NOT_FINITE = 6
COINCIDENT = 7
OUT_OF_RANGE = 8
