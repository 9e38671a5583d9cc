"""Choices that belong to one player's opening and not to a position, such as a castle in shogi."""

from collections.abc import Sequence
from typing import NamedTuple

from goleague.selfplay.core.game_record import Array


class Strategy(NamedTuple):
    """One choice that a player can make."""

    name: str
    pattern: str
    """The pieces or the move by which it is known."""


class StrategyGroup(NamedTuple):
    """Some strategies that are shown together, and who chose each of them in some games."""

    name: str
    """Its `group` in JSON."""
    title: str
    rule: str
    """A sentence that says how a player's choice is told."""
    strategies: Sequence[Strategy]
    is_chosen: Array
    """[games, Black and White, strategies]."""
