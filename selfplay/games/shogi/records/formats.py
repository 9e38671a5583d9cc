"""CSA and KIF behind the RecordFormat interface. Numba is loaded when a game is first needed."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.record_format import BadGame, PlayedGame, RecordFormat
from goleague.selfplay.core.text_files import decoded, narrowed
from goleague.selfplay.games.shogi.records.book import is_sfen_book, read_sfen_book
from goleague.selfplay.games.shogi.records.facts import EXPORTER, OPENING

_CSA_MARK = (
    rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:N[+-]|PI(?![A-Za-z])|P1 ?[ *+-]|[+-][0-9]{4}[A-Z]{2}"
    rb"|(?:V[23]|\$[A-Z])[^\n]*,[ \t]*N\+)"
)
_IS_CSA = re.compile(_CSA_MARK + rb"|\AV[23][.0-9]*[,\n]|\nP[+-][0-9]")
_KIF_MARKS = (
    word.encode(it) for word in ("手合割", "手数--", "の持駒") for it in ("utf-8", "cp932")
)
_DERIVED = {OPENING, "C", "GC"}
"""What an export or an annotator may add to a game without making it another."""
_RESULTS = {"B": "Black wins", "W": "White wins", "draw": "Draw"}


class ShogiRecords(RecordFormat):
    """Reads both formats, and tells them apart by a file's content. A subclass writes one."""

    suffixes: ClassVar[tuple[str, ...]] = (".csa", ".kif", ".kifu")
    book_suffixes = (".sfen", ".usi")
    unread_suffixes = (".ki2", ".ki2u", ".jkf", ".psn", ".hcpe", ".hcpe3")
    own_mark = rf"\n(?:'\$)?{EXPORTER}[^\n]{{1,3}}league ".encode()
    common_mark = b"|".join([_CSA_MARK, *map(re.escape, _KIF_MARKS)])
    reads_cut_files = True
    no_record = "it holds no game in CSA or KIF, which would have a position, players or a move."

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._shogi = game

    def writers(self) -> Mapping[str, RecordFormat]:
        return {".csa": Csa(self._shogi), ".kif": Kif(self._shogi), ".kifu": Kifu(self._shogi)}

    def parse(self, data: bytes) -> Iterator[GameRecord | str]:
        for game in self._games(_plain(data)):
            yield game.cause if isinstance(game, BadGame) else game

    def _games(self, data: bytes) -> Iterator[GameRecord | BadGame]:
        if _IS_CSA.search(data):
            from goleague.selfplay.games.shogi.records.csa_reader import parse_csa

            return parse_csa(data, self._shogi.pawn_scale)
        from goleague.selfplay.games.shogi.records.kif_reader import parse_kif

        lines = (decoded(line, "cp932") for line in data.split(b"\n"))
        return parse_kif(lines, self._shogi.pawn_scale)

    def faults(self, records: Sequence[GameRecord]) -> list[str | None]:
        """`parse` has checked every move."""
        return [None] * len(records)

    def digest(self, record: GameRecord) -> bytes:
        facts = record.black, record.white, record.winner, record.start
        others = sorted(
            [f"{key}={text}" for key, text in record.info.items() if key not in _DERIVED]
        )
        text = "\0".join([*(fact or "" for fact in facts), *others, ""]).encode()
        return hashlib.blake2b(text + record.moves.astype("<u2").tobytes(), digest_size=16).digest()

    def result_text(self, record: GameRecord) -> str | None:
        return record.winner and _RESULTS[record.winner]

    def played_info(self, played: PlayedGame) -> dict[str, str]:
        black, white = played.time_controls
        info = {
            "EV": "league",
            "RO": None if played.round is None else str(played.round + 1),
            **({"CLOCK": black} if black == white else {"CLOCK+": black, "CLOCK-": white}),
            "GC": " ".join(played.remarks),
        }
        return {key: text for key, text in info.items() if text}

    def with_opening(self, record: GameRecord, code: str | None, name: str) -> GameRecord:
        return replace(record, info={**record.info, OPENING: record.info.get(OPENING, name)})

    def openings(self, data: bytes, size: int, depth: int) -> Iterator[BookLine | str]:
        if is_sfen_book(data := _plain(data)) and not _IS_CSA.search(data):
            yield from read_sfen_book(decoded(data, "cp932"), depth)
            return
        for game in self._games(data):
            if isinstance(game, BadGame):
                yield game.kind
            else:
                yield BookLine(tuple(game.moves[:depth].tolist()), game.start)


class Csa(ShogiRecords):
    """The format of the Computer Shogi Association, in which a file may hold many games."""

    name = "CSA"
    other_names = ("KIF",)
    separator = b"/\n"

    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        from goleague.selfplay.games.shogi.records.csa_writer import to_csa

        return to_csa(record, reasons, annotations or {}, self._shogi.pawn_scale)


class Kif(ShogiRecords):
    """Kakinoki's format in Shift JIS, which programs expect of a `.kif` file."""

    name = "KIF"
    other_names = ("CSA",)
    suffixes = (".kif", ".kifu", ".csa")
    separator = None
    encoding = "cp932"

    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        from goleague.selfplay.games.shogi.records.kif_writer import to_kif

        return to_kif(record, reasons, annotations or {}, self._shogi.pawn_scale, self.encoding)


class Kifu(Kif):
    """The same in UTF-8."""

    suffixes = (".kifu", ".kif", ".csa")
    encoding = "utf-8"


def _plain(data: bytes) -> bytes:
    """Take out byte-order marks, which joined files have anywhere, padding and carriage returns."""
    data = narrowed(data).replace(b"\xef\xbb\xbf", b"").rstrip(b"\0\x1a")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
