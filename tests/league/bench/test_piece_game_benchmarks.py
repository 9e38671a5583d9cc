"""The benchmarks of chess's and shogi's move generators and of shogi's search, at a small size."""

from goleague.league.bench import perft, shogi
from goleague.league.bench.harness import Options
from support import program

SMALL = Options([], [], games=2, float32=False, seconds=0.1)


def test_both_move_generators_count_what_their_peers_count():
    program("fairy-stockfish")
    cases = [*perft.measure(SMALL), *shogi.measure_perft(SMALL)]
    assert [case.details["leaves"] for case in cases] == [8902, 2039, 719_731]
    assert all(min(case.ours, case.theirs) > 0 for case in cases)


def test_the_share_outside_the_network_comes_from_a_match_of_the_series():
    (case,) = shogi.measure_search(SMALL)
    assert (case.name, case.better) == ("2 games at 32 visits", "lower")
    assert case.details["evaluations_per_cpu_second"] > case.details["moves_per_cpu_second"] > 0
