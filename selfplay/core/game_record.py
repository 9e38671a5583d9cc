"""One game as the analyses see it, whether a league played it or a file held it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from goleague.analysis.go.keys import parse_line
from goleague.selfplay.core.colours import BLACK, WHITE, Winner
from goleague.selfplay.games.go.rules.packed import PackedGames, pack

Array: TypeAlias = NDArray[Any]

NOTE = np.dtype([("win", "f4"), ("lead", "f4"), ("prior", "f4"), ("visits", "u4")])
"""What the mover's search made of one move. NaN and 0 where that is not known."""


class Edit(NamedTuple):
    """A stone that a record adds or takes away between two moves."""

    before: int
    """The index of the move that follows."""
    point: int
    stone: int
    """BLACK, WHITE or EMPTY."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GameRecord:
    """None is unknown, throughout."""

    size: int
    moves: Array
    """As in `coords`."""
    colours: Array
    """BLACK or WHITE for each move. They need not alternate."""
    setup: Array | None = None
    """[size²] of EMPTY, BLACK and WHITE, if there were stones before the first move."""
    edits: tuple[Edit, ...] = ()
    """In the order of the game."""
    notes: Array | None = None
    black: str | None = None
    white: str | None = None
    komi: float | None = None
    handicap: int = 0
    winner: Winner | None = None
    ending: str = "unknown"
    margin: float | None = None
    """Black's."""
    book_moves: int = 0
    info: Mapping[str, str] = field(default_factory=dict)
    """The other properties of an SGF root, such as DT, EV and C."""

    @classmethod
    def of(cls, size: int, moves: Sequence[int] = ()) -> "GameRecord":
        return cls(size=size, moves=np.array(moves, np.uint16), colours=in_turn(len(moves)))

    def extended(self, line: str, turn: int) -> "GameRecord":
        """With the moves of a line that someone wrote, the first of which is `turn`'s."""
        moves, colours = parse_line(line, self.size, turn)
        return replace(
            self,
            moves=np.append(self.moves, moves).astype(np.uint16),
            colours=np.append(self.colours, colours).astype(np.uint8),
        )

    def turn_at(self, index: int) -> int:
        """Who plays the move with that index, or would play on at the end."""
        if len(self.moves):
            is_over = index >= len(self.moves)
            return BLACK + WHITE - int(self.colours[-1]) if is_over else int(self.colours[index])
        return WHITE if self.info.get("PL", "W" * bool(self.handicap)) == "W" else BLACK

    def first(self, count: int) -> "GameRecord":
        """The game as far as so many moves."""
        moves, colours = self.moves[:count], self.colours[:count]
        edits = tuple(edit for edit in self.edits if edit.before <= count)
        return replace(self, moves=moves, colours=colours, edits=edits, notes=None)

    def unedited(self) -> "GameRecord":
        """The game as far as its first edit. What follows that may be a commentator's diagram."""
        return replace(self.first(self.edits[0].before), edits=()) if self.edits else self

    def edits_by_move(self) -> dict[int, list[Edit]]:
        return {before: list(edits) for before, edits in groupby(self.edits, lambda e: e.before)}


def packed(records: Sequence[GameRecord]) -> PackedGames:
    """They are of one size. Each is cut short at any edit."""
    sound = map(GameRecord.unedited, records)
    parts = ((r.moves.astype("<u2").data, r.colours.data, r.setup) for r in sound)
    return pack(records[0].size, parts)


def in_turn(moves: int) -> Array:
    """The colours of so many moves from Black's first."""
    return np.frombuffer(turn_bytes(moves), np.uint8)


def turn_bytes(moves: int) -> bytes:
    return (bytes([BLACK, WHITE]) * (moves // 2 + 1))[:moves]


def blank_notes(moves: int) -> Array:
    return np.full(moves, np.array((np.nan, np.nan, np.nan, 0), NOTE))
