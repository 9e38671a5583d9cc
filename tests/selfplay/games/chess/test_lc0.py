"""Lc0's files, against outputs that were recorded from Lc0."""

import gzip
import json
import warnings

import numpy as np
import pytest
import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.evaluation import evaluate_state
from goleague.selfplay.networks.formats import foreign_steps
from goleague.selfplay.networks.inference import KERNELS, PLAIN, WINOGRAD, Backend
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.stack import NetworkStack
from support import ROOT, shared
from support.lc0 import (
    CHESS,
    NETWORKS,
    UsersMaia,
    assert_matches_lc0,
    lc0_bytes,
    lc0_file,
    lc0_network,
    message,
    reference_positions,
    run,
    state_after,
    write_random,
)

CPU = torch.device("cpu")
RECORDED = json.loads((ROOT / "tests/support/lc0-0.31-outputs.json").read_text())


@pytest.mark.parametrize("method", [PLAIN, WINOGRAD])
@pytest.mark.parametrize("name", NETWORKS)
def test_outputs_are_lc0s(name, method):
    backend = Backend(lc0_network(name), CPU, method, CHESS)
    assert bool(backend.program) == (method == WINOGRAD)
    assert_matches_lc0(backend, name)


def test_the_count_of_quiet_plies_does_not_spoil_int16():
    positions, network = reference_positions(), lc0_network("meangirl-8")
    exact, fast = (run(Backend(network, CPU, it, CHESS), positions) for it in (PLAIN, KERNELS[-1]))
    legal = CHESS.legal_moves(positions)
    assert np.allclose(legal.gather(fast.policy), legal.gather(exact.policy), 0, 0.1)


def test_two_networks_run_in_one_stack_as_on_a_gpu():
    backends = [Backend(lc0_network(name), CPU, "float32") for name in NETWORKS[:2]]
    planes = torch.from_numpy(backends[0].encode(reference_positions()[2:6], None)[0])
    stack = NetworkStack(backends[0], 2)
    together, alone = (
        stack.forward(torch.tensor(stack.hold(backends)), planes),
        backends[1].forward(planes[2:]),
    )
    assert torch.allclose(together.policy[2:], alone.policy, atol=1e-3)
    assert torch.allclose(together.draw[2:], alone.draw, atol=1e-4)


def test_every_game_without_a_near_tie_is_reproduced():
    stored = json.loads(shared("chess", "networks", "policy-games.json").read_text())["games"]
    backends = {name: Backend(lc0_network(name), CPU, WINOGRAD, CHESS) for name in NETWORKS}
    games = [game for game in stored if game["closest"] >= 0.002]
    assert len(games) == 92
    for game in games:
        moves = np.array(CHESS.parse_opening(game["moves"]))
        positions = (state := CHESS.new_state()).replay(moves)
        for first, player in ((16, game["white"]), (17, game["black"])):
            legal = CHESS.legal_moves(turns := positions[first::2])
            best = legal.gather(run(backends[player], turns).policy).argmax(axis=1)
            assert (legal.moves[np.arange(len(best)), best] == moves[first::2]).all()
        assert state.is_over


@pytest.mark.parametrize("case", RECORDED["networks"], ids=lambda case: str(case["network"]))
def test_other_heads_and_mish_agree_with_lc0(case, tmp_path):
    network = load_network(write_random(tmp_path / "a.pb.gz", **case["network"]))
    ours = evaluate_state(network, CHESS, state := state_after(fen=RECORDED["fen"]))
    assert ours.policy == pytest.approx(case["policy"], abs=2e-4)
    assert (2 * ours.win + ours.draw - 1, ours.draw) == pytest.approx(
        (case["q"], case["d"]), abs=1e-3
    )
    backends = [Backend(network, CPU, method, CHESS) for method in (PLAIN, WINOGRAD)]
    assert backends[1].program
    for a, b in zip(*(run(it, np.array([state.position])) for it in backends), strict=True):
        assert np.allclose(a, b, 0, 1e-3)


@pytest.mark.parametrize("encoding", [1, 2, 3, 4])
def test_every_encoding_of_numbers_gives_the_same_weights(encoding, tmp_path):
    usual = load_network(write_random(tmp_path / "a.pb.gz"))
    other = load_network(write_random(tmp_path / "no-ending", encoding))
    for a, b in zip(usual.parameters(), other.parameters(), strict=True):
        assert torch.allclose(a, b, atol=1e-6)


