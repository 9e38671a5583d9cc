"""SGF behind the RecordFormat interface."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.game_record import Annotation, GameRecord, packed
from goleague.selfplay.core.record_format import RecordFormat
from goleague.selfplay.games.go.records.boards import OccupiedPoint, boards_of
from goleague.selfplay.games.go.records.book import read_openings
from goleague.selfplay.games.go.records.reader import parse_sgf
from goleague.selfplay.games.go.records.writer import rule_set, to_sgf

_OCCUPIED = "move {} is on an occupied point. Correct the record there."


class Sgf(RecordFormat):
    """The Smart Game Format, for Go on any square board."""

    name = "SGF"
    suffixes = (".sgf", ".sgfs")
    unread_suffixes = (".gib", ".ngf", ".ugf", ".ugi")
    media_type = "application/x-go-sgf"
    own_mark = rb"AP\[league:"
    no_record = "it holds no SGF game, which would begin with (;."

    def parse(self, data: bytes) -> Iterator[GameRecord | str]:
        return parse_sgf(data)

    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        return to_sgf(record, reasons, annotations)

    def faults(self, records: Sequence[GameRecord]) -> list[str | None]:
        """Only a stone on an occupied point is a fault, since records follow many rule sets."""
        from goleague.selfplay.games.go.rules.replay import replay  # This loads Numba.

        moves: dict[int, int] = {}
        for size in {record.size for record in records}:
            indices = [index for index, record in enumerate(records) if record.size == size]
            _, faults = replay(packed([records[index] for index in indices]))
            moves |= zip(indices, faults.tolist(), strict=True)
        first = (moves[index] or _fault_after_edits(record) for index, record in enumerate(records))
        return [_OCCUPIED.format(move) if move else None for move in first]

    def rules_info(self, rules: Any) -> dict[str, str]:
        if rules.handicap:  # Under Chinese or AGA rules, a viewer would add to White's score.
            name = "NZ" if rules.ko == "situational" else "Tromp-Taylor"
            return {"RU": name, "GC": f"Area scoring, {rules}, for which White gets no points."}
        return {"RU": rule_set(rules), "GC": f"Area scoring, {rules}."}

    def openings(self, data: bytes, size: int, depth: int) -> Iterator[BookLine | str]:
        for line in read_openings(data, size, depth):
            yield line if isinstance(line, str) else BookLine(line)


def _fault_after_edits(record: GameRecord) -> int:
    """Return the number of the first move on a stone, or 0. The compiled replay stops at edits."""
    try:
        if record.edits:
            boards_of(record)
    except OccupiedPoint as error:
        return error.move
    return 0
