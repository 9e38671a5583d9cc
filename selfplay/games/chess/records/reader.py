"""Read the games in a PGN file. Every move is checked, and one bad game costs no other."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator

from goleague.selfplay.core.colours import COLOUR_NAMES, WHITE, Winner
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_format import NOTABLE, BadGame
from goleague.selfplay.core.record_scanning import colours_before
from goleague.selfplay.core.text_files import decoded, one_line
from goleague.selfplay.games.chess.records import spelling, tokens
from goleague.selfplay.games.chess.records.endings import RESULTS, ending_in, is_result, winner_in
from goleague.selfplay.games.chess.records.main_line import (
    MOST_PLIES,
    MainLineReader,
    ScannedMoves,
)
from goleague.selfplay.games.chess.records.san import FAULTS, move_number
from goleague.selfplay.games.chess.records.starts import is_playable, start_of
from goleague.selfplay.games.chess.records.tags import (
    EXPORTER,
    dotted,
    read_tags,
)
from goleague.selfplay.games.chess.rules import notation

_NULL_MOVES = ("--", "Z0", "0000", "@@@@", "null", "pass")
_UNKNOWN = {"EV": "?", "Site": "?", "DT": "????.??.??", "RO": "?"}
_NEXT_GAME = re.compile(rb'[\r\n](?=[ \t]*(?:\[[A-Za-z]+ "|1\.))')
_CUT = "it is cut short after {}. Fetch the file again, or add the result after its last move."


def parse_pgn(data: bytes) -> Iterator[GameRecord | BadGame]:
    """`data` is in UTF-8 or Windows-1252."""
    reader = _PgnReader(data)
    while reader.at < len(data):
        if game := reader.next_game():
            yield game


class _PgnReader:
    """Reads the games of one file in turn. `at` is the index of the first byte that is left."""

    def __init__(self, data: bytes) -> None:
        self._data, self._lines, self.at = data, MainLineReader(data), 0
        self._ends_games_with_results = False
        self._repeats = Counter[Hashable]()

    def next_game(self) -> GameRecord | BadGame | None:
        """Return None after passing over text that is no game."""
        tags, self.at = read_tags(self._data, self.at)
        players = _name(tags.pop("White", "")), _name(tags.pop("Black", ""))
        try:
            return self._read(tags, *players)
        except BadGame as refusal:
            return refusal.between(*players)

    def _read(
        self, tags: dict[str, str], white: str | None, black: str | None
    ) -> GameRecord | None:
        has_tags = bool(tags or white or black)
        try:
            start = _start(tags)
        except BadGame:
            self._skip_moves()
            raise
        line, stated = self._lines.read(self.at, start), tags.pop("Result", "")
        if not (has_tags or line.plies) and self._passes_over(line):
            return None
        result = self._result_after(line, start, stated)
        if result is None and self._is_cut(line, tags, stated):
            last = f"move {move_number(line.plies - 1, start).rstrip('.')}"
            raise BadGame(_CUT.format(last if line.plies else "its tags"), "cut short")
        self._ends_games_with_results = result is not None
        winner, ending = self._outcome(line, _winner(stated, result or ""), tags)
        return GameRecord(
            size=8,
            moves=self._lines.moves(line),
            colours=colours_before(line.to_play, line.plies),
            start=start,
            notes=self._lines.notes(line),
            black=black,
            white=white,
            winner=winner,
            ending=ending,
            book_moves=line.book_moves,
            info=self._info(line, tags, (white, black, winner, start)),
        )

    def _passes_over(self, line: ScannedMoves) -> bool:
        """Move on from where no game begins. Return False if it is a game that begins badly."""
        begin, end = line.stop_span
        if line.stop == tokens.WORD and line.fault == spelling.NOT_A_MOVE:
            following = _NEXT_GAME.search(self._data, end)
            end = following.end() if following else len(self._data)
            if is_result(self._text(line.stop_span)):
                end = line.stop_span[1]
        elif line.stop == tokens.WORD:
            return False
        elif line.stop == tokens.TAG and not read_tags(self._data, begin)[0]:
            self.at = len(self._data)
            raise BadGame(_CUT.format("its tags"), "cut short")
        self.at = end
        return True

    def _result_after(self, line: ScannedMoves, start: str | None, stated: str) -> str | None:
        """Move to the end of the game, and return the result that is there, if there is one."""
        word, self.at = self._text(line.stop_span), line.stop_span[1]
        if line.stop == tokens.TAG and not read_tags(self._data, self.at)[0]:
            self.at = len(self._data)  # Only a tag that the file ends in cannot be read.
        if line.stop in (tokens.TAG, tokens.END):
            return None
        if line.stop == tokens.WORD and (is_result(word) or word == stated):
            return word
        number = move_number(line.plies, start)
        if self.at == len(self._data) and line.fault != spelling.ILLEGAL:
            raise BadGame(_CUT.format(f"move {number.rstrip('.')}"), "cut short")
        if line.stop != tokens.WORD:
            what, mark = (
                ("comment", "}") if line.stop == tokens.OPEN_COMMENT else ("variation", ")")
            )
            move = "Black's " * number.endswith("...") + f"move {number.rstrip('.')}"
            cause = f"a {what} before {move} is never closed. Add its {mark}."
            raise BadGame(cause, f"with an unclosed {what}")
        self._skip_moves()
        raise BadGame(
            f"{number} {one_line(word[:20])} {_fault(word, line)}", "with an illegal move"
        )

    def _is_cut(self, line: ScannedMoves, tags: dict[str, str], stated: str) -> bool:
        """Tell whether a game with no result after its moves lacks more than that."""
        if line.ending in (notation.CHECKMATE, notation.STALEMATE):
            return False
        if line.plies and re.fullmatch("[0-9]{1,5}", plies := tags.get("PlyCount", "")):
            return line.plies < int(plies)
        if self.at < len(self._data):
            return False
        ends_in_a_line = not self._data.endswith((b"\n", b"\r"))
        is_inside_game = ends_in_a_line and (winner_in(stated) if line.plies else not stated)
        return self._ends_games_with_results or bool(is_inside_game and (line.plies or tags))

    def _skip_moves(self) -> None:
        while True:
            kind, begin, self.at = self._lines.next_token(self.at)
            if kind in (tokens.TAG, tokens.END):
                return
            if kind == tokens.WORD and is_result(self._text((begin, self.at))):
                self._ends_games_with_results = True
                return

    def _outcome(
        self, line: ScannedMoves, winner: Winner | None, tags: dict[str, str]
    ) -> tuple[Winner | None, str]:
        mover: Winner = "B" if line.to_play == WHITE else "W"
        on_board: Winner = mover if line.ending == notation.CHECKMATE else "draw"
        if line.ending in (notation.CHECKMATE, notation.STALEMATE):
            winner = winner or on_board
        if line.ending == notation.CHECKMATE and winner != on_board:
            cause = f"the result is {RESULTS[winner]}, but {COLOUR_NAMES[line.to_play]} is mated."
            raise BadGame(f"{cause} Correct the result.", "with two results")
        is_past_cap = line.ending == notation.MOVE_CAP and line.plies > notation.MAX_MOVES
        if line.ending != notation.UNFINISHED and winner == on_board and not is_past_cap:
            return winner, notation.ENDINGS[line.ending]
        termination, comment = tags.get("Termination", ""), self._text(line.last_comment)
        is_told = bool(termination or comment)
        return winner, ending_in(termination, comment, winner) if winner and is_told else "unknown"

    def _info(self, line: ScannedMoves, tags: dict[str, str], facts: Hashable) -> dict[str, str]:
        for key, unknown in _UNKNOWN.items():
            if tags.get(key) in (unknown, ""):
                del tags[key]
        if date := tags.get("DT") or tags.get("UTCDate", "").strip("?."):
            tags["DT"] = dotted(date)
        tags.pop(EXPORTER, None)
        if not line.plies:  # Lists of results repeat themselves, and each entry is another game.
            self._repeats[key_of_game := (facts, *tags.items())] += 1
            if (count := self._repeats[key_of_game]) > 1:
                tags["Repeat"] = str(count)
        elif (comment := self._text(line.first_comment)) and not comment.startswith(NOTABLE):
            tags["C"] = one_line(comment)
        return tags

    def _text(self, span: tuple[int, int]) -> str:
        return decoded(self._data[span[0] : span[1]])


def _name(tag: str) -> str | None:
    return one_line(tag) if tag.strip("? ") else None


def _start(tags: dict[str, str]) -> str | None:
    """Take the tags of the start out of the others."""
    if not is_playable(variant := tags.get("Variant", "")):
        name = one_line(variant[:40])
        cause = f"the variant is {name}, and league plays only chess and Chess960. Leave it out."
        raise BadGame(cause, f"of the variant {name}")
    tags.pop("SetUp", None)
    try:
        return start_of(fen) if (fen := tags.pop("FEN", "").strip("? ")) else None
    except ValueError as error:
        cause = f"the FEN tag is no position: {error}. Correct it."
        raise BadGame(cause, "with a bad FEN") from error


def _winner(stated: str, result: str) -> Winner | None:
    by_tag, by_moves = winner_in(stated), winner_in(result)
    if by_tag and by_moves and by_tag != by_moves:
        cause = f"the Result tag is {RESULTS[by_tag]}, but the moves end in {RESULTS[by_moves]}."
        raise BadGame(f"{cause} Correct one of them.", "with two results")
    return by_tag or by_moves


def _fault(word: str, line: ScannedMoves) -> str:
    if line.plies == MOST_PLIES:
        return f"is past the limit of {MOST_PLIES:,} plies. Shorten the game."
    if word.rstrip("+!?") in _NULL_MOVES:
        return "is a null move, which chess does not have. End the game before it."
    if "@" in word:
        return "drops a piece, as in Crazyhouse, which league does not play. Leave the game out."
    return f"{FAULTS[line.fault]}. Correct the record there."
