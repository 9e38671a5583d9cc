"""Loaders that return a function of NumPy arrays, and the encodings of pgx and of hobby code."""

from pathlib import Path

import numpy as np
import pytest

from goleague.selfplay import LeagueError, evaluate
from goleague.selfplay.games.go.features.custom import FunctionEncoder
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.networks.function_model import FunctionNet
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.loading import load_network
from support import library
from support.user_models import GAME, outputs_of, positions


@pytest.fixture(scope="module")
def pgx_game():
    """Return the moves of a game in pgx, with a pass, and the observation before each."""
    jax, random = library("jax"), np.random.default_rng(1)
    environment = library("pgx.go").Go(size=5)
    state, step = environment.init(jax.random.key(0)), jax.jit(environment.step)
    ours, moves, observations = GAME.new_state(), [], []
    for turn in range(23):
        observations.append(np.asarray(state.observation))
        moves.append(25 if turn == 9 else int(random.choice(ours.legal_moves()[:-1])))
        ours.play(moves[-1])
        state = step(state, moves[-1])
    assert not state.terminated
    assert observations[-1][..., :2].sum() < 21  # There have been captures.
    return moves, np.array(observations)


def test_our_planes_are_pgxs_observations(pgx_game):
    moves, observations = pgx_game
    played = GAME.new_state().replay(np.array(moves, np.uint16))[: len(moves)]
    (planes,) = GAME.encoders()["pgx"](played, np.zeros(len(moves), np.uint8))
    assert (np.moveaxis(planes, 1, -1) == observations).all()


def test_a_jax_network_sees_what_it_does_in_pgx(pgx_game):
    jax, random = library("jax"), np.random.default_rng(0)
    shapes = {"conv": (3, 3, 17, 4), "policy": (100, 26), "value": (100,)}
    np.savez("a.npz", **{name: random.normal(0, 0.1, shape) for name, shape in shapes.items()})

    def load(path):
        weights = {name: jax.numpy.asarray(array) for name, array in np.load(path).items()}

        def network(x):
            layout = "NHWC", "HWIO", "NHWC"
            x = jax.lax.conv_general_dilated(x, weights["conv"], (1, 1), "SAME", None, None, layout)
            x = jax.nn.relu(x).reshape(len(x), -1)
            return x @ weights["policy"], jax.numpy.tanh(x @ weights["value"])

        return jax.jit(network), "pgx"

    moves, observations = pgx_game
    logits, value = load("a.npz")[0](observations[12:13].astype(np.float32))
    vertices = [to_vertex(move, 5) for move in moves[:12]]
    found = evaluate("a.npz", vertices, size=5, loader=load)
    assert found.win == pytest.approx((1 + float(value[0])) / 2, abs=1e-5)
    first = next(move for move in range(25) if to_vertex(move, 5) in found.policy)
    ratio = found.policy[to_vertex(first, 5)] / found.policy["pass"]
    assert ratio == pytest.approx(np.exp(float(logits[0, first] - logits[0, 25])), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "planes_of"),
    [
        ("signed", lambda board: board[None]),
        ("own-opposing-empty", lambda board: np.stack([board == 1, board == -1, board == 0])),
    ],
)
def test_the_plain_encodings_are_for_the_mover(name, planes_of):
    by_hand = FunctionEncoder(lambda position: planes_of(position.boards[0] * position.to_play))
    arguments = positions(8), np.arange(8, dtype=np.uint8)
    np.testing.assert_array_equal(GAME.encoders()[name](*arguments), by_hand(*arguments))


LOADER = """
import numpy as np

shared, batches = {}, set()

def load(path, model=None):
    model = {} if model is None else model
    model["bias"] = float(path.read_text())

    def predict(x):
        batches.add(len(x))
        assert type(x) is np.ndarray and x.dtype == np.float32
        x = x.reshape(len(x), -1)
        return {"policy": x, "value": np.tanh(x.mean(1) + model["bias"])}

    return predict

def load_shared(path):
    return load(path, shared)

def load_pair(path):
    return load(path), "pgx"
"""


@pytest.fixture
def network(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("arrays.py").write_text(LOADER)

    def opened(bias, function="load"):
        Path(f"{bias}.txt").write_text(str(bias))
        loader = Loader(f"{Path.cwd()}/arrays.py:{function}", "signed")
        return load_network(Path(f"{bias}.txt"), loader)

    return opened


def test_a_function_gets_batches_of_a_power_of_two(network):
    opened = network(0)
    values = [outputs_of(opened, count).value for count in range(1, 8)]
    assert all((part == values[-1][: len(part)]).all() for part in values)
    assert opened.trunk._function.__globals__["batches"] == {2, 4, 8}


def test_a_loader_that_refills_one_model_is_refused(network):
    assert outputs_of(network(-9)).value.max() < 0 < outputs_of(network(9)).value.min()
    outputs_of(network(-9, "load_shared"))
    with pytest.raises(LeagueError, match="changes the one before"):
        outputs_of(network(9, "load_shared"))


@pytest.mark.parametrize("first_batch", [2, 16])
def test_a_models_state_is_no_head_even_if_it_is_as_long_as_the_batch(first_batch):
    def predict(x):
        x = x.reshape(len(x), -1)
        return (x, x.mean(1)), {"batch_norm": {"mean": np.ones(16)}}

    network = FunctionNet(predict, GAME.encoders()["signed"], GAME.name, None, ("load", 0))
    assert not outputs_of(network, first_batch).lead.any()
    assert network.reader.heads == (("policy", 0, None), ("value", 1, None))


def test_two_encodings_for_one_model_are_refused(network):
    with pytest.raises(LeagueError, match="--encoding gives another"):
        network(0, "load_pair")
