"""The benchmarks against Lc0, at a small size. Without Lc0, one falls back and one refuses."""

import pytest

from goleague.league.bench import lc0
from goleague.league.bench.harness import Options
from goleague.selfplay import LeagueError
from goleague.selfplay.core.programs import find_program
from support.lc0 import lc0_file


@pytest.fixture
def options(monkeypatch):
    monkeypatch.setattr(lc0, "_SPEED_NODES", 8)
    monkeypatch.setattr(lc0, "_STRENGTH_NODES", 2)
    monkeypatch.setattr(lc0, "warm_caches", lambda _: None)
    return Options([lc0_file("meangirl-8")], [], games=2, float32=False, seconds=0.1)


def test_the_speed_benchmark_names_its_peer_and_counts_our_nodes(options):
    (case,) = lc0.measure_speed(options)
    assert case.peer == ("Lc0" if find_program("lc0") else "torch without a search")
    assert 2 * 20 <= case.details["our_evaluations"] <= 2 * 20 * 8
    assert min(case.ours, case.theirs) > 0


def test_the_strength_benchmark_plays_lc0_or_says_how_to_get_it(options):
    if find_program("lc0"):
        assert lc0.measure_strength(options)[0].details["games"] == 2
    else:
        with pytest.raises(LeagueError, match="Install Lc0"):
            lc0.measure_strength(options)
