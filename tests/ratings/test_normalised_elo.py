import itertools
import json
import math
import re

import numpy as np
import pytest
from scipy import optimize

from goleague.ratings import RatingError
from goleague.ratings.head_to_head import Sprt, elo_of
from goleague.ratings.normalised_elo import normalised_elo
from goleague.ratings.units import Z95
from support import shared


def test_both_kinds_of_elo_equal_those_of_a_fastchess_match():
    report = shared("chess", "engines", "fastchess-match.txt").read_text()
    pairs = json.loads(re.search(r"Ptnml\(0-2\): (\[.*?\])", report)[1])
    printed = re.search(r"Elo: (\S+) \+/- nan, nElo: (\S+) \+/- (\S+)", report).groups()
    gap, error = normalised_elo(pairs)
    logistic = elo_of(np.arange(5) @ pairs / 2, 2 * sum(pairs))
    assert [logistic, gap, Z95 * error] == pytest.approx(list(map(float, printed)), abs=0.01)


def likeliest(counts, elo):
    """Maximise the likelihood with a general solver."""
    outcomes, counts = np.linspace(0, 1, 5), np.array(counts)

    def misfit(shares):
        mean = outcomes @ shares
        deviation = math.sqrt(2 * abs((outcomes - mean) ** 2 @ shares))
        return [shares.sum() - 1, (mean - 0.5) / deviation - elo * math.log(10) / 800]

    best = optimize.minimize(
        lambda shares: -counts @ np.log(shares) / counts.sum(),
        counts / counts.sum(),
        bounds=[(1e-9, 1)] * 5,
        constraints={"type": "eq", "fun": misfit},
        tol=1e-13,
    )
    return -best.fun * counts.sum()


@pytest.mark.parametrize("counts", [[12, 310, 905, 371, 20], [40, 31, 60, 22, 9], [1, 2, 3, 4, 5]])
@pytest.mark.parametrize("bounds", [(0, 5), (-10, 60)])
def test_the_ratio_is_that_of_the_likeliest_distributions(counts, bounds):
    expected = likeliest(counts, bounds[1]) - likeliest(counts, bounds[0])
    assert Sprt(*bounds, is_normalised=True).ratio(counts) == pytest.approx(expected, abs=1e-3)


def test_a_match_with_few_kinds_of_result_is_judged_too():
    test = Sprt(0, 200, is_normalised=True)
    assert all(math.isfinite(test.ratio(it)) for it in itertools.product([0, 30], repeat=5))
    assert (test.verdict([0, 0, 0, 0, 20]), test.verdict([0, 0, 20, 0, 0])) == ("H1", "H0")
    assert normalised_elo([0, 0, 20, 0, 0]) is None
    with pytest.raises(RatingError, match="within ±200"):
        Sprt(0, 201, is_normalised=True)
