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
_DEEPEST_LOGIT = 12  # Moves this far below the best one's logit are never played.

_CHECKED_MOVES = 48
_PRIOR_FACTOR = 1.35  # 16-bit arithmetic may have changed a stored prior by this factor.
_CONFIDENT, _FEWEST_CONFIDENT = 0.6, 8
_MAX_MISMATCHES = 0.3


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
    """Seed every random generator for a while, since a model may draw a symmetry, for example."""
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
    """Return whether the network could have played these games.

    This is for players that were stored without a signature. Each game is a side (0 is Black), its
    moves, and their search statistics. These have the prior of the move in one of the symmetries,
    and the chance of winning after the search.
    """
    searched = []
    for side, moves, move_stats in games:
        positions = game.new_state().replay(moves)
        turns = np.flatnonzero((positions["to_play"] == BLACK + side) & (move_stats["visits"] > 0))
        searched += [(positions[turn], moves[turn], move_stats[turn]) for turn in turns]
    mismatches, contradictions = [], []
    symmetry = np.arange(len(game.symmetries), dtype=np.uint8)
    for position, move, stats in searched[:: 1 + len(searched) // _CHECKED_MOVES]:
        copies = np.array([position] * len(symmetry))
        outputs = backend(backend.encode(copies, symmetry), game)
        legal = game.legal_moves(copies, symmetry)
        is_played = legal.is_move & (legal.moves == move)
        priors = softmax(legal.gather(outputs.policy), axis=1)[is_played]
        ratios = (priors + 1e-3) / (float(stats["prior"]) + 1e-3)
        mismatches.append(np.abs(np.log(ratios)).min() > np.log(_PRIOR_FACTOR))
        if abs(value := outputs.value.mean()) > _CONFIDENT:
            contradictions.append(value * (float(stats["win"]) - 0.5) < 0)
    tests = (found for found in (mismatches, contradictions) if len(found) >= _FEWEST_CONFIDENT)
    return all(np.mean(found) <= _MAX_MISMATCHES for found in tests)
