"""Faults that users have reported of other match runners and rating programs."""

import heapq
import math
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from goleague.league import Settings, games, match, run
from goleague.league.bench.simulation import (
    CONCURRENCY,
    simulated_league,
    simulated_pool,
    simulated_result,
)
from goleague.league.display.standings import print_standings
from goleague.league.display.terminal import make_console
from goleague.league.scheduling.match import MatchScheduler, MatchScore
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.ratings.head_to_head import Sprt, elo_of, spread_of
from goleague.ratings.units import ELO
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import from_vertex
from goleague.selfplay.games.go.rules.state import GoState
from support.fakes import rated
from support.leagues import mock_command, save_network

SMALL = {"size": 5, "workers": 1, "out": "out"}


def test_a_resumed_tournament_plays_only_the_missing_games():
    engines = {name: mock_command("none", 1, name) for name in "abc"}
    run(Settings(engine=engines, schedule="round-robin", games=3, **SMALL), quiet=True)
    before = games("out")
    run(Settings(engine=engines, games=6, **SMALL), quiet=True)
    assert games("out").head(3).equals(before)
    assert list(Counter(games("out").select("black", "white").rows()).values()) == [1] * 6


def test_a_crash_is_recorded_and_costs_no_slot():
    engines = {"flaky": mock_command("crash", 3), "quitter": mock_command("resign", 1)}
    result = match("flaky", "quitter", Settings(engine=engines, games=12, engine_games=2, **SMALL))
    assert (result.games, result.wins) == (12, 12)
    assert "segmentation of the soul" in games("out").filter(ending="void")["cause"][0]
    assert any(warning.startswith("flaky voided") for warning in result.warnings)


def test_neither_a_hung_engine_nor_endless_passes_hang_the_run():
    engines = {"hung": mock_command("hang", 2), "passer": mock_command("pass")}
    settings = Settings(engine=engines, baseline=["random"], games=12, move_timeout=1, **SMALL)
    assert "hung" in run(settings, quiet=True).left_out
    assert all("1 s" in cause for cause in games("out").filter(ending="void")["cause"])
    assert games("out").filter(ending="passes", black="passer").height


def test_we_score_games_ourselves_and_an_unknown_result_is_no_draw():
    game = GoState(Go(9, 6.5))
    for vertex in ("E6", "pass", "pass"):
        game.play(from_vertex(vertex, 9))
    assert game.margin() == 74.5
    standings = rated([("a", "b", result) for result in ("B+74.5", "?", "Void")])
    assert (standings.games, standings.unknown, standings.players["score"][0]) == (1, 2, 1)


def test_a_rout_gives_finite_figures_and_stops():
    counts, test = [726, 1, 1], Sprt(0, 5)
    assert (test.ratio(counts), test.verdict(counts)) == (pytest.approx(-10.523, abs=1e-3), "H0")
    assert all(map(math.isfinite, vars(spread_of(counts)).values()))


def test_the_sprt_is_in_logistic_elo_and_says_so(capfd):
    assert Sprt(0, 5).ratio([759, 1863, 880]) == pytest.approx(2.947, abs=1e-3)
    result = match("random", "rollout@visits=2", Settings(games=2, **SMALL), sprt=(0, 5))
    assert "SPRT of 0 against 5 logistic Elo" in capfd.readouterr().err
    assert result.verdict == "undecided"


@pytest.mark.parametrize("seed", range(5))
def test_quick_wins_do_not_sway_the_sprt(seed):
    def first_wins(pair, round_):
        return random.Random(f"{seed} {pair} {round_}").random() < 0.5

    def play(seconds_for_a_win):
        score, now, ending = MatchScore((0, 1), 10_000, Sprt(0, 100)), 0, []
        league = simulated_league(simulated_pool(2))
        dispatcher = replace(
            league, new_scheduler=lambda *a: MatchScheduler(*a[:2], score)
        ).dispatcher(PairingHistory(()), CONCURRENCY)
        while not score.is_over:
            for game in dispatcher.assign():
                has_won = first_wins(game.pair, game.round)
                winner = "B" if has_won == (game.pair == (0, 1)) else "W"
                end = now + (seconds_for_a_win if has_won else 1)
                heapq.heappush(ending, (end, game.request.id, winner))
            now, request_id, winner = heapq.heappop(ending)
            dispatcher.finish(simulated_result(request_id, winner, (1, 1)))
        return score

    serial, hurried = play(1), play(0.01)
    assert (hurried.verdict, hurried.scores) == (serial.verdict, serial.scores)


def test_repeated_games_are_counted_and_warned_of():
    engines = {"a": mock_command("pass"), "b": mock_command("none")}
    result = match("a", "b", Settings(engine=engines, games=20, **SMALL), quiet=True)
    assert (result.games, result.repeated, result.varied) == (20, 2, 16)
    assert "2 of 20 games repeat" in result.warnings[0]


def test_errors_are_taken_over_pairs():
    by_pairs, by_games = spread_of([5, 0, 170, 0, 25]), spread_of([180, 0, 220])
    in_score = 0.55 * 0.45 / ELO
    assert [by_pairs.se * in_score, by_games.se * in_score] == pytest.approx(
        [0.0132, 0.0249], abs=1e-4
    )
    assert elo_of(220, 400) == pytest.approx(34.86, abs=0.01)


def test_uncertainty_comes_with_its_unit_its_level_and_its_reference(capsys):
    standings = rated([("a", "b", result) for result in "BBBW"], prior="none")
    assert standings.players.select("elo", "se").row(1) == pytest.approx(
        (-190.85, 200.59), abs=0.01
    )
    print_standings(make_console(), standings)
    printed = capsys.readouterr().out
    assert "95% interval" in printed
    assert "Elo and intervals are relative to a = 0" in printed


def test_a_match_has_a_fixed_budget_by_default(capfd):
    match(save_network(Path("net.safetensors")), "random", Settings(games=2, workers=1))
    assert "32 visits a move" in capfd.readouterr().err
