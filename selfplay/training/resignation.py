"""Tune the resignation threshold on games that were played out, as AlphaGo Zero did."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goleague.selfplay.search.root import HOPELESS_TURNS
from goleague.selfplay.training.examples import TrainingGame

THRESHOLDS = np.arange(1, 31) / 100
_EVIDENCE = 20  # Would-be resignations. One mistake in fewer is already over 5%.

Trial: TypeAlias = list[int]
"""For each of THRESHOLDS: 0 if nobody would have resigned, 1 if the loser, -1 if anyone else."""


def try_thresholds(game: TrainingGame) -> Trial:
    """What the search's rule for giving up would have done to a game."""
    span = 2 * HOPELESS_TURNS - 1
    if len(game.wins) < span:
        return [0] * len(THRESHOLDS)
    turns, recent = np.arange(span - 1, len(game.wins)), sliding_window_view(game.wins, span)
    may_resign = (recent[:, -2] > 0.5) & (turns >= game.rules.size**2 // 4)
    resigns = may_resign & (recent[:, ::2].max(axis=1) < THRESHOLDS[:, None])
    is_loser = np.array([game.winner == "W", game.winner == "B"])[turns % 2]
    outcomes: Trial = (resigns.any(1) * np.where(is_loser[resigns.argmax(1)], 1, -1)).tolist()
    return outcomes


def choose_threshold(trials: Sequence[Trial], limit: float) -> tuple[float, float | None]:
    """The highest threshold with false resignations under the limit, and their share. Or 0."""
    outcomes = np.reshape(trials, (-1, len(THRESHOLDS)))
    resigned, wrongly = (outcomes != 0).sum(axis=0), (outcomes < 0).sum(axis=0)
    safe = np.flatnonzero((resigned >= _EVIDENCE) & (wrongly < limit * resigned))
    if not len(safe):
        return 0.0, None
    return float(THRESHOLDS[safe[-1]]), float(wrongly[safe[-1]] / resigned[safe[-1]])
