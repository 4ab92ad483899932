"""Half of the first run's compiling, done on a second core: `python -m edgefit.vision.first_run`."""

from functools import cache

import numpy as np

from edgefit.kernels.cache import compile_meanwhile
from edgefit.kernels.detection.chains import POINT_ROWS
from edgefit.kernels.detection.measure import measure_outlines
from edgefit.kernels.detection.planes import planes_of
from edgefit.vision.frames import Frame
from edgefit.vision.measuring import measure_shapes, outlines_through


@cache
def share_the_compiling() -> None:
    compile_meanwhile(measure_outlines, __name__)


if __name__ == "__main__":
    nothing = outlines_through([], [], [], 1.0)
    measure_shapes(
        planes_of(np.zeros(1, np.uint8), 1, 1), 1.0, np.empty((POINT_ROWS, 0), np.float32), nothing, Frame()
    )
