"""Read the evaluation in a comment on a move.

| Written by | Example | Score for |
|---|---|---|
| fastchess, cutechess, Arena, league | `+0.13/12 0.29s, n=900`, `-M4/9 0.1s`, `book` | the mover |
| Lichess, ChessBase | `[%eval 0.24]`, `[%eval #-3]`, `[%eval 24,18] [%emt 0:00:05]` | White |
| TCEC | `d=32, mt=41250, n=8000000, wv=0.32` | White |
"""

import math

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.core.record_scanning import (
    MOST_MATE_PLIES,
    MOST_NODES,
    MOST_PAWNS,
    byte_at,
    is_letter,
    read_number,
    whole,
)

_PLUS, _MINUS, _DOT, _COMMA, _COLON, _SLASH, _HASH, _EQUALS, _PERCENT = b"+-.,:/#=%"
_SPACE, _ROUND, _END_ROUND, _END_BRACE, _M, _S = b" ()}Ms"
_BOOK, _EVAL, _ELAPSED, _NODES, _DEPTH, _MOVE_TIME, _WHITES_VALUE = (
    int.from_bytes(key) for key in (b"book", b"eval", b"emt", b"n", b"d", b"mt", b"wv")
)


@inline
def is_known(note: Record) -> bool:
    return bool(note.mate or not (math.isnan(note.lead) and math.isnan(note.seconds)))


@helper
def read_comment(text: Array, begin: int, end: int, note: Record, is_white: bool) -> bool:
    """Fill in what the comment in these braces says, but for `win`. Return whether it is `book`."""
    at = _after_blanks(text, begin + 1)
    key, after = _word(text, at)
    if key == _BOOK and byte_at(text, _after_blanks(text, after)) in (_COMMA, _END_BRACE):
        return True
    if byte_at(text, at) == _ROUND:  # The line that the engine expects.
        while at < end - 2 and text[at] != _END_ROUND:
            at += 1
        at = _after_blanks(text, at + 1)
    at = _read_runners_figures(text, at, note)
    while at < end:
        key, after = _word(text, at)
        if after > at and byte_at(text, at - 1) == _PERCENT:
            _read_command(text, _after_blanks(text, after), key, note, 1 if is_white else -1)
        elif after > at and byte_at(text, after) == _EQUALS:
            _read_field(text, after + 1, key, note, 1 if is_white else -1)
        at = after + 1
    return False


@helper
def _read_runners_figures(text: Array, at: int, note: Record) -> int:
    """Read `score/depth` and then the time, if they are there, and return where they end."""
    score, is_mate, after = _score(text, at)
    is_fraction = after == at + 1  # As in 1/2.
    has_score = byte_at(text, after) == _SLASH and not (math.isnan(score) or is_fraction)
    if has_score:
        _set_score(note, score, is_mate)
        depth, at = read_number(text, after + 1)
        note.depth, at = whole(depth, MOST_MATE_PLIES), _after_blanks(text, at)
    seconds, after = _duration(text, at)
    has_unit = byte_at(text, after) == _S and not is_letter(byte_at(text, after + 1))
    if has_unit or (has_score and byte_at(text, after) == _END_BRACE):
        note.seconds = seconds
    return at


@helper
def _read_command(text: Array, at: int, key: int, note: Record, side: int) -> None:
    if key == _ELAPSED:
        note.seconds = _duration(text, at)[0]
    elif key == _EVAL:
        score, is_mate, after = _score(text, at)
        has_depth = byte_at(text, after) == _COMMA
        if is_mate:  # It counts the winner's moves from the position after this one.
            score = 2 * score + (side if score * side > 0 else 0)
        elif has_depth and byte_at(text, after - 2) != _DOT and byte_at(text, after - 3) != _DOT:
            score /= 100  # ChessBase writes centipawns.
        _set_score(note, score * side, is_mate)
        if has_depth:
            note.depth = whole(read_number(text, after + 1)[0], MOST_MATE_PLIES)


@helper
def _read_field(text: Array, at: int, key: int, note: Record, side: int) -> None:
    number, after = read_number(text, at)
    if key == _NODES:
        note.visits = whole(number, MOST_NODES)
    elif key == _DEPTH:
        note.depth = whole(number, MOST_MATE_PLIES)
    elif key == _MOVE_TIME:
        note.seconds = _duration(text, at)[0] if byte_at(text, after) == _COLON else number / 1000
    elif key == _WHITES_VALUE:
        score, is_mate, _ = _score(text, at)
        _set_score(note, score * side, is_mate)


@inline
def _set_score(note: Record, score: float, is_mate: bool) -> None:
    if is_mate:  # A mate in 0 is on the board.
        note.mate = (-1 if score < 0 else 1) * max(whole(abs(score), MOST_MATE_PLIES), 1)
    elif abs(score) <= MOST_PAWNS:
        note.lead = score


@helper
def _score(text: Array, at: int) -> tuple[float, bool, int]:
    """Return a number such as `-0.5`, `-M3` or `#-3`, whether it is a mate, and where it ends."""
    sign, is_mate = 1.0, False
    while byte_at(text, at) in (_PLUS, _MINUS, _M, _HASH):
        sign = -sign if text[at] == _MINUS else sign
        is_mate, at = is_mate or text[at] == _M or text[at] == _HASH, at + 1
    number, at = read_number(text, at)
    return sign * number, is_mate and not math.isnan(number), at


@helper
def _duration(text: Array, at: int) -> tuple[float, int]:
    """Return the seconds in `0.29` or `0:01:05`, and where they end."""
    seconds, at = read_number(text, at)
    while byte_at(text, at) == _COLON:
        part, at = read_number(text, at + 1)
        seconds = 60 * seconds + part
    return seconds if seconds < MOST_NODES else math.nan, at


@inline
def _word(text: Array, at: int) -> tuple[int, int]:
    """Return the last seven letters of a word in lower case, as one number, and where it ends."""
    key = 0
    while is_letter(byte_at(text, at)):
        key, at = (key & (2**48 - 1)) << 8 | byte_at(text, at) | 32, at + 1
    return key, at


@inline
def _after_blanks(text: Array, at: int) -> int:
    while 0 < byte_at(text, at) <= _SPACE:
        at += 1
    return at