def test_steps_are_read_from_the_first_bytes(tmp_path):
    assert [foreign_steps(lc0_file(name)) for name in NETWORKS[2:]] == [400_000, 200_000]
    assert foreign_steps(write_random(tmp_path / "a.pb")) is None


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"body": 6}, "an attention body.*leela2onnx.*lc0@weights=FILE"),
        ({"body": 134}, "an attention body"),
        ({"more": {"f27": b""}}, "an attention body"),
        ({"policy": 3}, "an attention policy.*leela2onnx"),
        ({"body": 9}, "the unknown body format 9"),
        ({"value": 3}, "the unknown value format 3"),
        ({"activation": 2}, "the unknown activation format 2"),
        ({"inputs": 2}, r"input format 2 \(castling squares\).* To rate it, play it through Lc0"),
        ({"inputs": 133}, r"input format 133 \(canonical boards\)"),
        ({"encoding": 5}, "the unknown encoding 5.*--engine-template"),
        ({"more": {"f7": message(f3=b"\0" * 6)}}, "corrupt .a layer with 512 inputs has 3 weights"),
        ({"more": {"f8": message(f3=b"\0" * 6)}}, "corrupt .a layer with 16 outputs has 3 numbers"),
        ({"more": {"f6": 7}}, "corrupt .field 6 is of the wrong type"),
        ({"more": {"f8": message(f2=float("nan"), f3=b"\0" * 32)}}, "NaN or infinity"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(network, cause, tmp_path):
    with pytest.raises(PlayerError, match=cause):
        load_network(write_random(tmp_path / "a.pb.gz", **network))


def test_a_cut_or_changed_file_never_crashes_the_reader(tmp_path):
    whole, rng = write_random(path := tmp_path / "a.pb").read_bytes(), np.random.default_rng(0)
    zipped = gzip.compress(whole)
    for cut in (*(whole[:n] for n in (*range(5, 40), 5000, -1)), zipped[:300], zipped[:-1]):
        path.write_bytes(cut)
        with pytest.raises(PlayerError, match="half-written or corrupt"):
            load_network(path)
    refusals = 0
    for place in range(5, 60):
        path.write_bytes(whole[:place] + rng.bytes(1) + whole[place + 1 :])
        try:
            assert load_network(path).game_name == "chess"
        except PlayerError:
            refusals += 1
    assert refusals > 20


class AsLc0Exports(UsersMaia):
    def forward(self, planes):
        policy, results = super().forward(planes)
        return policy, results.softmax(1), results[:, :1].exp()


@pytest.fixture(scope="module")
def onnx_file(tmp_path_factory):
    """It has the names and the shapes that `lc0 leela2onnx` writes."""
    pytest.importorskip("onnxruntime")
    path, outputs = tmp_path_factory.mktemp("lc0") / "a.onnx", ["policy", "wdl", "mlh"]
    names = {"input_names": ["/input/planes"], "output_names": [f"/output/{it}" for it in outputs]}
    with warnings.catch_warnings(action="ignore"):  # The older exporter is ten times as fast.
        model, example = AsLc0Exports((1858,)).eval(), (torch.zeros(2, 112, 8, 8),)
        axes = {"/input/planes": {0: "batch"}}
        torch.onnx.export(model, example, path, dynamo=False, dynamic_axes=axes, **names)
    return path


@pytest.mark.parametrize("loader", [None, Loader(encoding="lc0"), Loader(encoding="alphazero")])
def test_an_onnx_file_of_lc0s_opens_by_itself(onnx_file, loader):
    network = load_network(onnx_file, loader)
    network.require_game(CHESS)
    assert_matches_lc0(Backend(network, CPU))


def test_so_does_one_inside_a_file_of_lc0s(onnx_file, tmp_path):
    names = {"f3": b"/input/planes", "f5": b"/output/wdl", "f6": b"/output/policy"}
    path = tmp_path / "a.pb"
    path.write_bytes(lc0_bytes(body=5, f11=message(f1=onnx_file.read_bytes(), **names)))
    assert_matches_lc0(Backend(load_network(path), CPU))
