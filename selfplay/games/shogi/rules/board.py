"""The pieces that an SFEN holds, what is attacked, and how a move changes them."""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.shogi.rules import notation
from goleague.selfplay.games.shogi.rules.geometry import (
    DIRECTION,
    DISTANCE,
    IN_ZONE,
    LINES,
    NEIGHBOURS,
    NO_DIRECTION,
    OFF_BOARD,
    OPPOSITE,
    REACH,
)
from goleague.selfplay.games.shogi.rules.notation import (
    BISHOP,
    EMPTY,
    HAND,
    HAND_KINDS,
    KING,
    PAWN,
    PROMOTED,
    ROOK,
    SQUARES,
)

NOWHERE = -1
_KIND_VALUES = np.array([1, 3, 4, 5, 8, 10, 6, 0, 7, 6, 6, 6, 10, 12], np.int8)

BOARD = record(  # The arrays of three are indexed by colour.
    key=np.uint64,  # A hash of the squares and the hands.
    to_play=np.int32,
    move_number=np.int32,  # As in an SFEN: from 1, and raised by every ply.
    checks_in_a_row=(np.int32, 3),  # How many of that side's last moves have given check.
    pawn_files=(np.uint16, 3),  # A bit for each column in which it has an unpromoted pawn.
    squares=(np.uint8, SQUARES + 1),  # The last is OFF_BOARD, and holds the WALL.
    hands=(np.uint8, (3, HAND_KINDS)),
    kings=(np.uint8, 3),  # A mating problem has one of them OFF_BOARD.
    checks=np.uint8,  # How many pieces attack the mover's king,
    checker=np.uint8,  # and where one of them stands.
    occurrences=np.uint8,  # How often the game has had this board. Only a position counts them.
)

join_move, split_move = inline(notation.join_move), inline(notation.split_move)
join_piece, colour_of = inline(notation.join_piece), inline(notation.colour_of)
kind_of = inline(notation.kind_of)


@inline
def opponent(colour: int) -> int:
    return BLACK + WHITE - colour


@inline
def first_piece(board: Record, square: int, direction: int, vacated: int = NOWHERE) -> int:
    """Return the nearest square in a direction that is not empty, which may be OFF_BOARD."""
    found: int = NEIGHBOURS[square, direction]
    while direction < LINES and (board.squares[found] == EMPTY or found == vacated):
        found = NEIGHBOURS[found, direction]
    return found


@inline
def reaches(piece: int, origin: int, target: int) -> bool:
    """Return whether the piece could go from one square to the other on an empty board."""
    return bool(0 < DISTANCE[origin, target] <= REACH[piece, DIRECTION[origin, target]])


@inline
def attacker(board: Record, square: int, direction: int, colour: int, vacated: int) -> int:
    """Return where a piece of this colour attacks the square from a direction, or NOWHERE."""
    origin = first_piece(board, square, direction, vacated)
    piece = board.squares[origin]
    is_near = REACH[piece, OPPOSITE[direction]] >= DISTANCE[square, origin]
    return origin if colour_of(piece) == colour and is_near else NOWHERE


@inline
def is_between(square: int, start: int, end: int) -> bool:
    """Return whether a square is on the way from `start` to `end`, or is `end` itself."""
    is_in_line = DIRECTION[start, square] == DIRECTION[start, end]
    return bool(is_in_line and DISTANCE[start, square] <= DISTANCE[start, end])


@helper
def is_attacked(board: Record, square: int, colour: int, vacated: int, filled: int) -> bool:
    """Return whether that side would attack the square, with one square empty and another not."""
    for direction in range(NO_DIRECTION):
        origin = attacker(board, square, direction, colour, vacated)
        if origin != NOWHERE and (filled == NOWHERE or not is_between(filled, square, origin)):
            return True
    return False


