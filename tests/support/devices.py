"""Deterministic networks, and games on a device beside the same games on the CPU."""

import json
import math
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.arena.arena import Arena
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.specs import NetworkPlayer
from support.arenas import play_in
from support.leagues import weights

CPU = torch.device("cpu")
SPOILERS = {
    None: lambda policy, value, lead: (policy, value, lead),
    "no lead": lambda policy, value, lead: (policy, value),
    "masks": lambda policy, value, lead: (policy.masked_fill(policy < 0, -math.inf), value, lead),
    "value 1.005": lambda policy, value, lead: (policy, value.sign() * 1.005, lead),
    "value 1.02": lambda policy, value, lead: (policy, value * 0 - 1.02, lead),
    "NaN policy": lambda policy, value, lead: (policy * math.nan, value, lead),
    "NaN value": lambda policy, value, lead: (policy, value * math.nan, lead),
    "infinite lead": lambda policy, value, lead: (policy, value, lead + math.inf),
    "short policy": lambda policy, value, lead: (policy[:, 2:], value, lead),
    "raises": lambda policy, value, lead: 1 / 0,
    "small batches only": lambda policy, value, lead: (policy, value / (len(value) < 3), lead),
}


def hash_player(size, encoding, search, seed=0, spoiler=None, **options):
    """A player whose file `load` opens. The encoding "python" is a function."""
    path = Path(f"{size} {encoding} {seed} {spoiler}.pt").absolute()
    path.write_text(json.dumps([size, encoding, seed, spoiler]))
    return NetworkPlayer(weights(path), search, Loader(f"{__name__}:load"), **options)


def load(path):
    from goleague.selfplay.search.gpu.check import HashNetwork

    size, encoding, seed, spoiler = json.loads(path.read_text())
    encoder = KataGoEncoder() if encoding == "katago" else AlphaGoZeroEncoder()
    module = HashNetwork(encoder, Go(size, 0), seed)
    module.register_forward_hook(lambda _, inputs, outputs: SPOILERS[spoiler](*outputs[:3]))
    return module, _in_python if encoding == "python" else encoding


def _in_python(position):
    return np.resize(position.boards, (17, *position.boards.shape[1:]))


def requests_for(pairs):
    return [GameRequest(index, *pair, index + 1) for index, pair in enumerate(pairs)]


def play_both_ways(rules, requests, capacity, device):
    """The device's results, once they are seen to be the CPU's; and its arena."""
    with Arena(rules, capacity, CPU, trees="cpu") as arena:
        expected = play_in(arena, requests)
    with Arena(rules, capacity, device, warn=_fail) as arena:
        assert arena.can_search_on_device
        results = play_in(arena, requests)
    for found, wanted in zip(results, expected, strict=True):
        assert_same(found, wanted)
    assert arena.moves_played == sum(len(result.moves) for result in results)
    return results, arena


def assert_same(found, wanted):
    for name in ("winner", "ending", "margin", "at_fault", "cause", "arithmetic"):
        assert getattr(found, name) == getattr(wanted, name)
    assert found.moves.tolist() == wanted.moves.tolist()
    assert found.notes["visits"].tolist() == wanted.notes["visits"].tolist()
    for name in ("win", "lead", "prior"):
        np.testing.assert_allclose(found.notes[name], wanted.notes[name], atol=1e-4)
    if wanted.policies is not None:  # For PUCT, these are the children's visit counts.
        np.testing.assert_allclose(found.policies, wanted.policies, atol=1e-3)


def _fail(warning):
    raise AssertionError(warning)
