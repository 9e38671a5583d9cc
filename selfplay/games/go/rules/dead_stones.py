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

_SURE = 0.3  # At this ownership, on a scale from -1 to 1, a side has the point 65% of the time.
# A board is unfinished if more than the first share has no sure owner, and less than the second
# has stones.
_UNDECIDED, _SPARSE = 0.3, 0.35


class FinalScore(NamedTuple):
    """The score of a finished game, once its dead stones are taken off."""

    margin: float
    """Black leads by this many points, komi included."""
    dead: tuple[int, ...]
    """These stones, given as moves, were taken off."""
    is_sure: bool = True
    """It is False if the winner depends on stones that could live or die."""

    @property
    def winner(self) -> int:
        """The winner is 1 for Black, -1 for White, and 0 for a draw."""
        return int(np.sign(self.margin))


def count_without(state: GoState, dead: Array) -> FinalScore:
    """Count by area, without the stones that the mask `dead` marks.

    Stones in the opponent's pass-alive territory are taken off too.
    """
    stones = state.stones.ravel()
    dead = (dead | (state.owners().ravel() != stones)) & (stones != EMPTY)
    margin = _areas(state, dead).sum() - state.rules.komi
    return FinalScore(float(margin), tuple(np.flatnonzero(dead).tolist()))


def _areas(state: GoState, dead: Array) -> Array:
    """Return for each move 1 in Black's area, -1 in White's and 0 in neither, without `dead`."""
    stones = np.where(dead.reshape(state.stones.shape), EMPTY, state.stones)
    black, white = (
        ndimage.binary_propagation(stones == colour, mask=stones == EMPTY).ravel()
        for colour in (BLACK, WHITE)
    )
    areas: Array = black.astype(int) - white
    return areas


def _count_without_enclosed(state: GoState, doomed: Array) -> FinalScore:
    """Count without those `doomed` stones that would lie in the other side's area.

    Playouts also capture many stones in open space, and those are not dead.
    """
    enemies = np.where(state.stones.ravel() == BLACK, -1, 1)
    return count_without(state, doomed & (_areas(state, doomed) == enemies))


def count_by_ownership(
    state: GoState, ownership: Array, claims: Collection[int] = ()
) -> FinalScore:
    """Count without the chains that `ownership` gives to the other side.

    `ownership` has a number for each move, from -1 for White to 1 for Black. `claims` are the
    winners that the players name. They can confirm a count that is only likely.
    """
    stones, life = state.stones.ravel(), np.zeros(len(ownership))
    for colour, sign in ((BLACK, 1), (WHITE, -1)):
        chains = ndimage.label(state.stones == colour)[0].ravel()
        means = np.bincount(chains, sign * ownership) / np.maximum(np.bincount(chains), 1)
        life += np.where(chains > 0, means[chains], 0)
    dead, unsettled = life < -_SURE, np.abs(life) <= _SURE
    count = partial(_count_without_enclosed, state)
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


def count_by_playouts(state: GoState, claims: Collection[int] = ()) -> FinalScore:
    """Count with the ownership that playouts estimate. One position always gets the same count."""
    return count_by_ownership(state, playout_owners(state.position).mean(axis=0), claims)
