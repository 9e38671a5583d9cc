"""Researchers' own models."""

import pickle
import re
import runpy
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league.bench.user_model import encode_batch, encode_one
from goleague.selfplay import BatchEncoding, LeagueError, evaluate
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.features.custom import FunctionEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.user_code import import_function
from goleague.selfplay.networks.user_models import read_custom
from support import ROOT
from support.boards import wander
from support.katago import evaluate_state
from support.leagues import league_json
from support.records import command_json

MODEL = """
import torch
print("importing the model")

class Net(torch.nn.Module):
    def __init__(self, planes=17):
        super().__init__()
        self.conv = torch.nn.Conv2d(planes, 4, 3, padding=1)
        self.policy, self.value = torch.nn.Linear(100, 26), torch.nn.Linear(100, 1)

    def forward(self, x):
        x = self.conv(x).relu().view(len(x), -1)
        return self.policy(x), self.value(x).tanh()
"""


@pytest.fixture(autouse=True)
def _forget_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    import_function.cache_clear()
    sys.modules.pop("mine", None)


def test_the_documented_loader_rates_a_pool_of_state_dicts():
    page = (ROOT / "docs/how-to/load-your-model.md").read_text()
    Path("my_model.py").write_text(MODEL)
    Path("my_loader.py").write_text(re.search(r"(# my_loader\.py\n.*?)```", page, re.DOTALL)[1])
    Path("checkpoints").mkdir()
    for step in (900, 1000):
        net = runpy.run_path("my_model.py")["Net"]()
        torch.save(net.state_dict(), f"checkpoints/step_{step}.pt")
    options = ["--loader", "my_loader:load", "--size", 5]
    run = ["run", "--pool", "checkpoints", "--visits", 4, "--games", 6, "--baseline", "random"]
    report = command_json(*run, *options)
    steps = {player["name"]: player["steps"] for player in report["players"]}
    assert steps == {"step_900": 900, "step_1000": 1000, "random": None}
    assert (report["games"], report["left_out"]) == (6, {})
    assert len(league_json("eval", "checkpoints/step_900.pt", *options)["policy"]) == 26


def test_a_custom_encoding_sees_the_position_through_its_symmetry():
    seen = []

    def seventeen_planes(position):
        seen.append(position)
        sides = (position.to_play, -position.to_play)
        stones = [board == side for board in position.boards for side in sides]
        return [*stones, np.full((7, 7), position.to_play == 1)]

    state = next(state for state in wander(Go(7, 5.5), seed=1) if len(state.moves) == 41)
    positions, symmetry = np.array([state.position] * 8), np.arange(8, dtype=np.uint8)
    (planes,) = FunctionEncoder(seventeen_planes)(positions, symmetry)
    assert (planes == AlphaGoZeroEncoder()(positions, symmetry)[0]).all()
    turned = GoState(state.rules)
    for move in seen[6].moves:
        turned.play(int(move))
    assert turned.moves == symmetries(7)[6, state.moves].tolist()
    assert (legal_mask(turned.position) == seen[6].legal).all()
    assert seen[6].komi == 5.5


@pytest.mark.parametrize("encoding", [encode_one, BatchEncoding(encode_batch)])
def test_both_kinds_of_encoding_can_give_alphago_zeros_planes(encoding):
    positions = np.array([state.position.copy() for state in islice(wander(Go(9, 7), seed=1), 24)])
    symmetry = np.arange(24, dtype=np.uint8) % 8
    (planes,) = FunctionEncoder(encoding)(positions, symmetry)
    assert (planes == AlphaGoZeroEncoder()(positions, symmetry)[0]).all()


def test_a_batch_encoding_gets_padded_moves_and_may_return_several_arrays():
    positions = np.array([Go(5, 2.5).random_state(moves, seed=0).position for moves in (3, 1)])
    encoder = FunctionEncoder(BatchEncoding(lambda it: (it.moves, it.move_count, it.komi)))
    moves, counts, komi = encoder(positions, np.zeros(2, np.uint8))
    assert moves.tolist() == [
        positions[0]["moves"][:3].tolist(),
        [positions[1]["moves"][0], -1, -1],
    ]
    assert (counts.tolist(), komi.tolist()) == ([3, 1], [2.5, 2.5])
    with pytest.raises(LeagueError, match="a row for each position"):
        FunctionEncoder(BatchEncoding(lambda it: it.boards[0]))(positions, np.zeros(2, np.uint8))


