"""PGN behind the RecordFormat interface. Numba is loaded when a game is first read or written."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.record_format import BadGame, PlayedGame, RecordFormat
from goleague.selfplay.core.text_files import narrowed
from goleague.selfplay.games.chess.records.book import read_openings
from goleague.selfplay.games.chess.records.endings import RESULTS
from goleague.selfplay.games.chess.records.tags import EXPORTER

_DERIVED = {"ECO", "Opening", "Variation", "Termination", "PlyCount", "Variant", "Annotator", "C"}
"""What an export or an annotator may add to a game without making it another."""


class Pgn(RecordFormat):
    """Portable Game Notation, for chess and Chess960."""

    name = "PGN"
    suffixes = (".pgn",)
    book_suffixes = (".epd", ".fen")
    unread_suffixes = (".cbh", ".cbv", ".2cbh", ".si4", ".si5")
    media_type = "application/x-chess-pgn"
    own_mark = rf'\[{EXPORTER} "league '.encode()
    common_mark = rb'(?m)^(\xef\xbb\xbf)?\[(Event|White|FEN) +"'
    reads_cut_files = True
    no_record = 'it holds no PGN game, which would begin with a tag such as [Event "?"] or a move.'

    def parse(self, data: bytes) -> Iterator[GameRecord | str]:
        from goleague.selfplay.games.chess.records.reader import parse_pgn

        for game in parse_pgn(narrowed(data)):
            yield game.cause if isinstance(game, BadGame) else game

    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        from goleague.selfplay.games.chess.records.writer import to_pgn

        return to_pgn(record, reasons, annotations)

    def faults(self, records: Sequence[GameRecord]) -> list[str | None]:
        """`parse` has checked every move, since none can be read without its position."""
        return [None] * len(records)

    def digest(self, record: GameRecord) -> bytes:
        tags = sorted([f"{k}={v}" for k, v in record.info.items() if k not in _DERIVED])
        facts = record.white, record.black, record.winner, record.start
        text = "\0".join([*(fact or "" for fact in facts), *tags, ""])
        moves = record.moves.astype("<u2").tobytes()
        return hashlib.blake2b(text.encode() + moves, digest_size=16).digest()

    def result_text(self, record: GameRecord) -> str | None:
        return record.winner and RESULTS[record.winner]

    def played_info(self, played: PlayedGame) -> dict[str, str]:
        white, black = (control or "-" for control in played.time_controls[::-1])
        clocks = {"WhiteTimeControl": white, "BlackTimeControl": black}
        info = {
            "EV": "league",
            "RO": "-" if played.round is None else str(played.round + 1),
            **({"TimeControl": white} if white == black else clocks),
        }
        return info | {"GC": " ".join(played.remarks)} if played.remarks else info

    def with_opening(self, record: GameRecord, code: str | None, name: str) -> GameRecord:
        """Our name is not put beside another's code, which it might contradict."""
        if not code:
            return record
        tags = {"ECO": code, "Opening": name}
        known = {key: text for key in tags if (text := record.info.get(key, "").strip("?"))}
        is_same = known.get("ECO", code) == code and "Opening" not in known
        return replace(record, info={**record.info, **tags}) if is_same else record

    def openings(self, data: bytes, size: int, depth: int) -> Iterator[BookLine | str]:
        return read_openings(narrowed(data), depth)
