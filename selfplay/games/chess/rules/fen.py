"""Boards as FEN. Castling may be written KQkq, as in X-FEN, or by the rooks' files."""

import re
from itertools import combinations

from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES, WHITE
from goleague.selfplay.core.jit import Record, blank, kernel
from goleague.selfplay.games.chess.rules.bitboards import BACK_RANKS
from goleague.selfplay.games.chess.rules.board import BOARD, checkers, opponent
from goleague.selfplay.games.chess.rules.notation import (
    FILES,
    KING,
    PAWN,
    PIECE_LETTERS,
    ROOK,
    SQUARE_NAMES,
)

_FIRST_SQUARE = {WHITE: 0, BLACK: 56}
_USUAL_PIECES = (8, 2, 2, 2, 1)
_LARGEST_COUNTER = 99_999


def parse_fen(text: str) -> Record:
    """Return the BOARD of a FEN, whose two counters may be left out.

    Raises ValueError, with the reason, unless it is a position that can be played from.
    """
    fields = text.split()
    if not 4 <= len(fields) <= 6:
        raise ValueError(f"a FEN has 4 to 6 fields, and this has {len(fields)}")
    placement, side, castling, en_passant, *counters = fields
    if side not in ("w", "b"):
        raise ValueError(f"the side to move is {side[:20]!r}, and must be w or b")
    if not all(re.fullmatch("[0-9]{1,5}", counter) for counter in counters):
        raise ValueError(f"its last two fields must be numbers up to {_LARGEST_COUNTER:,}")
    quiet_plies, move_number = [*map(int, counters), 0, 0][:2]
    board = blank(BOARD)
    board["to_play"] = WHITE if side == "w" else BLACK
    board["quiet_plies"], board["move_number"] = quiet_plies, max(move_number, 1)
    _place(board, placement)
    _require_possible(board)
    rights = "" if castling == "-" else castling
    board["castling"] = _castling_rooks(board, rights)
    board["en_passant"] = 0 if en_passant == "-" else 1 << _passed_square(board, en_passant)
    return board


def format_fen(board: Record) -> str:
    """Return the X-FEN, which is the usual FEN for any position of ordinary chess."""
    letters = piece_letters(board)
    ranks = "/".join(letters[first : first + 8] for first in range(56, -8, -8))
    placement = re.sub(r"\.+", lambda run: str(len(run[0])), ranks)
    passed = "".join(SQUARE_NAMES[square] for square in squares_in(board["en_passant"]))
    rights = _castling_letters(board, WHITE).upper() + _castling_letters(board, BLACK)
    side = "w" if board["to_play"] == WHITE else "b"
    counters = f"{board['quiet_plies']} {board['move_number']}"
    return f"{placement} {side} {rights or '-'} {passed or '-'} {counters}"


def piece_letters(board: Record) -> str:
    """Return a letter for each square from a1 to h8: upper case for White, and a dot for none."""
    letters, white = ["."] * 64, int(board["sides"][WHITE])
    for letter, pieces in zip(PIECE_LETTERS, board["pieces"], strict=True):
        for square in squares_in(pieces):
            letters[square] = letter.upper() if white >> square & 1 else letter
    return "".join(letters)


def squares_in(bits: int) -> list[int]:
    return [square for square, digit in enumerate(f"{int(bits):b}"[::-1]) if digit == "1"]


def is_chess960(board: Record) -> bool:
    """Return whether a right to castle is one that ordinary chess does not have."""
    return any(
        rook % 8 not in (0, 7) or _king(board, colour) % 8 != 4
        for colour in (WHITE, BLACK)
        for rook in squares_in(board["castling"] & board["sides"][colour])
    )


def chess960_fen(number: int) -> str:
    """Return the starting position with Scharnagl's number, from 0 to 959. The usual one is 518."""
    number, light = divmod(number, 4)
    number, dark = divmod(number, 4)
    knights, queen = divmod(number, 6)
    rank = list("rkr")
    for place in list(combinations(range(5), 2))[knights]:
        rank.insert(place, "n")
    rank.insert(queen, "q")
    for place in sorted((2 * light + 1, 2 * dark)):
        rank.insert(place, "b")
    pieces = "".join(rank)
    return f"{pieces}/pppppppp/8/8/8/8/PPPPPPPP/{pieces.upper()} w KQkq - 0 1"


