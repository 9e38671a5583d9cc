"""The bundled series of chess and of shogi."""

from pathlib import Path

import polars as pl
import pytest

from goleague.league.config import demo_folders
from goleague.league.tournament.demo import series_of
from goleague.selfplay.core.game import load_game
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import WINOGRAD
from goleague.selfplay.players.specs import NetworkPlayer, RandomPlayer
from goleague.selfplay.search.params import SearchParams
from support.arenas import score
from support.leagues import weights
from support.records import command_json

pytestmark = pytest.mark.parametrize("name", ["chess", "shogi"])


def checkpoints(name):
    return sorted(series_of(name).glob("*.safetensors"))


def test_the_series_is_one_run_from_its_start_and_is_small(name):
    clocks = pl.DataFrame([read_header(file)["training"] for file in checkpoints(name)])
    log = pl.read_csv(series_of(name) / "training.csv")
    assert sum(file.stat().st_size for file in series_of(name).iterdir()) < 8e6
    assert (len(clocks) >= 12, clocks.row(0)) == (True, (0, 0, 0))
    assert clocks.rows()[1:] == log.join(clocks, "steps", "semi").select(clocks.columns).rows()
    assert clocks["steps"][-1] == log["steps"][-1]


def test_the_series_still_plays_as_it_was_trained_to(name):
    search = SearchParams(32, resign=0)
    last = NetworkPlayer(weights(checkpoints(name)[-1]), search, method=WINOGRAD)
    assert score(load_game(name)(), last, RandomPlayer(), 20) >= 0.9


def test_the_demo_keeps_apart_from_gos(name):
    demo = command_json("demo", "--game", name, "--games", 8)
    assert (demo["games"], demo["left_out"], demo["settings"]["game"]) == (8, {}, name)
    assert Path(demo["league"]).name == f"demo-{name}"
    assert demo_folders("go") == (Path("checkpoints"), Path("data/games/demo"))
    assert len(list(Path(f"checkpoints-{name}").iterdir())) == len(checkpoints(name))
