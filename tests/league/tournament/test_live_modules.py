"""Every function that takes a checkpoint takes a module, and a function for `loader`."""

import sys
import tempfile
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague import league
from goleague.league import Settings
from goleague.selfplay import AlphaGoZeroNet, LeagueError, evaluate
from support import missing
from support.live import TinyNet
from support.records import random_moves, record, save

SETTINGS = Settings(encoding="alphago-zero", visits=2, games=4, workers=1, seed=1)


def load(path):
    net = TinyNet()
    net.load_state_dict(torch.load(path, weights_only=True))
    return net


def test_a_match_resumes_by_the_weights_and_leaves_no_snapshot(monkeypatch, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    settings = replace(SETTINGS, out="gate")
    first = league.match(TinyNet(1), "random", settings, quiet=True)
    wrapped = torch.nn.DataParallel(TinyNet(1))
    again = league.match(wrapped, "random", replace(settings, games=6), quiet=True)
    assert (again.a, league.rate("gate").games) == (first.a, 6)
    other = league.match(TinyNet(2), "random", settings, quiet=True)
    players = league.rate("gate").players
    assert dict(players["name", "games"].rows()) == {first.a: 6, other.a: 4, "random": 10}
    assert first.a.startswith("TinyNet-")
    assert not list(scratch.glob("league-*"))


def test_modules_with_the_same_weights_play_by_their_own_code():
    class Passing(TinyNet):
        def forward(self, planes):
            policy, value = super().forward(planes)
            return policy + 100 * (torch.arange(26) == 25), value

    settings = replace(SETTINGS, visits=1, games=8, komi=0.5, resign=False)
    assert league.match(TinyNet(), Passing(), settings, quiet=True).wins == 8


def test_a_module_meets_a_file_whose_loader_and_encoding_are_closures():
    signs = (1, -1, 0)

    def encode(position):
        return np.stack([position.boards[0] * position.to_play == sign for sign in signs])

    Path("best.pt").write_text("7")
    settings = replace(
        SETTINGS, encoding=encode, loader=lambda path: TinyNet(int(path.read_text()), planes=3)
    )
    assert league.match(TinyNet(planes=3), "best.pt", settings, quiet=True).games == 4


def test_a_users_module_goes_before_an_installed_one_of_its_name(monkeypatch):
    code = "from support.live import TinyNet\nclass Mine(TinyNet): pass"
    Path("tabnanny.py").write_text(code)
    monkeypatch.syspath_prepend(Path.cwd())
    try:
        model = import_module("tabnanny").Mine()
        assert league.match(model, "random", SETTINGS, quiet=True).games == 4
    finally:
        del sys.modules["tabnanny"]


def test_questions_get_the_answers_of_the_same_weights_in_a_file():
    torch.save((net := TinyNet(3)).state_dict(), "net.pt")
    games = save("game.sgf", record(random_moves(5, 0, 12), size=5, winner="B", komi=7.5))
    live = {"encoding": "alphago-zero"}
    saved = live | {"loader": load}
    assert evaluate(net, "C3", **live) == evaluate("net.pt", "C3", **saved)
    assert evaluate(net, "C3", **live) != evaluate(TinyNet(4), "C3", **live)
    for question in (
        lambda it, **how: league.ask(it, "C3", **how).checkpoints.drop("name"),
        lambda it, **how: league.accuracy(it, games, **how).checkpoints.drop("name"),
        lambda it, **how: league.review(games, it, visits=2, float32=True, **how).moves,
    ):
        assert question(net, **live).equals(question("net.pt", **saved))
    (scores,), (expected,) = (
        league.check(it, Settings(**how)).checked for it, how in ((net, live), ("net.pt", saved))
    )
    assert scores[1:] == expected[1:]


def test_modules_are_scaled_and_serve_as_baselines():
    own = AlphaGoZeroNet(5, 1, 8)
    settings = replace(SETTINGS, games=8, baseline=[TinyNet(2)], referee=TinyNet(3))
    scaling = league.scale([TinyNet(1), own], settings, visits=[1, 2], quiet=True)
    assert (len(scaling.points), len(scaling.standings.players)) == (4, 5)
    standings = league.run(replace(SETTINGS, baseline=[own, TinyNet(), "random"]), quiet=True)
    kinds = {name.partition("-")[0] for name in standings.players["name"]}
    assert kinds == {"AlphaGoZeroNet", "TinyNet", "random"}


def test_what_is_no_module_is_refused_by_its_kind():
    weights = TinyNet().state_dict()
    for call in (lambda: league.match(weights, "random"), lambda: league.check(weights)):
        with pytest.raises(LeagueError, match="Give the module that it belongs to"):
            call()
    with pytest.raises(LeagueError, match="torch module, not function"):
        league.match("random", load)
    with pytest.raises(LeagueError, match="torch module, not OrderedDict"):
        league.scale([weights])
    assert not list(Path().iterdir())


def test_a_module_is_tuned():
    if not find_spec("botorch"):
        missing("BoTorch")
    options = {"trials": 2, "trial_games": 2, "confirm": 2, "quiet": True}
    tuning = league.tune(TinyNet(1), replace(SETTINGS, games=None), against=TinyNet(2), **options)
    assert tuning.confirmation.b.startswith("TinyNet-")


def test_training_starts_from_our_own_network_only():
    start = AlphaGoZeroNet(5, 1, 8)
    league.train("run", start=start, games=2, generation=2, visits=2, workers=1, quiet=True)
    assert evaluate("run/step-0000000.safetensors", komi=7) == evaluate(start, komi=7)
    with pytest.raises(LeagueError, match="only on its own network"):
        league.train("other", start=TinyNet(), quiet=True)
