"""Find the words, comments and variations in the bytes of PGN's movetext."""

from goleague.selfplay.core.jit import Array, helper, inline
from goleague.selfplay.core.record_scanning import byte_at, is_digit, is_letter

WORD, COMMENT, TAG, END, OPEN_COMMENT, OPEN_VARIATION = range(6)
"""The kinds of token. The last two are never closed, and reach to the next game or to the end."""

_SPACE, _LINE_FEED, _RETURN, _QUOTE, _STAR, _DOLLAR, _PERCENT, _SEMICOLON = b' \n\r"*$%;'
_BRACE, _END_BRACE, _ROUND, _END_ROUND, _SQUARE, _END_SQUARE = b"{}()[]"
_ZERO, _DASH, _DOT, _AT, _E, _P, _N = b"0-.@epN"
_WORD_ENDS, _BLANKS, _SIGNS = tuple(b"{}()[];$*,"), tuple(b".,)}]"), tuple(b"+#")
_IN_RESULTS = tuple(b"-/:\xe2\x96")  # The last two begin a dash, in UTF-8 and in Windows-1252.
_ELLIPSIS, _BYTE_ORDER_MARK, _HARD_SPACE, _HALF = 0xE280A6, 0xEFBBBF, 0xC2A0, 0xBD


@helper
def next_token(text: Array, at: int) -> tuple[int, int, int]:
    """Return the kind, the beginning and the end of the main line's next token.

    A WORD is a move, a result or something unreadable. Numbers and annotations are passed over.
    """
    while at < len(text):
        byte, end = byte_at(text, at), _after_filler(text, at)
        if end > at:
            at = end
        elif byte == _BRACE:
            end, is_closed = _after_comment(text, at)
            return COMMENT if is_closed else OPEN_COMMENT, at, end
        elif byte == _ROUND:
            end, is_closed = _after_variation(text, at)
            if not is_closed:
                return OPEN_VARIATION, at, end
            at = end
        elif byte == _SQUARE:
            return TAG, at, at
        else:
            end = _after_word(text, at)
            if not _is_annotation(text, at, end):
                return WORD, at, end
            at = end
    return END, len(text), len(text)


@inline
def _after_filler(text: Array, at: int) -> int:
    """Pass over one blank, move number, glyph such as $14, or comment to the end of its line."""
    byte = byte_at(text, at)
    if is_letter(byte):
        return at
    if byte in _BLANKS:
        return at + 1
    if byte == _SEMICOLON or (byte == _PERCENT and _begins_line(text, at)):
        return _end_of_line(text, at, _LINE_FEED)
    if byte == _SQUARE:
        following = _after_spaces(text, at + 1)
        is_tag = following == len(text) or is_letter(byte_at(text, following))
        return at if is_tag else _end_of_line(text, at, _END_SQUARE)  # As in [%clk 0:05:00].
    if byte == _DOLLAR or (is_digit(byte) and byte != _ZERO):
        end = at + 1
        while is_digit(byte_at(text, end)):
            end += 1
        is_result = byte_at(text, end) in _IN_RESULTS and not _blank_length(text, end)
        return at if is_result and byte != _DOLLAR else end
    return at + _blank_length(text, at)


@inline
def _blank_length(text: Array, at: int) -> int:
    byte = byte_at(text, at)
    if byte < 128:
        return 1 if byte <= _SPACE else 0
    three = byte << 16 | byte_at(text, at + 1) << 8 | byte_at(text, at + 2)
    if three in (_ELLIPSIS, _BYTE_ORDER_MARK):
        return 3
    return 2 if three >> 8 == _HARD_SPACE else 1 if byte == _HARD_SPACE & 255 else 0


@inline
def _after_word(text: Array, begin: int) -> int:
    at = begin + 1
    while byte_at(text, begin) != _STAR and not _blank_length(text, at):
        byte = byte_at(text, at)
        if byte == _ROUND and byte_at(text, at + 2) == _END_ROUND:  # A promotion, as in e8(Q).
            at += 2
        elif byte in _WORD_ENDS or (is_digit(byte) and byte_at(text, at - 1) in _SIGNS):
            break
        at += 1
    return at


@inline
def _is_annotation(text: Array, begin: int, end: int) -> bool:
    """Tell whether a word is `e.p.`, the N of a novelty, or only signs, such as `+-` or `±`."""
    first, second = byte_at(text, begin), byte_at(text, begin + 1)
    if first == _STAR or (first == _DASH and second == _DASH):  # A result, and a null move.
        return False
    if (first == _E and second in (_DOT, _P)) or (first == _N and end == begin + 1):
        return True
    for at in range(begin, end):
        byte = byte_at(text, at)
        if is_letter(byte) or is_digit(byte) or byte in (_HALF, _AT):
            return False
    return True


@helper
def _after_comment(text: Array, begin: int) -> tuple[int, bool]:
    """A comment may quote tags. If another begins after them, this one was never closed."""
    next_game = len(text)
    for at in range(begin + 1, len(text)):
        if text[at] == _END_BRACE:
            return at + 1, True
        if text[at] == _BRACE and next_game < at:
            break
        if text[at] == _SQUARE and next_game > at and _is_line_of_tag(text, at):
            next_game = at
    return next_game, False


@helper
def _after_variation(text: Array, at: int) -> tuple[int, bool]:
    depth = 0
    while at < len(text) and not _is_line_of_tag(text, at):
        byte = byte_at(text, at)
        if byte == _BRACE:
            at = _after_comment(text, at)[0]
        elif byte == _SEMICOLON or (byte == _PERCENT and _begins_line(text, at)):
            at = _end_of_line(text, at, _LINE_FEED)
        else:
            at, depth = at + 1, depth + (byte == _ROUND) - (byte == _END_ROUND)
        if depth == 0:
            return at, True
    return at, False


@helper
def _is_line_of_tag(text: Array, at: int) -> bool:
    if text[at] != _SQUARE or not _begins_line(text, at):
        return False
    end = at + 1
    while is_letter(byte_at(text, end)):
        end += 1
    return end > at + 1 and byte_at(text, _after_spaces(text, end)) == _QUOTE


@inline
def _begins_line(text: Array, at: int) -> bool:
    return bool(at == 0 or text[at - 1] == _LINE_FEED or text[at - 1] == _RETURN)


@helper
def _end_of_line(text: Array, at: int, closer: int) -> int:
    """Return where the line ends, or where `closer` is if that comes first."""
    while at < len(text) and text[at] != _LINE_FEED and text[at] != _RETURN and text[at] != closer:
        at += 1
    return at


@inline
def _after_spaces(text: Array, at: int) -> int:
    while byte_at(text, at) == _SPACE:
        at += 1
    return at