def evaluated(outputs="self.policy(x), self.value(x).tanh()", returned="Net(), 'alphago-zero'"):
    source = MODEL.replace("self.policy(x), self.value(x).tanh()", outputs)
    source += f"\ndef load(path):\n    torch.manual_seed(0)\n    return {returned}\n"
    Path("mine.py").write_text(source)
    Path("a.pt").write_bytes(b"weights")
    import_function.cache_clear()
    sys.modules.pop("mine", None)
    return evaluate("a.pt", "C3", size=5, loader="mine.py:load")


@pytest.mark.parametrize("policy", ["self.policy(x).softmax(1)", "self.policy(x).log_softmax(1)"])
def test_probabilities_read_like_logits(policy):
    assert evaluated(f"{policy}, self.value(x).tanh()").policy == pytest.approx(
        evaluated().policy, 1e-4
    )


def test_a_third_output_is_the_lead():
    assert evaluated("self.policy(x), 0 * self.value(x), 0 * self.value(x) + 3").lead == 3


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"returned": "Net()"}, r"must return \(model, encoding\)"),
        ({"returned": "Net(), 'leela'"}, "'alphago-zero', 'katago'"),
        ({"returned": "1 / 0"}, "could not open it .ZeroDivisionError"),
        (
            {"returned": "Net().load_state_dict({'model': {}})"},
            'wants weights such as "conv.weight", and was given "model"',
        ),
        ({"returned": "Net(), 'pgx'"}, r"inputs of shape \[5, 5, 17\]"),
        ({"returned": "Net(5), 'alphago-zero'"}, r"inputs of shape \[17, 5, 5\]"),
        (
            {"returned": "Net(), lambda position: position.nothing"},
            "failed on a board of 5×5.*--size",
        ),
        ({"outputs": "self.value(x)"}, "can be a policy"),
        ({"outputs": "self.policy(x)[:, 2:], self.value(x)"}, "24 moves"),
        ({"outputs": "self.policy(x), self.value(x) + 9"}, "tanh"),
        ({"outputs": "self.policy(x) * torch.nan, self.value(x)"}, "NaN"),
    ],
)
def test_a_model_that_breaks_the_contract_is_told_how(fault, cause):
    with pytest.raises(LeagueError, match=rf"a\.pt: .*{cause}"):
        evaluated(**fault)


@pytest.mark.parametrize(
    ("loader", "cause"),
    [("mine", "MODULE:FUNCTION"), ("absent:load", "cannot import"), ("json:f", "no function 'f'")],
)
def test_a_loader_that_cannot_be_found_is_named(loader, cause):
    with pytest.raises(LeagueError, match=cause):
        import_function(loader)


def test_a_checkpoint_is_never_unpickled():
    class CreatesFile:
        def __reduce__(self):
            return Path("unpickled").touch, ()

    Path("a.pt").write_bytes(pickle.dumps(CreatesFile()))
    with pytest.raises(LeagueError, match="--loader"):
        evaluate("a.pt")
    assert not Path("unpickled").exists()


def test_a_model_that_squeezes_survives_a_batch_of_one():
    squeezing = evaluated("self.policy(x).squeeze().log_softmax(1), self.value(x).tanh().squeeze()")
    assert squeezing.win == pytest.approx(evaluated().win)


def test_a_loader_that_reuses_its_module_does_not_mix_up_checkpoints():
    reuse = "NET = Net()\ndef load(path):\n    NET.value.bias.data.fill_(int(path.stem))\n"
    Path("mine.py").write_text(f"{MODEL}\n{reuse}    return NET, 'alphago-zero'\n")
    networks = [read_custom(Path(f"{bias}.pt"), Loader("mine:load"), Go) for bias in (-9, 9)]
    wins = [evaluate_state(network, GoState(Go(5, 0))).win for network in networks]
    assert [round(win) for win in wins] == [0, 1]


def test_loader_files_of_one_name_stay_apart():
    for folder in ("v1", "v2"):
        Path(folder).mkdir()
        Path(folder, "mine.py").write_text(f"def load(path): return {folder!r}")
    loaded = [import_function(f"{folder}/mine.py:load")(None) for folder in ("v1", "v2")]
    assert loaded == ["v1", "v2"]
