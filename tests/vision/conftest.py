import pytest

import edgefit
from samples.scoring import error_of, pairs_of, truth_of


@pytest.fixture
def assert_finds():
    """Every true shape of a part is found once, within some px, and nothing else is."""

    def check(image, part, within=0.03, **options):
        found, truth = edgefit.detect(image, **options), truth_of(part)
        pairs = pairs_of(found, truth)
        assert len(found) == len(pairs) == len(truth), found
        assert max(error_of(*pair) for pair in pairs) < within
        return found

    return check
