"""When the program collects garbage. While modules load, that would take a quarter of a short run."""

import atexit
import gc

_USUAL_THRESHOLDS = gc.get_threshold()
_OBJECTS_OF_IMPORTS = 250_000  # more than they make


def postpone_collecting() -> None:
    gc.set_threshold(_OBJECTS_OF_IMPORTS)
    atexit.register(gc.freeze)  # or the interpreter would go through all objects at exit


def resume_collecting() -> None:
    """For a long run, once its modules are loaded: each image leaves a few cycles behind."""
    if gc.get_threshold()[0] == _OBJECTS_OF_IMPORTS:
        gc.freeze()
        gc.set_threshold(*_USUAL_THRESHOLDS)
