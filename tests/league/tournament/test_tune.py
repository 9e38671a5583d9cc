import json
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from scipy.special import expit

from goleague.league import Settings, games, tune
from goleague.league.tournament.tuning import tuner
from goleague.league.tournament.tuning.space import TunedOption
from goleague.selfplay import LeagueError
from support import missing
from support.leagues import assert_refused, league
from support.records import command

BAD = "rollout@visits=40,final_temperature=5,temperature=5"
SETTINGS = Settings(size=5, komi=10.5, out="out", workers=1, seed=1)
ASKED = {"vary": {"final_temperature": (0.05, 5), "temperature": (0, 5)}, "trial_games": 8}


@pytest.fixture(autouse=True)
def _botorch():
    if not find_spec("botorch"):
        missing("the tune extra")


def test_the_model_finds_a_peak_that_the_luckiest_trial_misses():
    from goleague.league.tournament.tuning.surrogate import Surrogate

    rng, peak = np.random.default_rng(0), np.array([0.7, 0.3])
    places = rng.random((60, 2))
    points = rng.binomial(20, expit(1 - 5 * ((places - peak) ** 2).sum(axis=1))).astype(float)
    model = Surrogate(places, points, np.full(60, 20.0), seed=0)
    assert np.linalg.norm(model.best() - peak) < 0.12
    assert model.elo_at(peak[None])[0] == pytest.approx(174, abs=70)


def test_wide_ranges_are_logarithmic():
    assert (
        TunedOption("cpuct", 0.1, 10).value_at(0.5),
        TunedOption("fpu", 0, 10).value_at(0.5),
    ) == (1, 5)
    assert TunedOption("cpuct", 0.1, 10).share_of(1) == pytest.approx(0.5)


def test_from_a_bad_setting_a_stopped_tuning_finds_a_stronger_one(monkeypatch):
    play, matches = tuner.play_match, []

    def interrupted(*arguments):
        matches.append(play(*arguments))
        if len(matches) == 7:
            raise KeyboardInterrupt
        return matches[-1]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tuner, "play_match", interrupted)
        tune(BAD, SETTINGS, **ASKED, trials=9, confirm=60, quiet=True)
    before = games("out")
    found = tune(BAD, SETTINGS, **ASKED, trials=9, confirm=60, quiet=True)
    assert games("out").head(56).equals(before)
    assert len(games("out")) == found.trials["games"].sum() + 60 == 9 * 8 + 60
    assert (found.confirmation.verdict, found.confirmation.games) == ("stronger", 60)
    assert found.player.count("final_temperature") == 1

    flags = ["--vary", "temperature=0:5", "--vary", "final_temperature=0.05:5", "--out", "out"]
    again = ["tune", BAD, *flags, "--trials", 9, "--trial-games", 8, "--confirm", 60]
    assert f"Play it as {found.player}" in command(*again)
    assert json.loads(command(*again, "--json"))["options"] == found.options
    assert len(games("out")) == 9 * 8 + 60
    with pytest.raises(LeagueError, match="holds a tuning with other ranges"):
        tune(BAD, SETTINGS, trial_games=8, quiet=True)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("rollout --vary cpuct", "OPTION=LOW:HIGH"),
        ("rollout --vary cpuct=2:1", "a low end and a higher one"),
        ("rollout --vary visits=1:9", "one of cpuct"),
        ("rollout --vary noise=0:2", "noise must be from 0 to 1"),
        ("random", "not an option"),
    ],
)
def test_what_cannot_be_tuned_is_refused(arguments, phrase):
    assert_refused(league("tune", *arguments.split()), phrase)


def test_a_trial_that_is_the_opponent_itself_shows_no_games():
    asked = {"vary": {"cpuct": (4, 4.001)}, "trials": 2, "trial_games": 2, "confirm": 2}
    found = tune("rollout@visits=2", SETTINGS, **asked, quiet=True)
    assert found.trials.select("games", "share").rows() == [(0, None)]


def test_repeated_games_are_no_evidence_for_the_model(monkeypatch):
    from goleague.league.tournament.tuning import surrogate

    play, fit, evidence = tuner.play_match, surrogate.Surrogate, []

    def noting_evidence(settings, points, games, seed):
        evidence.append((points.tolist(), games.tolist()))
        return fit(settings, points, games, seed)

    monkeypatch.setattr(surrogate, "Surrogate", noting_evidence)
    monkeypatch.setattr(
        tuner, "play_match", lambda *given: replace(play(*given), score=0.75, repeated=4)
    )
    asked = {"vary": {"cpuct": (0.1, 2)}, "trials": 2, "trial_games": 8, "confirm": 2}
    found = tune("rollout@visits=2", SETTINGS, **asked, quiet=True)
    assert evidence == [([3, 3], [4, 4])]
    assert found.trials.select("games", "share").rows() == [(8, 0.75)] * 2
