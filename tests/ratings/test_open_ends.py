import numpy as np
import pytest
from scipy import sparse

from goleague.ratings.open_ends import has_upper_limit

# 0 has won all its games, 1 and 2 have scored against each other, and 3 has lost all.
SCORED = sparse.csr_array(np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 0]]))


@pytest.mark.parametrize(
    ("weights", "is_limited"),
    [
        ([0, 1, -1, 0], True),
        ([1, -1, 0, 0], False),
        ([-1, 1, 0, 0], True),
        ([0.5, 0.5, -1, 0], False),
        ([0, 1, -0.5, -0.5], False),
        ([0, -1, 0.5, 0.5], True),
    ],
)
def test_a_clean_sweep_leaves_one_side_open(weights, is_limited):
    assert has_upper_limit(SCORED, np.array(weights, float)) is is_limited
