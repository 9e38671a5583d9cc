"""Each benchmark runs at a small size, and reports the work that both sides did."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from goleague.league.bench import league as league_benchmark
from goleague.league.bench import loader, pool
from goleague.league.bench.harness import Case, Options, worst_case
from goleague.league.bench.recipes import TrainingBudget, compare_recipes
from goleague.league.bench.timed_command import TimedCommand
from goleague.league.cli.bench import BENCHMARKS
from goleague.ratings.units import ELO
from goleague.selfplay import evaluate
from goleague.selfplay.games.go.game import Go
from support import B6, katago_network, missing
from support.leagues import (
    league_json,
    save_network,
)
from support.records import command, command_json


def bench(arguments):
    return command_json("bench", *arguments.split())["cases"]


@pytest.mark.parametrize("name", BENCHMARKS)
def test_every_benchmark_names_a_function(name):
    module, function = BENCHMARKS[name].function.split(".")
    assert callable(getattr(import_module(f"goleague.league.bench.{module}"), function))


@pytest.mark.parametrize(
    ("ratios", "worst"),
    [
        ([(3, "higher"), (0.8, "higher"), (1.2, "higher")], 0.8),
        ([(0, "lower"), (1.2, "lower"), (0.8, "lower")], 1.2),
        ([(0.6, "higher"), (1.5, "lower")], 0.6),
        ([(0.6, "higher"), (2, "lower")], 2),
    ],
)
def test_the_summary_is_the_worst_case_in_either_direction(ratios, worst, monkeypatch):
    cases = [Case(f"case {r}", "a peer", "units", 10 * r, 10, better=way) for r, way in ratios]
    assert worst_case(cases).name == f"case {worst}"
    monkeypatch.setattr(league_benchmark, "measure", lambda options: cases)
    report = command_json("bench", "league")
    assert (report["worst"], report["ratio"]) == (f"case {worst}", worst)
    assert f"The worst case is case {worst}, at {worst:.2f}× a peer." in command("bench", "league")


def test_the_match_benchmark_plays_the_same_number_of_games_with_both_programs():
    arguments = ["--network", katago_network(B6), "--size", 5, "--games", 2]
    (case,) = league_json("bench", "match", *arguments)["cases"]
    details = case["details"]
    assert (details["our_games"], details["their_games"]) == (2, 2)
    for side in ("our", "their"):
        assert details[f"{side}_distinct_games"] in (1, 2)
        assert 2 <= details[f"{side}_moves_a_game"] <= Go(5, 7.5).max_moves
    assert 0 < details["our_evaluations_a_move"] <= 33  # A search has 32 visits and a root.
    assert min(case["ours"], case["theirs"]) > 0


def test_the_inference_benchmark_gives_every_backend_the_same_positions():
    arguments = ["--network", katago_network(B6), "--size", 5, "--games", 2]
    cases = league_json("bench", "inference", *arguments)["cases"]
    ((games, positions),) = {(c["details"]["games"], c["details"]["positions"]) for c in cases}
    assert games == 2
    assert 15 <= positions <= 29  # Each game has 15 positions, and both share the empty board.
    for case in cases:
        assert case["details"]["mean_win_rate_error"] < 0.05
        assert min(case["ours"], case["theirs"]) > 0


def test_the_workers_benchmark_plays_the_league_twice_on_each_side():
    (case,) = bench(f"workers --network {save_network(Path('net.safetensors'))} --size 5 --games 2")
    details = case["details"]
    assert (details["games_with_one"], details["games_with_two"]) == (4, 4)
    for workers in ("one", "two"):
        assert 4 <= details[f"moves_with_{workers}"] <= 4 * Go(5, 7.5).max_moves
    assert min(case["ours"], case["theirs"]) > 0


def test_the_schedule_benchmark_counts_the_games_of_both_schedules():
    (case,) = bench("schedule --games 400 --repetitions 2")
    assert (case["theirs"], case["details"]["repetitions"], case["better"]) == (400, 2, "higher")
    assert 200 <= case["ours"] <= 3200  # The round robins have from half to 8 times the games.


@pytest.mark.parametrize(("name", "count", "repetitions"), [("sprt", 6, 2), ("repeats", 3, 10)])
def test_an_error_rate_is_a_count_of_the_repetitions(name, count, repetitions):
    cases = bench(f"{name} --repetitions {repetitions}")
    assert len(cases) == count
    for case in cases:
        assert case["ours"] in [errors / repetitions for errors in range(repetitions + 1)]
        assert (case["theirs"], case["better"]) == (0.05, "lower")


def test_the_fit_benchmark_times_both_programs_on_the_games_asked_for():
    if not find_spec("choix"):
        missing("the bench extra")
    (case,) = bench("fit --games 5000")
    assert case["name"] == "5,000 games of 5 mixed players, and of a chain of 50"
    assert case["better"] == "lower"
    assert min(case["ours"], case["theirs"]) > 0


def test_the_coordinator_benchmark_stores_every_game_under_each_schedule():
    assert [case["details"]["games"] for case in bench("coordinator --games 500")] == [500] * 4


def test_the_import_benchmark_gives_both_programs_every_game():
    (case,) = bench("import --games 20")
    details = case["details"]
    assert (details["imported"], details["refused"], details["their_games"]) == (20, 0, 20)


def test_the_joseki_benchmark_counts_all_games_and_a_quarter_of_them():
    (case,) = bench("joseki --games 40")
    assert (case["details"]["games"], case["details"]["games_for_a_quarter"]) == (40, 10)


def test_the_strength_benchmark_plays_at_equal_visits_and_then_at_equal_time():
    report = league_json("bench", "strength", "--size", 5, "--games", 2)
    even, timed = (case["details"] for case in report["cases"])
    assert even["our_visits"] == 32
    assert timed["our_visits"] == max(1, int(32 / even["our_cpu_time_over_theirs"]))


def test_the_league_benchmark_rates_a_pool_with_both_programs(monkeypatch):
    monkeypatch.setattr(league_benchmark, "_CHECKPOINTS", 3)
    (case,) = league_benchmark.measure(Options([katago_network(B6)], [5], 6, False))
    assert case.details["measured_our_games"] == 6
    assert case.details["measured_their_moves_a_game"] > 2


def test_the_pool_benchmark_plays_as_many_games_in_a_pool_as_between_two(monkeypatch):
    monkeypatch.setattr(pool, "_GAMES", {5: 2})
    (case,) = bench("pool")
    assert (case["name"], case["peer"]) == ("5 checkpoints, 2 games", "2 checkpoints")
    assert 2 <= case["ours"] * case["details"]["our_cpu_seconds"] <= 2 * Go(9, 7).max_moves
    assert case["details"]["our_peak_mb"] > 100


def test_the_pool_match_benchmark_gives_both_programs_the_pool(monkeypatch):
    monkeypatch.setattr(pool, "_KATAGO_CHECKPOINTS", 3)
    (case,) = pool.measure_against_katago(Options([katago_network(B6)], [5], 4, False))
    assert case.name == "3 checkpoints, 5×5, 4 games"
    for speed, side in ((case.ours, "our"), (case.theirs, "their")):
        assert 2 <= speed * case.details[f"{side}_cpu_seconds"] <= 4 * Go(5, 7.5).max_moves


def test_the_loader_benchmark_gives_every_side_the_same_weights_and_planes(monkeypatch):
    runs = []
    monkeypatch.setattr(loader, "_CHECKPOINTS", 1)

    def evaluated(folder, *flags):
        name = next((flag.partition("=")[2] for flag in flags if "--loader" in flag), None)
        runs.append(evaluate(next(folder.iterdir()), "E5 C3", loader=name).policy)
        return TimedCommand(2, len(runs), 1, 1, 1)

    monkeypatch.setattr(loader, "timed_command", evaluated)
    assert [(case["ours"], case["theirs"]) for case in bench("loader")] == [(4, 2), (6, 4), (8, 4)]
    assert all(policy == pytest.approx(runs[0], abs=1e-5) for policy in runs)


def test_the_plan_benchmark_compares_a_run_with_three_minutes(monkeypatch):
    monkeypatch.setattr(pool, "timed_command", lambda *_: TimedCommand(10, 700, 400, 216, 900))
    (case,) = bench("plan")
    assert (case["ratio"], case["better"], case["details"]["moves_a_game"]) == (1.2, "lower", 70)


def test_a_round_robin_of_two_equals_needs_the_games_of_a_fair_coin():
    """Each is half their gap from the mean, and the gap's variance is 4 / games, in logits."""
    games = league_benchmark.round_robin_games(np.zeros(2), error=ELO / 10)
    assert games == pytest.approx(100, rel=0.01)


def test_the_board_benchmark_runs_both_peers():
    if not all(map(find_spec, ["pyspiel", "mctx", "pgx"])):
        missing("the bench extra")
    cases = league_json("bench", "board", "--size", 5, "--games", 4, "--seconds", 0.1)["cases"]
    assert [case["peer"] for case in cases] == ["OpenSpiel", "mctx with pgx"]
    assert all(case["ours"] > 0 and case["theirs"] > 0 for case in cases)


def test_the_recipes_benchmark_trains_both_and_rates_them():
    variant = {"variant": "--recipe alphazero --visits 2"}
    (case,) = compare_recipes(
        variant, TrainingBudget(5, 2.5, seconds=1), Options([], [], games=12, float32=False)
    )
    assert case.ratio == pytest.approx(10 ** (case.details["elo_ahead"] / 400))
    assert min(case.details["our_games"], case.details["their_games"]) >= 32
