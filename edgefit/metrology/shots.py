"""Which changes between two shots of a scene are real, and which are the work of sensor noise."""

from collections.abc import Callable

from edgefit.geometry.detections import Detections
from edgefit.metrology.comparison import Change, difference, pairs_of
from edgefit.metrology.edge_changes import EdgeChanges
from edgefit.metrology.steadiness import Wander, beyond_wander


def changes_between_shots(
    before: Detections,
    after: Detections,
    tolerance: float,
    *,
    wander_before: Wander,
    find_wander_after: Callable[[], Wander],
    edges: EdgeChanges | None,
    same_options: bool,
) -> tuple[list[Change], int]:
    """The real changes, and how many others there are.

    A change is real if noise cannot take the shape that far, or if the edge itself bears it out.
    """
    pairs = pairs_of(before, after)
    changes = [difference(old, new, tolerance, significance=0) for old, new in pairs]
    wander_after = find_wander_after() if any(changes) else {}
    # Where noise leaves all shapes alone, or the options differ, it is not noise that regroups an edge.
    regroups = same_options and max([0, *wander_before.values(), *wander_after.values()]) > tolerance
    real, within_noise = [], 0
    for (old, new), change in zip(pairs, changes, strict=True):
        verdict = change and beyond_wander(change, wander_before, wander_after)
        if edges and verdict:
            verdict = None if regroups and edges.is_regrouping(verdict) else verdict
        elif edges and change:
            verdict = edges.confirmed(change)
        elif edges and old and new:
            verdict = edges.bend(old, new)
        if verdict:
            real.append(verdict)
        elif change:
            within_noise += 1
    return real, within_noise
