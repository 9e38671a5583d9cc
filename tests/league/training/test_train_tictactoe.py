"""`league train` on a game other than Go."""

import json
from pathlib import Path

import pytest
from goleague_tictactoe.game import TicTacToe

from goleague.league import games, train
from goleague.league.training.fit import fit_model
from goleague.selfplay import LeagueError
from goleague.selfplay.networks.inference import PLAIN
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer
from goleague.selfplay.search.params import SearchParams
from support.arenas import score
from support.leagues import save_network, weights

MACHINE = {"workers": 1, "quiet": True}
SMALL = {"blocks": 1, "channels": 16, "seed": 1, **MACHINE}


def score_against_random(training):
    player = NetworkPlayer(weights(training.checkpoint), SearchParams(1), method=PLAIN)
    return score(TicTacToe(), player, RandomPlayer(), 400)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "run"
    return train(out, game="tictactoe", games=512, learning_rate=0.01, reuse=16, **SMALL)


def test_the_default_recipe_learns_to_beat_a_random_player_without_a_search(trained):
    assert score_against_random(trained) > 0.7
    assert "ownership_loss" not in trained.history.columns
    assert trained.rules == {"game": "tictactoe", "size": 3}


@pytest.mark.parametrize("recipe", ["fast", "alphago-zero", "alphazero"])
def test_a_run_remembers_its_game_and_records_its_self_play(recipe):
    train("run", game="tictactoe", recipe=recipe, visits=4, generation=4, games=8, **SMALL)
    resumed = train("run", games=16, **MACHINE)
    assert resumed.history["games"].to_list() == [4, 8, 12, 16]
    assert games(resumed.record)["round"].to_list() == list(range(16))


def test_alphagos_stages_take_the_game_from_their_source_and_their_start(trained):
    policy = train("sl", recipe="alphago-policy", source=trained.record, games=64, **SMALL)
    start = {"start": policy.checkpoint, "generation": 16, "games": 16, **MACHINE}
    better = train("rl", recipe="alphago-reinforce", **start)
    value = train("value", recipe="alphago-value", finisher=better.checkpoint, **start)
    assert policy.rules == better.rules == value.rules == trained.rules
    assert value.history["positions"].to_list() == [16]


def test_supervised_learning_beats_a_random_player_too(trained):
    asked = {"recipe": "supervised", "source": trained.record, "learning_rate": 0.01, "reuse": 8}
    assert score_against_random(train("run", games=512, **asked, **SMALL)) > 0.65


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"komi": 7.5}, "tictactoe has no rule komi"),
        ({"size": 9}, "size must be 3"),
        ({"auxiliary": True}, "auxiliary trains .* tictactoe has neither"),
        ({"inputs": "katago"}, "inputs must be one of marks; not 'katago'"),
        ({"start": "go.safetensors"}, "game is go in the --start, not tictactoe"),
        ({"game": "tictactoes"}, "There is no game 'tictactoes'"),
        ({"game": 3}, "game must be text"),
    ],
)
def test_what_the_game_lacks_is_refused_before_any_work(settings, cause):
    save_network(Path("go.safetensors"))
    with pytest.raises(LeagueError, match=cause):
        train("run", **{"game": "tictactoe"} | settings)
    assert not Path("run").exists()


def test_games_are_never_mixed(trained):
    with pytest.raises(LeagueError, match="holds another run, with game tictactoe, not go"):
        train(trained.out, game="go")
    with pytest.raises(LeagueError, match="tictactoe has no rule komi"):
        train(trained.out, komi=7.5)
    with pytest.raises(LeagueError, match="is a league of tictactoe, not of go"):
        train("run", game="go", recipe="supervised", source=trained.record)
    with pytest.raises(LeagueError, match="is a league of tictactoe, so it cannot hold games of"):
        train("run", record=trained.record, **MACHINE)
    with pytest.raises(LeagueError, match="is a league of tictactoe, and these models are for Go"):
        fit_model("patterns", trained.record, Path("patterns.json"))


def test_a_run_under_another_version_of_the_rules_is_refused(trained, monkeypatch):
    stored = json.loads((trained.out / ".training/run.json").read_text())["settings"]
    assert (stored["game"], stored["game_version"]) == ("tictactoe", 1)
    monkeypatch.setattr(TicTacToe, "version", 2)
    with pytest.raises(LeagueError, match="version 1 of the rules of tictactoe"):
        train(trained.out)