@helper
def pin_direction(board: Record, square: int) -> int:
    """Return the direction from its king in which a piece is pinned, or else NO_DIRECTION."""
    colour = colour_of(board.squares[square])
    king = board.kings[colour]
    direction: int = DIRECTION[king, square]
    if direction >= LINES or first_piece(board, king, direction) != square:
        return NO_DIRECTION
    is_pinned = attacker(board, king, direction, opponent(colour), square) != NOWHERE
    return direction if is_pinned else NO_DIRECTION


@helper
def find_checks(board: Record) -> None:
    """Set the board's `checks` and `checker`."""
    us, board.checks, board.checker = board.to_play, 0, OFF_BOARD
    for direction in range(NO_DIRECTION):
        origin = attacker(board, board.kings[us], direction, opponent(us), NOWHERE)
        if origin != NOWHERE:
            board.checks, board.checker = board.checks + 1, origin


@helper
def make_move(board: Record, move: int) -> None:
    """Play a legal move."""
    origin, target, promotes = split_move(int(np.int64(move)))
    us = board.to_play
    if origin >= HAND:
        piece = join_piece(us, origin - HAND)
        board.hands[us, origin - HAND] -= 1
        board.key -= mix(piece, HAND)
    else:
        piece = _lift(board, origin) + PROMOTED * promotes
    if board.squares[target] != EMPTY:
        add_to_hand(board, us, kind_of(_lift(board, target)) % PROMOTED)
    place(board, piece, target)
    board.to_play, board.move_number = opponent(us), board.move_number + 1
    find_checks(board)
    board.checks_in_a_row[us] = board.checks_in_a_row[us] + 1 if board.checks else 0


@inline
def place(board: Record, piece: int, square: int) -> None:
    board.squares[square] = piece
    board.key += mix(piece, square)
    if kind_of(piece) == PAWN:
        board.pawn_files[colour_of(piece)] |= 1 << square % 9
    elif kind_of(piece) == KING:
        board.kings[colour_of(piece)] = square


@inline
def add_to_hand(board: Record, colour: int, kind: int) -> None:
    board.hands[colour, kind] += 1
    board.key += mix(join_piece(colour, kind), HAND)


@inline
def _lift(board: Record, square: int) -> int:
    piece = int(np.int64(board.squares[square]))
    board.squares[square] = EMPTY
    board.key -= mix(piece, square)
    if kind_of(piece) == PAWN:
        board.pawn_files[colour_of(piece)] &= ~(1 << square % 9)
    return piece


@helper
def can_declare(board: Record) -> bool:
    """Return whether the side to move wins by the 27-point rule.

    Its king must be in the far three ranks with ten other pieces, and not in check. Those and its
    hand must be worth 28 points for sente or 27 for gote: 5 for a rook or a bishop, and 1 for
    any other.
    """
    us = board.to_play
    if board.checks or not IN_ZONE[us, board.kings[us]]:
        return False
    entered = points = 0
    for square in range(SQUARES):
        piece = board.squares[square]
        if IN_ZONE[us, square] and colour_of(piece) == us and kind_of(piece) != KING:
            entered, points = entered + 1, points + _points(kind_of(piece) % PROMOTED)
    for kind in range(HAND_KINDS):
        points += board.hands[us, kind] * _points(kind)
    return entered >= 10 and points >= (28 if us == BLACK else 27)


@inline
def _points(kind: int) -> int:
    return 5 if BISHOP <= kind <= ROOK else 1


@helper
def material_lead(board: Record) -> int:
    """Return how many pawns' worth of pieces the side to move is ahead, hands included."""
    us, lead = board.to_play, 0
    for square in range(SQUARES):
        piece = board.squares[square]
        sign = int(colour_of(piece) == us) - int(colour_of(piece) == opponent(us))
        lead += sign * _KIND_VALUES[kind_of(piece)]
    for kind in range(HAND_KINDS):
        more = np.int64(board.hands[us, kind]) - np.int64(board.hands[opponent(us), kind])
        lead += more * _KIND_VALUES[kind]
    return lead
