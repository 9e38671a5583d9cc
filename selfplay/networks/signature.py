"""What a loader makes of a checkpoint, as a few numbers by which to know it again."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from scipy.special import softmax

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend

_POSITIONS = 16
_DEEPEST_LOGIT = 12  # Below the best move's. Moves rarer than that are never played.

_NOTED_MOVES = 48
_PRIOR_FACTOR = 1.35  # By which 16-bit arithmetic may have moved a stored prior.
_CONFIDENT, _FEWEST_CONFIDENT = 0.6, 8
_MOST_MISFITS = 0.3


def signature(backend: Backend, game: Game) -> tuple[tuple[float, ...], ...]:
    """Return the values, a projection of each policy, and the leads, on fixed positions.

    Leagues store it, so neither the positions nor the projection may ever change.
    """
    positions, legal = _fixed_positions(game)
    with _seeded(backend.device):
        outputs = backend(backend.encode(positions, np.zeros(_POSITIONS, np.uint8)), game)
    logits = np.where(legal, outputs.policy, -np.inf)
    logits = np.maximum(logits, logits.max(axis=1, keepdims=True) - _DEEPEST_LOGIT)
    centred = legal * (logits - logits.mean(axis=1, keepdims=True, where=legal))
    signs = 2.0 * (np.random.PCG64(0).random_raw(legal.shape) & 1) - 1
    policy = (centred * signs).sum(axis=1) / np.sqrt(legal.sum(axis=1))
    parts = [outputs.value, policy, *[outputs.lead] * bool(outputs.lead.any())]
    return tuple(tuple(float(f"{number:.3g}") for number in part) for part in parts)


@cache
def _fixed_positions(game: Game) -> tuple[Array, Array]:
    """Return positions from all along random games, and a mask of their legal logits."""
    steps = [1 + index * game.size**2 // (2 * _POSITIONS + 8) for index in range(_POSITIONS)]
    states = [game.random_state(2 * step + seed % 2, seed) for seed, step in enumerate(steps)]
    legal = game.legal_moves(positions := np.array([state.position for state in states]))
    return positions, legal.scatter(legal.is_move, game.policy_size)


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


def fits_record(backend: Backend, game: Game, games: Sequence[tuple[int, Array, Array]]) -> bool:
    """Return whether it could have played these games: each a side (0 is Black), moves and notes.

    This is for players that were stored without a signature. A note has the prior of the move in
    one of the symmetries, and the chance of winning after the search.
    """
    noted = []
    for side, moves, notes in games:
        positions = game.new_state().replay(moves)
        turns = np.flatnonzero((positions["to_play"] == BLACK + side) & (notes["visits"] > 0))
        noted += [(positions[turn], moves[turn], notes[turn]) for turn in turns]
    misfits, contradictions = [], []
    symmetry = np.arange(len(game.symmetries), dtype=np.uint8)
    for position, move, note in noted[:: 1 + len(noted) // _NOTED_MOVES]:
        copies = np.array([position] * len(symmetry))
        outputs, legal = (
            backend(backend.encode(copies, symmetry), game),
            game.legal_moves(copies, symmetry),
        )
        priors = softmax(legal.gather(outputs.policy), axis=1)[
            legal.is_move & (legal.moves == move)
        ]
        ratios = (priors + 1e-3) / (float(note["prior"]) + 1e-3)
        misfits.append(np.abs(np.log(ratios)).min() > np.log(_PRIOR_FACTOR))
        if abs(value := outputs.value.mean()) > _CONFIDENT:
            contradictions.append(value * (float(note["win"]) - 0.5) < 0)
    tests = (found for found in (misfits, contradictions) if len(found) >= _FEWEST_CONFIDENT)
    return all(np.mean(found) <= _MOST_MISFITS for found in tests)
