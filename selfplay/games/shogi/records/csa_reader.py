"""Read the games in a CSA file, of any version. One bad game costs no other."""

import re
from collections.abc import Iterator, Mapping

from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_format import BadGame
from goleague.selfplay.core.text_files import decoded, one_line
from goleague.selfplay.games.shogi.records.csa_moves import CsaMoves
from goleague.selfplay.games.shogi.records.csa_starts import read_start
from goleague.selfplay.games.shogi.records.draft import (
    MOST_PLIES,
    Draft,
    cut_short,
    illegal,
    unreadable,
)
from goleague.selfplay.games.shogi.records.endings import (
    BROKEN_OFF,
    DECLARATION,
    FORFEIT,
    IMPASSE,
    UNKNOWN,
    StatedEnd,
    Victor,
)
from goleague.selfplay.games.shogi.records.facts import EXPORTER, NAME, read_facts

CSA_ENDS = {
    "TORYO": StatedEnd("opponent", "resignation"),
    "TSUMI": StatedEnd("opponent", "checkmate"),
    "TIME_UP": StatedEnd("opponent", "time"),
    "ILLEGAL_MOVE": StatedEnd("opponent", FORFEIT),
    "+ILLEGAL_ACTION": StatedEnd("W", FORFEIT),
    "-ILLEGAL_ACTION": StatedEnd("B", FORFEIT),
    "KACHI": StatedEnd("mover", DECLARATION),
    "SENNICHITE": StatedEnd("draw", "repetition"),
    "JISHOGI": StatedEnd("draw", IMPASSE),
    "MAX_MOVES": StatedEnd("draw", "move cap"),
    "HIKIWAKE": StatedEnd("draw", "agreement"),
    **dict.fromkeys(("CHUDAN", "FUZUMI", "MATTA", "ERROR"), BROKEN_OFF),
}
_SERVERS_REASONS = {
    **{"toryo": "resignation", "time up": "time", "kachi": DECLARATION, "max_moves": "move cap"},
    **{"sennichite": "repetition", "oute_sennichite": "perpetual check", "jishogi": IMPASSE},
    **dict.fromkeys(("illegal move", "illegal kachi", "uchifuzume", "oute_kaihimore"), FORFEIT),
    "abnormal": FORFEIT,
}
_SENTES_RESULTS: dict[str, Victor] = {"win": "B", "lose": "W", "draw": "draw"}

# The head is all that comes before the turn or the first move, and the comments after the turn.
_HEAD = re.compile(
    rb"((?:[\s,]*+(?![+-](?:[0-9]|[ \t]*+(?:[,\n]|\Z))|[%/])(?:[VP][^,\n]*+|[^\n]++))*+)"
    rb"[\s,]*+(?:([+-])(?![0-9]))?((?:\s*+'[^\n]*+)*+)"
)
# GPS Shogi has at times put a colon before a name.
_IN_HEAD = re.compile(
    rf"[\s,]*+(?:N([+-]):?([^\n]*+)|'?\$({NAME}):([^\n]*+)|(P[I1-9+-][^,\n]*+)|'\*(?!\*)([^\n]*+)"
    r"|V[^,\n]*+|[^\n]*+)"
)
# Files that have been joined have no / between their games.
_BEGINS_GAME = re.compile(rb"/[ \t]*+(?=\n|\Z)|(?='CSA enc|V[0-9]|N[+-]|P[I1])")
_NEXT_GAME = re.compile(rb"\n[ \t]*+(?:%s)" % _BEGINS_GAME.pattern)
_MOVE = re.compile(rb"[+-][0-9]{4}[A-Z]{2}")
_LATER_MOVE = re.compile(rb"(?:\A|\n)(?:[^'\n,]*+,)*?[ \t]*+[+-][0-9]{4}[A-Z]{2}")
# cshogi's match runner leaves out the % of one ending.
_END = re.compile(rb"(?:\A|\n)(?:[^'\n,]*+,)*?[ \t]*+(?:%|(?=ILLEGAL_MOVE))([^\s,']*+)")
_SUMMARY = re.compile(r"'summary:([^:\n]*+):(.{0,300}) (win|lose|draw):.{0,300} (?:win|lose|draw)")
_LAST_FACT = re.compile(rf"\n'?\$({NAME}):([^\n]*+)")
# A name or a fact may have commas, so it ends only at one before a whole statement.
_BEFORE_STATEMENT = re.compile(
    rb",(?=[ \t]*+(?:N[+-]|\$[A-Z][\w+-]*+:|P[1-9] ?[ *+-]|[+-][0-9]{4}[A-Z]{2}"
    rb"|(?:P[I+-](?:[0-9]{2}[A-Z]{2})*+|V[23][.0-9]*+|%[A-Z_+-]++|[+/-])[ \t]*+(?:,|\Z)))"
)
_SHARED_LINE = re.compile(rb"(?m)^[ \t]*+[VNP$][^,\n]*+,[^\n]*+(?!\nN-)")
_MAY_SHARE_A_LINE = re.compile(rb",[ \t]*+[NP$]")


def parse_csa(data: bytes, pawn_scale: float) -> Iterator[GameRecord | BadGame]:
    """`data` is in UTF-8 or Shift JIS, and its lines end in line feeds."""
    reader = _CsaReader(_with_heads_apart(data), pawn_scale)
    while reader.at < len(data):
        if game := reader.next_game():
            yield game


