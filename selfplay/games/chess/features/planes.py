"""What AlphaZero's planes and Lc0's have in common. `planes` is [64, planes] for one position."""

from goleague.selfplay.core.jit import Array, Record, helper, inline
from goleague.selfplay.games.chess.rules.bitboards import Bits, bit, lowest, without_lowest
from goleague.selfplay.games.chess.rules.board import king_square, opponent
from goleague.selfplay.games.chess.rules.policy import seen_by


@inline
def clear(planes: Array) -> None:
    for square in range(64):
        for plane in range(planes.shape[1]):
            planes[square, plane] = 0


@inline
def fill(planes: Array, plane: int, value: float) -> None:
    for square in range(64):
        planes[square, plane] = value


@inline
def mark(planes: Array, plane: int, squares: Bits, mover: int) -> None:
    while squares:
        planes[seen_by(mover, lowest(squares)), plane] = 1
        squares = without_lowest(squares)


@helper
def mark_pieces(planes: Array, first: int, board: Record, mover: int) -> None:
    """Mark twelve planes: the mover's pieces from pawn to king, and then the opponent's."""
    for piece in range(6):
        pieces = board.pieces[piece]
        mark(planes, first + piece, pieces & board.sides[mover], mover)
        mark(planes, first + 6 + piece, pieces & board.sides[opponent(mover)], mover)


@helper
def mark_castling(planes: Array, first: int, board: Record) -> None:
    """Mark four planes: the mover's rights to castle long and short, and then the opponent's."""
    for side in range(2):
        colour = opponent(board.to_play) if side else board.to_play
        rooks, king = board.castling & board.sides[colour], bit(king_square(board, colour))
        while rooks:
            is_short = bit(lowest(rooks)) > king
            fill(planes, first + 2 * side + int(is_short), 1)
            rooks = without_lowest(rooks)
