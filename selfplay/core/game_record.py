"""One played game, whether a league played it or a file held it."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE, Winner
from goleague.selfplay.core.packed_games import PackedGames, pack

Array: TypeAlias = NDArray[Any]

SIDES = ("black", "white")
"""The names of the two players' fields in a record, and of their columns in every table."""
BOOK_REMARK = "Moves 1 to {} are from an opening book."

_ENDING_LETTERS = {"resignation": "R", "forfeit": "F", "time": "T"}
_DATE = re.compile(
    r"(?<!\d)(\d{4})(?:\s*[-./年년]\s*(\d\d?)(?!\d)(?:\s*[-./月월]\s*(\d\d?)(?!\d)"
    r"(?:[ T日일]+(\d\d?):(\d\d)(?::(\d\d))?)?)?|(\d\d)(\d\d))?(?!\d)"
)
_DATE_LENGTHS = (4, 7, 10, 16, 16, 19)


class GameRules(Protocol):
    """The members of `Game` that records use. `Game` itself is in a module that imports this."""

    @property
    def size(self) -> int: ...
    def with_rules(self, **rules: Any) -> Any: ...
    def colours(self, moves: int) -> Array: ...
    def parse_move(self, text: str) -> int: ...
    def format_move(self, move: int) -> str: ...


class Edit(NamedTuple):
    """A stone that a record adds or takes away between two moves."""

    before: int
    """The index of the move that follows."""
    point: int
    stone: int
    """BLACK, WHITE, or 0 for none."""


@dataclass
class Annotation:
    """What is written beside one move of a record."""

    lines: list[str] = field(default_factory=list)
    is_marked: bool = False
    is_mistake: bool = False
    better: Sequence[int] = ()
    """A variation, which begins with another move of the same colour."""
    on_better: str = ""
    """The comment on that variation."""


@dataclass(frozen=True, kw_only=True, eq=False)
class GameRecord:
    """The moves, players and result of one game. A field is None where it is unknown.

    A game without set-up stones, komi, handicap or margins leaves those fields at their defaults.
    """

    size: int
    moves: Array
    """They are numbered as the record's `Game` numbers them."""
    colours: Array
    """BLACK or WHITE for each move. They need not alternate."""
    start: str | None = None
    """The first position in the game's `start_notation`, if it is not the usual one."""
    setup: Array | None = None
    """[size²] of 0, BLACK and WHITE, if there were stones before the first move."""
    edits: tuple[Edit, ...] = ()
    """They are in the order of the game."""
    notes: Array | None = None
    """A NOTE for each move."""
    black: str | None = None
    white: str | None = None
    komi: float | None = None
    handicap: int = 0
    winner: Winner | None = None
    ending: str = "unknown"
    margin: float | None = None
    """Black's lead at the end, in points."""
    book_moves: int = 0
    info: Mapping[str, str] = field(default_factory=dict)
    """All other facts. Every format uses SGF's keys for these: GN (the game's name), DT (date),
    EV (event), RO (round), GC and C (comments), and PL (who is to play, if there is no move)."""

    @classmethod
    def of(cls, game: GameRules, moves: Sequence[int] = (), **facts: Any) -> "GameRecord":
        """Return a record in which the sides take turns from the start of a game."""
        colours = game.colours(len(moves))
        return cls(size=game.size, moves=np.array(moves, np.uint16), colours=colours, **facts)

    def extended(self, moves: Sequence[int], colours: Sequence[int]) -> "GameRecord":
        """Return the record with these moves added."""
        return replace(
            self,
            moves=np.append(self.moves, moves).astype(np.uint16),
            colours=np.append(self.colours, colours).astype(np.uint8),
        )

    def turn_at(self, index: int, first_side: int) -> int:
        """Return who plays the move with that index, or who would play on at the end.

        `first_side` is the game's. It is the answer if the record has no move and does not say.
        """
        if len(self.moves):
            is_over = index >= len(self.moves)
            return BLACK + WHITE - int(self.colours[-1]) if is_over else int(self.colours[index])
        if "PL" in self.info:
            return WHITE if self.info["PL"] == "W" else BLACK
        return BLACK + WHITE - first_side if self.handicap else first_side

    def first(self, count: int) -> "GameRecord":
        """Return the record of the first this many moves."""
        moves, colours = self.moves[:count], self.colours[:count]
        edits = tuple(edit for edit in self.edits if edit.before <= count)
        return replace(self, moves=moves, colours=colours, edits=edits, notes=None)

    def unedited(self) -> "GameRecord":
        """Return the record up to its first edit. What follows may be a commentator's diagram."""
        return replace(self.first(self.edits[0].before), edits=()) if self.edits else self

    def edits_by_move(self) -> dict[int, list[Edit]]:
        return {before: list(edits) for before, edits in groupby(self.edits, lambda e: e.before)}


def packed(records: Sequence[GameRecord]) -> PackedGames:
    """Pack records of one board size. Each is cut short at its first edit."""
    unedited = map(GameRecord.unedited, records)
    parts = ((r.moves.astype("<u2").data, r.colours.data, r.setup) for r in unedited)
    return pack(records[0].size, parts)


def digest(record: GameRecord) -> bytes:
    """Return a hash that is the same however a record was saved. It ignores comments on moves."""
    facts = record.size, record.black, record.white, record.komi, record.handicap
    text = ascii([*facts, result_text(record), sorted(record.info.items())]).encode()
    text += (record.start or "").encode()
    setup = b"" if record.setup is None else record.setup.tobytes()
    moves = record.moves.astype("<u2").tobytes() + record.colours.tobytes()
    edits = np.array(record.edits, "<u2").tobytes() if record.edits else b""
    return hashlib.blake2b(text + setup + moves + edits, digest_size=16).digest()


def result_text(record: GameRecord) -> str | None:
    """Return a result such as `B+R`, `W+2.5` or, for a draw, `0`. Digests depend on this form."""
    if record.winner in (None, "draw"):
        return "0" if record.winner else None
    margin = np.format_float_positional(abs(record.margin), trim="-") if record.margin else ""
    return f"{record.winner}+{_ENDING_LETTERS.get(record.ending, margin)}"


@lru_cache(4096)
def read_date(text: str) -> str | None:
    """Return the first date in the text, with as much of `2016-03-10 13:00:00` as it gives."""
    if not (match := _DATE.search(unicodedata.normalize("NFKC", text[:200]).upper())):
        return None
    parts = [int(part) for part in match.groups() if part]
    for known in range(len(parts), 0, -1):
        year, month, day, hour, minute, second = (*parts[:known], *(1, 1, 1, 0, 0, 0)[known:])
        with suppress(ValueError):
            moment = datetime(year, month, day, hour, minute, second)
            return moment.isoformat(" ")[: _DATE_LENGTHS[known - 1]]
    return None


def describe_note(note: Any, colour: int) -> str:
    """Put one NOTE, on a move of that colour, into words."""
    lead = "" if math.isnan(note["lead"]) else f", lead {note['lead']:+.1f}"
    prior = "" if math.isnan(note["prior"]) else f"Prior {chance(float(note['prior']))}, "
    win = float(note["win"])
    return f"{COLOUR_NAMES[colour]} wins {win:.1%}{lead}. {prior}{note['visits']} visits."


def chance(value: float) -> str:
    """Return a probability as a percentage, with more digits if it is under 1%."""
    return f"{value:.1%}" if value >= 0.01 else f"{value:.3%}"
