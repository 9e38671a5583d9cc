"""The score of a game in which dead stones were left on the board."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.rules.life import playout_owners
from goleague.selfplay.games.go.rules.ruleset import EMPTY
from goleague.selfplay.games.go.rules.state import GoState

_SURE = 0.3  # Of an ownership from -1 to 1: one side has the point 65% of the time.
_UNDECIDED, _SPARSE = 0.3, 0.35  # Shares of the board: that nobody surely owns, and with stones.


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


def count_without(game: GoState, dead: Array) -> Count:
    """By area. `dead` marks stones, by move; those in pass-alive territory are dead anyway."""
    stones = game.stones.ravel()
    dead = (dead | (game.owners().ravel() != stones)) & (stones != EMPTY)
    margin = _areas(game, dead).sum() - game.rules.komi
    return Count(float(margin), tuple(np.flatnonzero(dead).tolist()))


def _areas(game: GoState, dead: Array) -> Array:
    """By move, once those stones are off: 1 in Black's area, -1 in White's, and 0 in neither."""
    stones = np.where(dead.reshape(game.stones.shape), EMPTY, game.stones)
    black, white = (
        ndimage.binary_propagation(stones == colour, mask=stones == EMPTY).ravel()
        for colour in (BLACK, WHITE)
    )
    areas: Array = black.astype(int) - white
    return areas


def _count_without_enclosed(game: GoState, doomed: Array) -> Count:
    """Playouts capture many a stone in the open. It is dead only in the other side's area."""
    enemies = np.where(game.stones.ravel() == BLACK, -1, 1)
    return count_without(game, doomed & (_areas(game, doomed) == enemies))


def count_by_ownership(game: GoState, ownership: Array, claims: Collection[int] = ()) -> Count:
    """`ownership` is by move, from -1 for White to 1 for Black. A chain lives or dies whole.

    `claims` are the winners that the players name. They can bear out a count that is only likely.
    """
    stones, life = game.stones.ravel(), np.zeros(len(ownership))
    for colour, sign in ((BLACK, 1), (WHITE, -1)):
        chains = ndimage.label(game.stones == colour)[0].ravel()
        means = np.bincount(chains, sign * ownership) / np.maximum(np.bincount(chains), 1)
        life += np.where(chains > 0, means[chains], 0)
    dead, unsettled = life < -_SURE, np.abs(life) <= _SURE
    count = partial(_count_without_enclosed, game)
    likeliest, cautious = count(life < 0), count(dead)
    extremes = (count(dead | unsettled & (stones == side)) for side in (BLACK, WHITE))
    if {likeliest.winner} in ({*claims}, {extreme.winner for extreme in extremes}):
        return likeliest
    is_unfinished = (
        np.mean(np.abs(ownership) <= _SURE) > _UNDECIDED and stones.astype(bool).mean() < _SPARSE
    )
    if is_unfinished and {*claims} <= {cautious.winner}:  # Both gave up the rest of the board.
        return cautious
    return likeliest._replace(is_sure=False)


def count_by_playouts(game: GoState, claims: Collection[int] = ()) -> Count:
    """Our own judgement, which is the same every time."""
    return count_by_ownership(game, playout_owners(game.position).mean(axis=0), claims)
