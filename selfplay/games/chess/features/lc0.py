"""The 112 input planes of Lc0's classical networks, which it calls input format 1.

    13t to 13t + 5       the mover's pawns, knights, bishops, rooks, queens and king, t plies ago
    13t + 6 to 13t + 11  the opponent's
    13t + 12             ones if that board had occurred before
    104 to 107           ones if the mover may castle long, short, and the opponent long, short
    108                  ones if Black is to move
    109                  the plies since a capture or a move of a pawn
    110, 111             zeros, and ones

The board is seen as in `alphazero.py`. Plies before the first are zeros in a game from the usual
position. In any other they repeat the first board, with a pawn's double step taken back.
"""

from typing import Any

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.encoder import DeviceEncoder, MoveTable
from goleague.selfplay.core.jit import Array, Record, helper
from goleague.selfplay.core.kernel_encoder import KernelEncoder
from goleague.selfplay.games.chess.features.move_tables import table_for_shape
from goleague.selfplay.games.chess.features.planes import clear, fill, mark_castling, mark_pieces
from goleague.selfplay.games.chess.rules.bitboards import lowest
from goleague.selfplay.games.chess.rules.policy import seen_by
from goleague.selfplay.games.chess.rules.position import HISTORY, board_of, earlier_board

PLANES, PLANES_A_PLY = 112, 13
CASTLING, COLOUR, QUIET_PLIES, ONES = 104, 108, 109, 111


@helper
def _encode_position(
    position: Record, symmetry: Any, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    clear(planes)
    played, mover = position.move_count, position.to_play
    for age in range(min(played + 1, HISTORY) if position.has_usual_start else HISTORY):
        earlier, first = earlier_board(position, min(age, played)), PLANES_A_PLY * age
        mark_pieces(planes, first, earlier, mover)
        if earlier.occurrences > 1:
            fill(planes, first + 12, 1)
        if age > played and earlier.en_passant:
            pawns = first + 6 * (earlier.to_play == mover)
            passed = seen_by(mover, lowest(earlier.en_passant))
            target, origin = passed ^ 8, 2 * passed - (passed ^ 8)
            planes[target, pawns], planes[origin, pawns] = 0, 1
    board = board_of(position)
    mark_castling(planes, CASTLING, board)
    fill(planes, COLOUR, int(mover == BLACK))
    fill(planes, QUIET_PLIES, board.quiet_plies)
    fill(planes, ONES, 1)


class Lc0Encoder(KernelEncoder):
    """Encodes the last eight boards, the rights to castle, and the count of quiet plies."""

    name, size, planes, count_planes = "lc0", 8, PLANES, (QUIET_PLIES,)
    on_device = DeviceEncoder(_encode_position)

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        return table_for_shape(shape)
