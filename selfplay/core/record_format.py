"""How one game's records are read from files and written to them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, ClassVar, NamedTuple

import numpy as np

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import Winner
from goleague.selfplay.core.game_record import (
    BOOK_REMARK,
    Annotation,
    GameRecord,
    GameRules,
    digest,
    result_text,
)

NOTABLE = "Notable: "
"""This begins each reason in the comment before the moves. Readers drop such a comment."""


@cache
def exporter() -> str:
    """Return the name by which a record says that we wrote it."""
    return f"league {version('goleague')}"


class BadGame(Exception):
    """One game of a file cannot be read."""

    def __init__(self, cause: str, kind: str) -> None:
        self.cause = cause
        self.kind = kind
        """What is wrong with it, in words that complete "3 lines ..."."""

    def between(self, first: str | None, second: str | None) -> "BadGame":
        """Return it with the players' names before its cause, if they are known."""
        title = f"{first or '?'} - {second or '?'}"[:100]
        return BadGame(f"in {title}, {self.cause}" if first or second else self.cause, self.kind)


class PlayedGame(NamedTuple):
    """What a league knows of a game that it played, beside its moves and its players' names."""

    rules: Any
    """A `Game`."""
    round: int | None
    winner: Winner | None
    ending: str
    remarks: Sequence[str]
    """Sentences on why it ended as it did."""
    book_moves: int
    time_controls: Sequence[str | None]
    """Black's and White's, such as `10+0.1` or `2/move`. None is for a player without a clock."""


class RecordFormat(ABC):
    """A file format for played games, such as SGF. `Game.records` returns it.

    A subclass must give `name`, `suffixes`, `parse` and `write`. A *cause* is a sentence about one
    record, which is printed after its file's name: "it has no moves. Add some."
    """

    name: ClassVar[str]
    """What messages call the format."""
    suffixes: ClassVar[tuple[str, ...]]
    """The endings of its files, in lower case and with their dot. Exports get the first."""
    unread_suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of the game's other formats. An import reports such files as left out."""
    book_suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of other files that `openings` reads."""
    media_type: ClassVar[str] = "text/plain"
    own_mark: ClassVar[bytes | None] = None
    """A regular expression that matches only files from `write`, which an export may replace."""
    common_mark: ClassVar[bytes | None] = None
    """A regular expression that tells one of its files by its first lines, whatever its name."""
    reads_cut_files: ClassVar[bool] = False
    """Whether `parse` is given what there is of a compressed file that ends too early."""
    no_record: ClassVar[str] = "it holds no game."
    """The cause for a file in which `parse` finds nothing."""
    other_names: ClassVar[tuple[str, ...]] = ()
    """The names of the further formats that `parse` reads. Their endings are among `suffixes`."""
    separator: ClassVar[bytes | None] = b""
    """What stands between two records in a file, or None if a file holds only one."""

    def __init__(self, game: GameRules) -> None:
        self.game = game
        """The game under its default rules."""

    @property
    def names(self) -> str:
        """What messages call the files that it reads, as in `CSA or KIF`."""
        return " or ".join([self.name, *self.other_names])

    def writers(self) -> Mapping[str, "RecordFormat"]:
        """Return the format in which to write a file, by the file's ending."""
        return {self.suffixes[0]: self}

    @abstractmethod
    def parse(self, data: bytes) -> Iterator[GameRecord | str]:
        """Yield each record in a file's bytes, or the cause for which it cannot be read."""

    @abstractmethod
    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        """Return the bytes of one record. Several, joined by `separator`, must make a valid file.

        `reasons` say why the game is notable, and `annotations` are by the index of their move. A
        format may leave both out. A league recognises a game that is imported again by
        `info["GN"]` and the players' names, so keep the first. Where a league had to rename a
        player, `info["PB"]` or `info["PW"]` has the name to write.
        """

    def faults(self, records: Sequence[GameRecord]) -> list[str | None]:
        """Return for each record the cause for which its moves cannot be played, or None."""
        return [self._fault(record) for record in records]

    def _fault(self, record: GameRecord) -> str | None:
        state = self.game.with_rules(size=record.size).new_state()
        for number, move in enumerate(record.moves.tolist(), start=1):
            if state.is_over:
                return f"move {number} comes after the end of the game. Correct the record there."
            try:
                state.play(move)
            except ValueError:
                return f"move {number} is illegal. Correct the record there."
        return None

    def digest(self, record: GameRecord) -> bytes:
        """Return 16 bytes by which a league knows a record when it is imported again."""
        return digest(record)

    def result_text(self, record: GameRecord) -> str | None:
        """Return the result as the game's players write it, or None if there is none."""
        return result_text(record)

    def rules_info(self, rules: Any) -> dict[str, str]:
        """Return the `info` that tells under which rules, a `Game`, a league played a game."""
        return {"GC": f"Rules: {rules}."}

    def played_info(self, played: PlayedGame) -> dict[str, str]:
        """Return the `info` of a game that a league played, but for its name and its date."""
        info = self.rules_info(played.rules)
        remarks = [info.get("GC"), f"Ended by: {played.ending}.", *played.remarks]
        if played.book_moves:
            remarks.append(BOOK_REMARK.format(played.book_moves))
        info["GC"] = " ".join(filter(None, remarks))
        return info if played.winner else info | {"RE": "Void"}

    def with_opening(self, record: GameRecord, code: str | None, name: str) -> GameRecord:
        """Return the record with the name of its opening, unless it has one or no place for it."""
        return record

    def openings(self, data: bytes, size: int, depth: int) -> Iterator[BookLine | str]:
        """Yield up to `depth` moves of each line in a book, or why the line is left out.

        Such a reason completes "3 lines ...". Raises ValueError if the file cannot be read.
        """
        for record in self.parse(data):
            if isinstance(record, str):
                raise ValueError(record.removesuffix("."))
            start = record.unedited().first(depth)
            if start.size != size:
                yield f"for board size {start.size}"
            elif start.setup is not None:
                yield "from a set-up position"
            elif not np.array_equal(start.colours, self.game.colours(len(start.moves))):
                yield "with a move out of turn"
            else:
                yield BookLine(tuple(start.moves.tolist()), record.start)
