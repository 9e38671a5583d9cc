"""The score of a game in which dead stones were left on the board."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from goleague.selfplay.go.game import Game
from goleague.selfplay.go.life import playout_owners
from goleague.selfplay.go.rules import BLACK, EMPTY, WHITE
from goleague.selfplay.jit import Array

_SURE = 0.3  # Of an ownership from -1 to 1: one side has the point 65% of the time.
_UNFINISHED = 0.3  # The share of the board that nobody surely owns.


class Count(NamedTuple):
    margin: float
    """Black's, komi included."""
    dead: tuple[int, ...]
    """The stones that were taken off, as moves."""
    is_sure: bool = True
    """Or else the winner depends on stones that could live or die."""

    @property
    def winner(self) -> int:
        """1 for Black, -1 for White, and 0 for a draw."""
        return int(np.sign(self.margin))


def count_without(game: Game, dead: Array) -> Count:
    """By area. `dead` marks stones, by move; those in pass-alive territory are dead anyway."""
    stones = game.stones
    dead = (dead.reshape(stones.shape) | (game.owners() != stones)) & (stones != EMPTY)
    stones[dead] = EMPTY
    black, white = (
        ndimage.binary_propagation(stones == colour, mask=stones == EMPTY).sum()
        for colour in (BLACK, WHITE)
    )
    return Count(float(black - white - game.rules.komi), tuple(np.flatnonzero(dead).tolist()))


def count_by_ownership(game: Game, ownership: Array) -> Count:
    """`ownership` is by move, from -1 for White to 1 for Black. A chain lives or dies whole."""
    stones, life = game.stones, np.zeros(len(ownership))
    for colour, sign in ((BLACK, 1), (WHITE, -1)):
        chains = ndimage.label(stones == colour)[0].ravel()
        means = np.bincount(chains, sign * ownership) / np.maximum(np.bincount(chains), 1)
        life += np.where(chains > 0, means[chains], 0)
    dead, unsettled = life < -_SURE, np.abs(life) <= _SURE
    if np.mean(np.abs(ownership) <= _SURE) > _UNFINISHED:  # Both gave up the rest of the board.
        return count_without(game, dead)
    count = count_without(game, life < 0)
    extremes = (
        count_without(game, dead | unsettled & (stones.ravel() == c)) for c in (BLACK, WHITE)
    )
    return count._replace(is_sure=all(extreme.winner == count.winner for extreme in extremes))


def count_by_playouts(game: Game) -> Count:
    """Our own judgement, which is the same every time."""
    return count_by_ownership(game, playout_owners(game.position).mean(axis=0))