def _with_heads_apart(data: bytes) -> bytes:
    """Give names and facts that share a line one each. In our own files they never share one."""

    def apart(line: re.Match[bytes]) -> bytes:
        statements, comma, comment = line[0].partition(b",'")
        return _BEFORE_STATEMENT.sub(b"\n", statements) + (comma and b"\n'") + comment

    if not _MAY_SHARE_A_LINE.search(data) or f"\n'${EXPORTER}:".encode() in data:
        return data
    return _SHARED_LINE.sub(apart, data)


class _CsaReader:
    """Reads the games of one file in turn. `at` is the index of the first byte that is left."""

    def __init__(self, data: bytes, pawn_scale: float) -> None:
        self._data, self._lines, self.at = data, CsaMoves(data, MOST_PLIES), 0
        self._pawn_scale, self._last_had_end = pawn_scale, False

    def next_game(self) -> GameRecord | BadGame | None:
        """Return None after passing over text that is no game."""
        head = _HEAD.match(self._data, self.at)
        assert head  # It matches an empty text too.
        names: dict[str, str | None] = {}
        facts, position, comments = [], [], []
        text = decoded(head[1] + head[3], "cp932")
        for side, name, key, value, statement, comment in _IN_HEAD.findall(text):
            if statement:
                position.append(statement)
            elif key:
                facts.append((key, value))
            elif side:
                names[side] = one_line(name) or None
            elif comment:
                comments.append(comment)
        self.at, players = head.end(), _players(names)
        move = None if head[2] else _MOVE.match(self._data, self.at)
        if not (names or position or move or head[2]):
            self._skip_game(self.at)
            return None
        try:
            turn = head[2] or (move and move[0][:1])
            draft = self._read(players, facts, comments, self._start(tuple(position), turn))
            return draft.record(self._pawn_scale)
        except BadGame as refusal:
            return refusal.between(*players)

    def _start(self, position: tuple[str, ...], turn: bytes | None) -> str | None:
        if not turn and self.at == len(self._data):
            raise cut_short(0)
        try:
            return read_start(position, turn.decode() if turn else "+")
        except BadGame:
            self._skip_game(self.at)
            raise

    def _skip_game(self, at: int) -> int:
        """Move to the next game, and return where this one ends. `at` is at a statement."""
        following = _BEGINS_GAME.match(self._data, at) or _NEXT_GAME.search(self._data, at)
        self.at = following.end() if following else len(self._data)
        return following.start() if following else self.at

    def _read(
        self,
        players: tuple[str | None, str | None],
        facts: list[tuple[str, str]],
        comments: list[str],
        start: str | None,
    ) -> Draft:
        line = self._lines.read(self.at, start)
        rest = self._data[line.stop : (end := self._skip_game(line.stop))]
        tail = decoded(self._data[line.after_moves : end], "cp932")
        if "$" in tail:
            facts += _LAST_FACT.findall(tail)
        moves, notes = self._lines.moves(line), self._lines.notes(line)
        draft = Draft(*players, read_facts(facts, comments), start, moves, notes, line.has_scores)
        is_last_line = end == len(self._data) and b"\n" not in rest
        if move := _MOVE.match(rest):
            draft.illegal_move, rest = move[0].decode(), rest[move.end() :]
            if _LATER_MOVE.search(rest) or line.plies == MOST_PLIES:
                raise illegal(line.plies, draft.illegal_move)
        elif rest and (_LATER_MOVE.search(rest) or rest.startswith((b"+", b"-"))):
            raise cut_short(line.plies) if is_last_line else _interruption(line.plies, rest)
        if word := _END.search(rest):
            if not (draft.illegal_move or rest.startswith((b"%", b"$", b"ILLEGAL"))):
                # What stands before the end may be a move, on which the result turns.
                raise _interruption(line.plies, rest)
            if (name := word[1].decode(errors="replace")) not in CSA_ENDS and is_last_line:
                raise cut_short(line.plies)
            draft.end = CSA_ENDS.get(name)
        draft.end, draft.last_comments = _servers_end(tail, *players) or draft.end, tail
        if self._last_had_end and is_last_line and not (draft.end or tail.endswith("\n")):
            raise cut_short(line.plies)
        self._last_had_end = draft.end is not None
        return draft


def _players(names: Mapping[str, str | None]) -> tuple[str | None, str | None]:
    """A name may have commas, so two names share a line only if gote's has none of its own."""
    if "-" in names or not (line := names.get("+")):
        return names.get("+"), names.get("-")
    sente, _, gote = line.partition(",N-")
    return sente.strip() or None, gote.strip() or None


def _interruption(plies: int, rest: bytes) -> BadGame:
    line = decoded(rest.partition(b"\n")[0], "cp932")
    if not line.startswith("%"):
        return unreadable(plies, line, "+7776FU")
    cause = f"moves follow its end, {one_line(line[:20])}. Take out either."
    return BadGame(cause, "with moves after the end")


def _servers_end(comments: str, black: str | None, white: str | None) -> StatedEnd | None:
    """Floodgate's summary names the winner. It is right where a claim such as %KACHI is false."""
    if "'summary:" not in comments or not (summary := _SUMMARY.search(comments)):
        return None
    reason, first, result = summary.groups()
    if first == white != black:
        result = {"win": "lose", "lose": "win"}.get(result, result)
    return StatedEnd(_SENTES_RESULTS[result], _SERVERS_REASONS.get(reason, UNKNOWN))
