"""What a loader makes of a checkpoint, as a few numbers by which to know it again."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from scipy.special import softmax

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.games.go.rules.state import GoState, legal_mask
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players.specs import Signature

_POSITIONS = 16
_DEEPEST_LOGIT = 12  # Below the best move's. Moves rarer than that are never played.

_NOTED_MOVES = 48
_PRIOR_FACTOR = 1.35  # By which 16-bit arithmetic may have moved a stored prior.
_CONFIDENT, _FEWEST_CONFIDENT = 0.6, 8
_MOST_MISFITS = 0.3


def signature(runner: Backend, rules: Go) -> Signature:
    """On fixed positions: the values, a projection of each policy, and the leads.

    Leagues store it, so neither the positions nor the projection may ever change.
    """
    positions, legal = _fixed_positions(rules)
    with _seeded(runner.device):
        outputs = runner(runner.encode(positions, np.zeros(_POSITIONS, np.uint8)), rules.size)
    logits = np.where(legal, outputs.policy, -np.inf)
    logits = np.maximum(logits, logits.max(axis=1, keepdims=True) - _DEEPEST_LOGIT)
    centred = legal * (logits - logits.mean(axis=1, keepdims=True, where=legal))
    signs = 2.0 * (np.random.PCG64(0).random_raw(legal.shape) & 1) - 1
    policy = (centred * signs).sum(axis=1) / np.sqrt(legal.sum(axis=1))
    parts = [outputs.value, policy, *[outputs.lead] * bool(outputs.lead.any())]
    return tuple(tuple(float(f"{number:.3g}") for number in part) for part in parts)


@cache
def _fixed_positions(rules: Go) -> tuple[Array, Array]:
    """From all along random games, with each colour to move in turn, and their legal moves."""
    positions = np.zeros(_POSITIONS, POSITION)
    for index in range(_POSITIONS):
        game = GoState(rules, seed=index)
        for _ in range(2 * (1 + index * rules.size**2 // (2 * _POSITIONS + 8)) + index % 2):
            game.play(game.random_move())
        positions[index] = game.position
    return positions, np.array([legal_mask(position) for position in positions])


@contextmanager
def _seeded(device: torch.device) -> Iterator[None]:
    """A model may draw random numbers, to choose a symmetry for one."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        for seed in (random.seed, np.random.seed, torch.manual_seed):
            seed(0)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


def fits_record(runner: Backend, rules: Go, games: Sequence[tuple[int, Array, Array]]) -> bool:
    """Whether it could have played these games: its side (0 is Black), the moves and their notes.

    This is for players that were stored without a signature. A note has the prior of the move in
    one of the eight symmetries, and the chance of winning after the search.
    """
    noted = []
    for side, moves, notes in games:
        positions = GoState(rules).replay(moves)
        turns = [turn for turn in range(side, len(moves), 2) if notes["visits"][turn]]
        noted += [(positions[turn], moves[turn], notes[turn]) for turn in turns]
    misfits, contradictions = [], []
    for position, move, note in noted[:: 1 + len(noted) // _NOTED_MOVES]:
        seen = runner.encode(np.array([position] * 8), np.arange(8, dtype=np.uint8))
        outputs = runner(seen, rules.size)
        logits = np.take_along_axis(outputs.policy, symmetries(rules.size), axis=1)
        priors = softmax(np.where(legal_mask(position), logits, -np.inf), axis=1)[:, move]
        ratios = (priors + 1e-3) / (float(note["prior"]) + 1e-3)
        misfits.append(np.abs(np.log(ratios)).min() > np.log(_PRIOR_FACTOR))
        if abs(value := outputs.value.mean()) > _CONFIDENT:
            contradictions.append(value * (float(note["win"]) - 0.5) < 0)
    tests = (found for found in (misfits, contradictions) if len(found) >= _FEWEST_CONFIDENT)
    return all(np.mean(found) <= _MOST_MISFITS for found in tests)
