"""Runs, checkpoints and leagues of earlier versions stay usable. `files/README.md` lists them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from goleague import league, selfplay

pytestmark = pytest.mark.usefixtures("stored_files")

BASELINES = ["random", "rollout@visits=8", "alphabeta@depth=1"]
PLAYERS = (
    "SELECT id, name, identity, role, run, steps, training_games, hours FROM players ORDER BY id"
)
GAMES = "SELECT id, black, white, round, seed, winner, margin, moves, notes FROM games ORDER BY id"


def query(folder, sql):
    with closing(sqlite3.connect(Path(folder, "league.sqlite"))) as connection:
        return connection.execute(sql).fetchall()


def league_settings(folder):
    rows = query(folder, "SELECT key, value FROM settings WHERE key != 'outlook'")
    return {key: json.loads(value) for key, value in rows}


def run_settings():
    return json.loads(Path("run/.training/run.json").read_text())["settings"]


def run_state():
    return torch.load("run/.training/state.pt", weights_only=True)


def checkpoints():
    return {path: path.read_bytes() for path in Path("run").glob("*.safetensors")}


def resume(**totals):
    return league.train("run", workers=1, device="cpu", quiet=True, **totals)


def test_an_interrupted_run_goes_on_to_its_stored_total():
    settings, files, log = run_settings(), checkpoints(), pl.read_csv("run/training.csv")
    players, games = query("run/record", PLAYERS), query("run/record", GAMES)

    training = resume()

    assert training.history["games"].to_list() == [8, 16, 24, 32]
    assert training.history[:2].select(log.columns).rows() == log.rows()
    assert training.history["cpu_hours"].is_sorted()
    assert training.steps > log["steps"][-1]
    newer_options = dict.fromkeys(run_settings()["search"], 0)  # They are off.
    settings["search"] = newer_options | settings["search"]
    assert run_settings().items() >= settings.items()
    assert checkpoints().items() > files.items()
    assert query("run/record", PLAYERS)[: len(players)] == players
    assert query("run/record", GAMES)[: len(games)] == games
    assert len(query("run/record", GAMES)) == 32


def test_a_resumed_run_keeps_its_replay_buffer_and_its_optimisers():
    replay = {path: path.read_bytes() for path in Path("run/.training").glob("games-*.npy")}

    training = resume(games=24)

    assert len(replay) == 2
    assert {path: path.read_bytes() for path in replay} == replay
    rows = sum(len(np.load(path)) for path in Path("run/.training").glob("games-*.npy"))
    assert training.history["positions"][-1] == rows
    optimisers = run_state()["learner"]["optimisers"]
    states = [state for optimiser in optimisers for state in optimiser["state"].values()]
    assert {int(state["step"]) for state in states if "step" in state} == {training.steps}


@pytest.mark.parametrize("path", ["run/step-0000029", "networks/dual-res", "networks/sep-conv"])
def test_a_checkpoint_gives_the_outputs_that_it_gave(path):
    stored = json.loads(Path("outputs.json").read_text())[f"{path}.safetensors"]
    found = selfplay.evaluate(f"{path}.safetensors", stored["moves"], komi=stored["komi"])
    assert found.policy == pytest.approx(stored["policy"], abs=1e-4)
    assert (found.win, found.lead) == pytest.approx((stored["win"], stored["lead"]), abs=1e-4)


@pytest.mark.parametrize(
    ("folder", "engines"),
    [("league-format-2", None), ("league-format-3", {"quitter": "sh engine.sh"})],
)
def test_a_league_plays_on_with_the_same_players_and_settings(folder, engines):
    players, games, settings = query(folder, PLAYERS), query(folder, GAMES), league_settings(folder)
    total = 2 * len(games)  # Enough for every player to play again.

    asked = league.Settings(
        pool="run", out=folder, baseline=BASELINES, engine=engines, games=total, workers=1
    )
    standings = league.run(asked, quiet=True)

    assert standings.games == total
    assert query(folder, PLAYERS) == players
    assert league_settings(folder).items() >= (settings | {"games": total}).items()
    assert query(folder, GAMES)[: len(games)] == games
    added = query(folder, f"SELECT black, size, komi, ko FROM games WHERE id > {len(games)}")
    assert set(added) == {(player[0], 5, 3.5, "situational") for player in players}


@pytest.mark.parametrize("version", [2, 3, 4])
def test_a_league_is_read_as_it_is_and_upgraded_whole_when_a_player_is_hidden(version):
    folder = f"league-format-{version}"
    rows, table = query(folder, "SELECT * FROM games"), league.games(folder)
    players, ratings = league.list_players(folder), league.rate(folder).players
    league.merge(folder, "merged")
    assert query(folder, "PRAGMA user_version") == [(version,)]
    assert players["cpu_seconds_per_move"].null_count() == len(players)

    league.change_players(folder, hide="random")

    assert query(folder, "PRAGMA user_version") == [(6,)]
    assert [row[: len(rows[0])] for row in query(folder, "SELECT * FROM games")] == rows
    assert league.games(folder).equals(table)
    columns = "SELECT t.name, c.* FROM sqlite_master t, pragma_table_info(t.name) c ORDER BY 1, 2"
    assert query(folder, columns) == query("merged", columns)
    assert league.change_players(folder, unhide="random").equals(players)
    assert league.rate(folder).players.equals(ratings)
