"""The bundled checkpoints, and the reference league that was played with them."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from goleague.league import demo, games, rate
from goleague.league.store.reader import read_league
from goleague.league.tournament.demo import SERIES, write_series
from goleague.selfplay import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.networks.formats import read_header
from goleague.selfplay.networks.inference import WINOGRAD
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search.params import SearchParams
from support import ROOT
from support.arenas import score
from support.leagues import save_network, weights

FILES = sorted(SERIES.glob("*.safetensors"))
REFERENCE = ROOT / "data/games/reference"


def megabytes(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def test_the_series_is_one_run_from_its_start_and_fits_in_a_wheel():
    clocks = pl.DataFrame([read_header(file)["training"] for file in FILES])
    log = pl.read_csv(SERIES / "training.csv")
    assert (len(FILES) >= 12, megabytes(SERIES) <= 10, clocks.row(0)) == (True, True, (0, 0, 0))
    assert clocks.rows()[1:] == log.join(clocks, "steps", "semi").select(clocks.columns).rows()
    assert clocks["steps"][-1] == log["steps"][-1]
    assert log["cpu_hours"][-1] <= 4


def test_the_series_still_plays_as_it_was_trained_to():
    early, last = (
        NetworkPlayer(weights(FILES[i]), SearchParams(1), method=WINOGRAD) for i in (7, -1)
    )
    assert score(Go(9, 7), last, early, 16) > 0.8


def test_the_demo_completes_its_own_folder_and_touches_no_other():
    write_series(Path("checkpoints"))
    Path("checkpoints", FILES[3].name).unlink()
    write_series(Path("checkpoints"))
    assert sorted(map(digest, Path("checkpoints").iterdir())) == sorted(map(digest, FILES))
    for name in (FILES[0].name, "mine.safetensors"):
        theirs = save_network(Path("theirs", name))
        with pytest.raises(LeagueError, match=f"theirs holds other checkpoints, such as {name}"):
            demo(pool="theirs")
        assert list(Path("theirs").iterdir()) == [theirs]
        theirs.unlink()


def test_the_reference_league_opens_whole_and_finds_its_checkpoints():
    shutil.copytree(REFERENCE, "copy")
    standings, table = rate("copy"), games("copy")
    assert megabytes(REFERENCE) <= 20
    assert standings.games == len(table.filter(source="league")) < len(table)
    series = standings.players.filter(run="series").sort("steps")
    assert (len(series), series["elo"][-1] - series["elo"][0] >= 1500) == (len(FILES), True)
    assert standings.precision <= 50
    with read_league(REFERENCE) as reader:
        described = [facts for facts in reader.descriptions().values() if facts["path"]]
    assert len(described) > len(FILES)
    assert all(digest(Path(facts["path"])) == facts["weights"] for facts in described)
    assert all(Path(facts["path"]).is_relative_to(ROOT.resolve()) for facts in described)
