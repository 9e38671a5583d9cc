"""A player is what it does, and a plain name means what is there now."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import torch

from goleague.league import Settings, games, match, rate, report, run
from goleague.league.players.engine_files import EngineFiles
from goleague.league.players.identity import are_alike
from goleague.league.players.notation import parse_command
from goleague.league.tournament.demo import SERIES
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.signature import signature
from goleague.selfplay.players.specs import EnginePlayer
from support import ROOT
from support.leagues import league, make_pool, mock_command, save_network
from support.mistakes import as_users, make_mistake, write_pool

MOCK = ROOT / "tests/support/mock_engine.py"
LOADER = "from support.mistakes import load\n"
WITH_LOADER = {"loader": "mine:load", "check": False, "visits": 4}


def play(quiet=True, **options):
    usual = {"pool": "pool", "out": "out", "baseline": ["none"], "visits": 1, "workers": 1}
    return run(Settings(**usual | {"schedule": "round-robin", "games": 6} | options), quiet=quiet)


def names(standings, role):
    """Without their tags."""
    players = standings.players.filter(role=role)
    assert all(("~" in name) == (role == "superseded") for name in players["name"])
    return sorted(name.partition("~")[0] for name in players["name"])


def reference(standings):
    return standings.groups["reference"][0].removesuffix(" = 0")


@pytest.fixture
def loader():
    Path("mine.py").write_text(LOADER)
    write_pool(870, 25051)


def test_a_mended_loader_gets_new_players_under_the_old_names(loader, capfd):
    make_mistake("negated")
    play(**WITH_LOADER, games=40, baseline=["random"])
    make_mistake("")
    mended = play(quiet=False, **WITH_LOADER, games=40, baseline=["random"])
    assert "or heads have changed. Superseded: step_870," in capfd.readouterr().err
    assert mended.games == 80
    assert names(mended, "checkpoint") == names(mended, "superseded") == ["step_25051", "step_870"]
    assert mended.players["role"].to_list()[-2:] == ["superseded"] * 2
    assert (reference(mended), mended.regressions.height) == ("step_870", 0)
    assert mended.best in ("step_25051", None)
    assert not any("~" in warning for warning in mended.warnings)
    assert play(**WITH_LOADER, games=None, baseline=["random"]).games == 80
    assert "Superseded" in league("rate", "out").stdout.partition("~")[0]
    assert "not listed: step_" in report("out").read_text()


def test_a_loaders_name_comments_and_rounding_change_nothing(loader):
    before = play(**WITH_LOADER)
    Path("other.py").write_text(
        "from support import mistakes\n"
        "def opener(path):  # With a comment, and as another machine might round.\n"
        "    module, encoding = mistakes.load(path)\n"
        "    return module.bfloat16().float(), encoding\n"
    )
    assert play(**WITH_LOADER | {"loader": "other:opener"}).players.equals(before.players)


def test_a_loader_that_is_put_back_gets_its_players_back(loader):
    first = play(**WITH_LOADER)
    make_mistake("transposed")
    play(**WITH_LOADER)
    make_mistake("")
    again = play(**WITH_LOADER)
    assert again.games == 12
    assert again.players.filter(role="checkpoint")["elo"].equals(first.players["elo"])


def test_a_changed_loader_also_supersedes_its_checkpoints_that_are_gone(loader):
    write_pool(454)
    play(**WITH_LOADER)
    Path("pool/step_454.pt").unlink()
    make_mistake("zero_to_one")
    assert names(play(**WITH_LOADER), "superseded") == ["step_25051", "step_454", "step_870"]


def test_a_signature_is_what_stored_leagues_have():
    runner = Backend(as_users(SERIES / "step-0000870.safetensors"), torch.device("cpu"))
    values = "0.00338 0.0149 -0.0094 0.0562 -0.051 0.00345 0.0101 -0.00465"
    policy = "-0.453 0.34 -0.102 0.172 0.798 0.692 -0.981 -0.356"
    ours = signature(runner, Go(9, 7))
    stored = [list(map(float, numbers.split())) for numbers in (values, policy)]
    assert are_alike([ours[0][:8], ours[1][8:]], stored)


def test_signatures_are_alike_within_a_few_per_cent_however_small():
    assert are_alike([[0.5, -0.2], [3, 4]], [[0.505, -0.2], [3, 4.05]])
    assert not are_alike([[0.01, -0.02], [3, 4]], [[-0.01, 0.02], [3, 4]])
    assert not are_alike([[0.5], [3]], [[0.5], [3], [7]])


def test_an_overwritten_file_is_never_the_headline():
    Path("pool").mkdir()
    shutil.copy(SERIES / "step-0000870.safetensors", "pool")
    shutil.copy(SERIES / "step-0025051.safetensors", "pool/latest.safetensors")
    assert play(games=60).best == "latest"
    save_network(Path("pool/latest.safetensors"), size=9, steps=30_000)
    after = play(games=60)
    assert (after.best, reference(after)) == ("step-0000870", "step-0000870")
    assert after.regressions.select("name", "peak").rows() == [("latest", "step-0000870")]
    assert names(after, "superseded") == ["latest"]


def test_the_reference_passes_to_the_successor_of_its_own_player():
    make_pool(Path("pool"))
    assert reference(play()) == "net0"
    save_network(Path("pool/net0.safetensors"), seed=7, steps=0)
    assert reference(play(games=12)) == "net0"


def test_a_file_that_becomes_a_copy_of_another_supersedes_what_it_was():
    make_pool(Path("pool"))
    play()
    shutil.copy("pool/net1.safetensors", "pool/net2.safetensors")
    assert names(play(), "superseded") == ["net2"]


def test_other_visits_or_another_pool_supersede_nobody():
    make_pool(Path("pool"), 2)
    play()
    play(visits=2, games=8)
    for step in range(2):
        save_network(Path(f"other/net{step}.safetensors"), seed=9 + step, steps=step)
    assert play(pool="other", games=10).players["role"].to_list() == ["checkpoint"] * 6


def test_a_gate_that_keeps_its_games_names_what_is_there_now():
    new, best = save_network(Path("new.safetensors"), 1), save_network(Path("best.safetensors"), 2)
    settings = Settings(out="out", visits=1, games=2, workers=1)
    match(new, best, settings, quiet=True)
    shutil.copy(new, best)
    save_network(new, 3)
    second = match(new, best, settings, quiet=True)
    assert (second.a, second.b) == ("new", "best")
    assert names(rate("out"), "superseded") == ["best"]


def test_an_engine_is_also_the_files_that_its_command_names():
    engine = {"mine": mock_command("plain", 1, "--config=mine.cfg", "--log", "mine.txt")}
    asked = {"pool": None, "baseline": ["random"], "engine": engine, "size": 5, "games": 2}
    Path("mine.cfg").write_text("visits = 1")
    play(**asked)
    Path("mine.txt").write_text("a log")
    assert play(**asked).games == 2
    Path("mine.cfg").write_text("visits = 100")
    after = play(**asked)
    assert (after.games, names(after, "superseded")) == (4, ["mine"])


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("./go a.cfg", ["go", "a.cfg"]),
        ("python3 -m package -o x=a.cfg,y=1", ["package/__main__.py", "a.cfg"]),
        ("sh --model-dir models --playouts a.cfg", ["models/1.pt", "a.cfg"]),
        ("sh tf/model --logfile a.cfg b.log", ["tf/model.index"]),
        ("sh written.txt", []),
        ("sh -c 'cd tf&& exec ../go model 2>../a.cfg'", ["tf/../go", "tf/model.index"]),
        ("sh --games b.sgf --book a.sgf", ["a.sgf"]),
    ],
)
def test_which_files_a_command_names(command, expected):
    files = "go a.cfg a.sgf b.sgf b.log written.txt package/__main__.py tf/model.index"
    files += " models/1.pt models/notes.txt"
    for path in map(Path, files.split()):
        path.parent.mkdir(exist_ok=True)
        path.write_text(str(path))
        path.chmod(0o700)
    player = EnginePlayer(parse_command(command), command, 1)
    named = EngineFiles([player])
    Path("written.txt").write_text("by the engine, while it was tried")
    assert [str(file.path) for file in named.added_to(player).files] == expected


class TestALeagueOfFormat2:
    """It has 24 games of a loader's two checkpoints and an engine, from the release 001046a."""

    ASKED = WITH_LOADER | {"engine": {"mine": "python3 engine.py pass"}, "games": 24}

    @pytest.fixture(autouse=True)
    def _stored(self, loader):
        shutil.copy(MOCK, "engine.py")
        Path("out").mkdir()
        shutil.copy(ROOT / "tests/support/league-format-2.sqlite", "out/league.sqlite")

    def test_it_keeps_its_players_and_plays_on(self):
        table, before = games("out"), rate("out")
        assert play(**self.ASKED).players.equals(before.players)
        with closing(sqlite3.connect("out/league.sqlite")) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (6,)
            facts = [
                json.loads(row[0]) for row in connection.execute("SELECT identity FROM players")
            ]
        assert all("outputs" in it or "files" in it for it in facts)
        assert play(**self.ASKED | {"games": 30}).players.height == 3
        assert games("out")[:24].equals(table)

    @pytest.mark.parametrize("mistake", ["negated", "blacks_view", "transposed", "softmax_twice"])
    def test_a_loader_that_cannot_have_played_its_games_supersedes(self, mistake):
        make_mistake(mistake)
        assert names(play(**self.ASKED), "superseded") == ["step_25051", "step_870"]
