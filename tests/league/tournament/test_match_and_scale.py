"""Matches and scaling curves, with real worker processes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from goleague.league import Settings, games, match, rate, run, scale
from goleague.selfplay import LeagueError
from support.leagues import make_pool, mock_command

SMALL = Settings(size=7, komi=9, workers=1, seed=1, out="out")


def test_an_sprt_stops_when_decided_and_a_resumed_one_stays_decided():
    players = "rollout@visits=30", "random"
    result = match(*players, SMALL, sprt=(0, 100), quiet=True)
    assert (result.verdict, result.games) == ("H1", 2 * sum(result.pairs))
    assert result.llr >= result.llr_bounds[1]
    assert (result.games < 100, result.los > 0.99) == (True, True)
    assert np.add(result.as_black, result.as_white).tolist() == [
        result.wins,
        result.draws,
        result.losses,
    ]
    stored = len(games("out"))
    assert match(*players, SMALL, sprt=(0, 100), quiet=True) == result
    assert len(games("out")) == stored


def test_a_match_in_a_league_keeps_its_names_and_its_settings(capfd):
    make_pool(Path("pool/run"), count=2)
    league = Settings(pool="pool", baseline=["none"], workers=1, out="out")
    run(replace(league, visits=2, games=4), quiet=True)
    network = "pool/run/net0.safetensors"
    result = match(network, network, Settings(games=5, workers=1, out="out"))
    assert "5/5 games" in capfd.readouterr().err
    assert (result.a, result.b, result.games) == ("run/net0", "net0 (copy)", 5)
    assert rate("out").players.filter(role="checkpoint")["name"].sort().to_list() == [
        "run/net0",
        "run/net1",
    ]


def test_more_visits_are_worth_elo_and_two_players_share_a_scale():
    players, settings = ["rollout", "rollout@cpuct=1"], replace(SMALL, precision=150, workers=2)
    scaling = scale(players, settings, visits=[32, 8, 16], quiet=True)
    assert scaling.points["budget"].to_list() == [8, 16, 32] * 2
    assert scaling.points["name"][4] == "rollout@cpuct=1,visits=16"
    assert (len(scaling.standings.groups), scaling.standings.precision <= 150) == (1, True)
    elo = scaling.points["elo"].to_numpy().reshape(2, 3)
    assert scaling.slopes["elo_per_doubling"].to_list() == pytest.approx(
        (elo[:, 2] - elo[:, 0]) / 2
    )
    assert scaling.points["elo_per_doubling"][:3].to_list()[1:] == pytest.approx(np.diff(elo[0]))
    _, slope, error = scaling.slopes.row(0)
    assert slope > 2 * error == pytest.approx(scaling.points["se"][2])


def test_a_curve_by_seconds_fills_in_an_engines_command():
    settings = replace(SMALL, engine={"mine": mock_command("none", 1, "{seconds}")}, games=8)
    scaling = scale(["mine", "rollout"], settings, seconds=[0.001, 0.002], quiet=True)
    assert scaling.unit == "seconds"
    assert scaling.points["name"][::3].to_list() == ["mine@seconds=0.001", "rollout@seconds=0.002"]
    assert (scaling.points["games"] > 0).all()


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (lambda: match("random", "rollout", sprt=(0, 5), gate=0.55), "either --sprt or --gate"),
        (lambda: match("random", "rollout", Settings(pool=".")), "no use for the setting pool"),
        (lambda: match("random", "rollout", alpha=0.01), "Add --sprt"),
        (lambda: scale(["rollout"], visits=[4]), "two budgets"),
        (lambda: scale(["rollout"], visits=[0, 4]), "visits must be"),
        (lambda: scale(["rollout@visits=3"]), "has a budget"),
        (lambda: scale(["x"], Settings(engine={"x": "env"})), "{visits}"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused_before_any_work(job, cause):
    with pytest.raises(LeagueError, match=cause):
        job()
    assert not list(Path().iterdir())
