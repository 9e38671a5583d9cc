import json
import math

import pytest

from goleague.league.bench.sprt import SprtScenario
from goleague.ratings import RatingError
from goleague.ratings.head_to_head import Gate, Sprt, elo_of, spread_of
from goleague.ratings.units import ELO, Z95
from support import shared


def test_the_sprt_equals_the_reference():
    cases = json.loads(shared("ratings", "data", "sprt.json").read_text())["cases"]
    assert len(cases) == 10
    for case in cases:
        test = Sprt(case["elo0"], case["elo1"])
        assert test.ratio(case["counts"]) == pytest.approx(case["llr"], abs=1e-4)
        assert (test.verdict(case["counts"]) or "continue") == case["decision"]


@pytest.mark.parametrize(("elo", "wrong"), [(0, "H1"), (120, "H0")])
def test_the_sprt_errs_no_more_than_it_says(elo, wrong):
    matches = SprtScenario(Sprt(0, 120), lopsided=300, draws=0.1).play(elo, range(200))
    assert 0 < sum(verdict == wrong for verdict, _ in matches) <= 10 + 2 * math.sqrt(10)


@pytest.mark.parametrize("bounds", [(5, 0), (0, 0), (0, math.nan), (0, 5, 0), (0, 5, 0.05, 0.5)])
def test_an_sprt_that_could_not_end_is_refused(bounds):
    with pytest.raises(RatingError):
        Sprt(*bounds)


def test_the_gate_wants_more_than_its_share_and_stops_once_that_is_settled():
    gate = Gate(0.55)
    assert [gate.verdict(points, 400, 400) for points in (220, 220.5)] == ["reject", "promote"]
    assert [gate.verdict(points, 222, 400) for points in (220, 221)] == [None, "promote"]
    assert [gate.verdict(points, 200, 400) for points in (21, 20)] == [None, "reject"]


def test_a_large_match_has_the_textbook_interval_and_superiority():
    spread, elo = spread_of([480, 0, 520]), elo_of(520, 1000)
    assert spread.se == pytest.approx(ELO / math.sqrt(1000 * 0.52 * 0.48))
    assert [spread.low, spread.high] == pytest.approx(
        [elo + z * spread.se for z in (-Z95, Z95)], abs=0.1
    )
    assert spread.superiority == pytest.approx(0.5 + math.erf(40 / math.sqrt(2000)) / 2, abs=1e-3)


def test_a_sweep_has_one_end_and_even_pairs_have_both():
    sweep, even = spread_of([0, 0, 0, 0, 10]), spread_of([0, 0, 10, 0, 0])
    assert (0 < sweep.low < elo_of(20, 20), sweep.high, sweep.se) == (True, None, None)
    assert (even.low, even.superiority) == pytest.approx((-even.high, 0.5))
    assert even.high > 30
