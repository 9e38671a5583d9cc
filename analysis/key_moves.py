"""Finds the key moves of a won game from the evaluations that its players recorded.

`pass_move` is the game's, or None. A pass is never a key move. `name` puts into words the move
with a number, which counts from 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE
from goleague.selfplay.core.game_record import Array, GameRecord, chance

UNEXPECTED = 0.01
"""A move whose prior is under this can be a surprise."""
_LOST, _WON, _GAIN = 0.2, 0.8, 0.05  # Chances of winning.
_LEAST_CHANCE = 0.01


class KeyMove(NamedTuple):
    """A move that makes its game notable."""

    chance: float
    """How likely the event seemed. The lower it is, the more notable the game."""
    move: int
    """Counted from 1."""
    reason: str


def turning_point(record: GameRecord, pass_move: int | None) -> int:
    """Return the move from which the winner is always ahead, or else the last one."""
    played = np.flatnonzero(record.moves != pass_move)
    last = int(played[-1]) + 1 if len(played) else len(record.moves)
    if record.notes is None or record.winner not in ("B", "W"):
        return last
    behind = np.flatnonzero(_winners_chances(record) < 0.5)
    return min(int(behind[-1]) + 2, last) if len(behind) else last


def comeback(record: GameRecord, name: Callable[[int], str]) -> KeyMove | None:
    """Find where a game turned after both players, on consecutive moves, had thought it lost."""
    wins = _winners_chances(record)
    agreed = np.nan_to_num(np.maximum(wins[:-1], wins[1:]), nan=1.0)
    if agreed[low := int(agreed.argmin())] >= _LOST:
        return None
    ahead = np.flatnonzero(wins[low:] > 0.5)
    turn = low + int(ahead[0]) + 1 if len(ahead) else len(wins)
    reason = (
        f"at {name(low + 2)} both sides give {COLOUR_NAMES[_winner(record)]} "
        f"{max(agreed[low], _LEAST_CHANCE):.0%} or less, and the game turns at {name(turn)}."
    )
    return KeyMove(agreed[low], turn, reason)


def surprise(
    record: GameRecord, pass_move: int | None, name: Callable[[int], str]
) -> KeyMove | None:
    """Find an unlikely move of the winner's, in an undecided game, that raised their chances."""
    assert record.notes is not None
    priors, wins = record.notes["prior"], _winners_chances(record)
    is_unlikely = (priors < UNEXPECTED) & (record.notes["visits"] > 1)
    is_winners = (record.colours == _winner(record)) & (record.moves != pass_move)
    turns = np.flatnonzero((is_unlikely & is_winners)[2:-4]) + 2
    for turn in turns[np.argsort(priors[turns], kind="stable")].tolist():
        was = np.fmax.reduce(wins[turn - 2 : turn])
        became = np.fmin.reduce(wins[turn + 1 : turn + 5])
        if was < _WON and wins[turn] >= was and became >= max(was + _GAIN, 0.5):
            reason = (
                f"the policy gives {name(turn + 1)} only {chance(priors[turn])}. Search chooses "
                f"it, the chance of winning rises from {was:.0%} to {became:.0%}, and the game is "
                "won."
            )
            return KeyMove(float(priors[turn]), turn + 1, reason)
    return None


def _winner(record: GameRecord) -> int:
    return BLACK if record.winner == "B" else WHITE


def _winners_chances(record: GameRecord) -> Array:
    """Return the winner's chance of winning at each move, as that move's player saw it."""
    assert record.notes is not None
    wins = record.notes["win"].astype(float)
    return np.where(record.colours == _winner(record), wins, 1 - wins)
