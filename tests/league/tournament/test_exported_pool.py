"""Exported files in the commands: none is skipped in silence, and the flags reach every use."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import torch

from goleague.league import Settings, ask, check, match
from goleague.league.players.pool import discover
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.workers.ray.loader_files import LoaderFiles
from goleague.selfplay import LeagueError
from goleague.selfplay.networks.loader import Loader
from support.records import command_json
from support.user_models import SmallNet, Trained, export

ENCODING = "def encode(position):\n    return position.boards[:1] * position.to_play\n"
FILES = ("step_1.onnx", "step_2.pt2", "step_3.pt", "step_4.script")


@pytest.fixture(autouse=True)
def _pool():
    Path("code").mkdir()
    Path("code/planes.py").write_text(ENCODING)
    for seed, name in enumerate(FILES):
        export(SmallNet(1, seed=seed), f"pool/{name}", torch.zeros(2, 1, 5, 5), is_dynamic=True)


def test_a_pool_prefers_an_export_to_the_weights_beside_it_unless_a_loader_opens_it():
    torch.save(SmallNet(1).state_dict(), "pool/step_1.pt")
    for any_format, first in ((False, "step_1.onnx"), (True, "step_1.pt")):
        found = discover(Path("pool"), PoolFilter(any_format=any_format)).checkpoints
        assert [it.weights.path.name for it in found][:3] == [first, *FILES[1:3]]


def test_each_file_is_named_without_an_encoding_and_answers_with_one():
    with pytest.raises(LeagueError, match="--encoding"):
        check("pool", Settings(size=5))
    Path("pool/step_5.onnx").touch()
    opinions = ask("pool", "C3", encoding="signed")
    assert opinions.checkpoints["name"].to_list() == [f"step_{step}" for step in range(1, 5)]
    assert "step_5" in opinions.warnings[0]
    (checked,) = command_json("check", "pool/step_1.onnx", "--encoding", "signed")["checked"]
    assert checked["heads"] == "policy,value"


def test_the_check_goes_back_from_files_that_do_not_open():
    for step in range(5, 12):
        Path(f"pool/step_{step}.pt2").write_bytes(Path("pool/step_2.pt2").read_bytes()[:999])
    result = check("pool", Settings(size=5, encoding="signed"))
    assert result.checked[0].checkpoint in [Path(name).stem for name in FILES]
    assert "step_11 cannot be checked: it is half-written" in result.warnings[0]


@pytest.mark.parametrize(
    ("after", "names", "given", "read_as", "note"),
    [
        (lambda p, v: p.log_softmax(1), None, None, "policy", "no value head"),
        (lambda p, v: (p[:, :81], v), None, None, "policy,value", "no output for the pass"),
        (lambda p, v: (v, p), None, None, "value,policy", None),
        (
            lambda p, v: (p, torch.cat([1 - v, 0 * v, 1 + v], 1) / 2),
            None,
            *["policy,ldw"] * 2,
            None,
        ),
        (lambda p, v: (v + 9, v, p), ["moves_left", "v", "pi"], None, "policy=pi,value=v", None),
    ],
)
def test_the_check_passes_each_kind_of_head_of_a_trained_export(after, names, given, read_as, note):
    example = torch.zeros(16, 22, 9, 9), torch.zeros(16, 19)
    export(Trained(after).eval(), "a.onnx", example, output_names=names)
    result = check("a.onnx", Settings(encoding="katago", heads=given))
    assert (result.ok, result.checked[0].untold, result.checked[0].heads) == (True, (), read_as)
    assert [note in warning for warning in result.warnings] == [True] * bool(note)


def test_another_reading_is_another_player_and_the_league_records_it():
    def play(**options):
        settings = Settings(out="out", visits=2, workers=1, games=2, **options)
        match("pool/step_1.onnx", "pool/step_3.pt", settings, quiet=True)
        with closing(sqlite3.connect("out/league.sqlite")) as database:
            rows = database.execute("SELECT role = 'superseded', loader FROM players ORDER BY id")
            return [(bool(is_superseded), loader) for is_superseded, loader in rows]

    first, second = "--encoding=code.planes:encode", "--encoding=signed --heads=policy"
    assert play(encoding="./code/planes.py:encode") == [(False, first)] * 2
    assert play(encoding="signed", heads="policy") == [(True, first)] * 2 + [(False, second)] * 2


def test_a_node_gets_the_module_of_the_encoding():
    files = LoaderFiles.here(Loader(None, "code/planes.py:encode", "policy"))
    Path("code/planes.py").unlink()
    folder, loader = files.recreate(Path("node"))
    assert loader == Loader(None, "planes.py:encode", "policy")
    assert (folder / "planes.py").read_text() == ENCODING