def _place(board: Record, placement: str) -> None:
    if wrong := re.search("[^1-8/pnbrqkPNBRQK]", placement):
        raise ValueError(f"{wrong[0]!r} is not a piece of chess")
    ranks = re.sub("[1-8]", lambda digit: "." * int(digit[0]), placement).split("/")
    if len(ranks) != 8 or any(len(rank) != 8 for rank in ranks):
        raise ValueError("its board does not have 8 ranks of 8 squares")
    pieces, sides = [0] * 6, [0] * 3
    for square, letter in enumerate("".join(reversed(ranks))):
        if letter != ".":
            pieces[PIECE_LETTERS.index(letter.lower())] |= 1 << square
            sides[WHITE if letter.isupper() else BLACK] |= 1 << square
    sides[0] = sides[WHITE] | sides[BLACK]
    board["pieces"], board["sides"] = pieces, sides


def _require_possible(board: Record) -> None:
    """Kernels check no bounds, and rely on one king a side and on at most MAX_LEGAL moves."""
    for colour, name in COLOUR_NAMES.items():
        counts = [int(pieces & board["sides"][colour]).bit_count() for pieces in board["pieces"]]
        if counts[KING] != 1:
            raise ValueError(f"{name} has {counts[KING]} kings")
        promoted = sum(max(0, n - usual) for n, usual in zip(counts, _USUAL_PIECES, strict=False))
        if counts[PAWN] + promoted > 8:
            raise ValueError(f"{name} has more pieces than a game can give")
    if board["pieces"][PAWN] & BACK_RANKS:
        raise ValueError("a pawn is on the first or the last rank")
    if _can_take_king(board):
        raise ValueError("the side that has just moved is in check")


@kernel
def _can_take_king(board: Record) -> bool:
    return bool(checkers(board, opponent(board.to_play)))


def _king(board: Record, colour: int) -> int:
    return int(board["pieces"][KING] & board["sides"][colour]).bit_length() - 1


def _home_rooks(board: Record, colour: int) -> list[int]:
    rooks = squares_in(board["pieces"][ROOK] & board["sides"][colour])
    return [rook for rook in rooks if rook & 56 == _FIRST_SQUARE[colour]]


def _castling_rooks(board: Record, rights: str) -> int:
    found: dict[tuple[int, bool], int] = {}
    for letter in rights:
        colour, side = WHITE if letter.isupper() else BLACK, letter.lower()
        king, rooks = _king(board, colour), _home_rooks(board, colour)
        if side == "k":
            rooks = [rook for rook in rooks if rook > king][-1:]
        elif side == "q":
            rooks = [rook for rook in rooks if rook < king][:1]
        else:
            rooks = [rook for rook in rooks if FILES[rook % 8] == side]
        if not rooks or king & 56 != _FIRST_SQUARE[colour]:
            raise ValueError(f"the right to castle {letter!r} has no king and rook in place")
        if found.setdefault((colour, rooks[0] > king), rooks[0]) != rooks[0]:
            raise ValueError(f"{COLOUR_NAMES[colour]} may castle with two rooks on one side")
    return sum(1 << rook for rook in found.values())


def _castling_letters(board: Record, colour: int) -> str:
    king, rooks, letters = _king(board, colour), _home_rooks(board, colour), ""
    for rook in reversed(squares_in(board["castling"] & board["sides"][colour])):
        outermost, letter = (rooks[-1], "k") if rook > king else (rooks[0], "q")
        letters += letter if rook == outermost else FILES[rook % 8]
    return letters


def _passed_square(board: Record, name: str) -> int:
    mover = int(board["to_play"])
    if re.fullmatch("[a-h]6" if mover == WHITE else "[a-h]3", name):
        square, step = SQUARE_NAMES.index(name), -8 if mover == WHITE else 8
        letters, pawn = piece_letters(board), "p" if mover == WHITE else "P"
        if letters[square - step] + letters[square] + letters[square + step] == ".." + pawn:
            return square
    raise ValueError(f"no pawn has just passed the en passant square {name[:20]!r}")
