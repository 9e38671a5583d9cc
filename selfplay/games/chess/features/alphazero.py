"""The 119 input planes of AlphaZero (Silver et al., 2018).

    14t to 14t + 5       the mover's pawns, knights, bishops, rooks, queens and king, t plies ago
    14t + 6 to 14t + 11  the opponent's
    14t + 12, 14t + 13   ones if that board had occurred once before, and twice before
    112                  ones if Black is to move
    113                  the plies before this one, by the number of the move, divided by 512
    114 to 117           ones if the mover may castle long, short, and the opponent long, short
    118                  the plies since a capture or a move of a pawn, divided by 100

t runs from 0 to 7, and the planes of plies before the first are zeros. Row 0 is the mover's back
rank and column 0 is file a, so for Black the ranks are mirrored and the files are not. The paper
leaves open that mirroring, the order within each group, and the two divisors.
"""

from typing import Any

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.encoder import DeviceEncoder, MoveTable
from goleague.selfplay.core.jit import Array, Record, helper
from goleague.selfplay.core.kernel_encoder import KernelEncoder
from goleague.selfplay.games.chess.features.move_tables import table_for_shape
from goleague.selfplay.games.chess.features.planes import clear, fill, mark_castling, mark_pieces
from goleague.selfplay.games.chess.rules.notation import MAX_MOVES
from goleague.selfplay.games.chess.rules.position import HISTORY, board_of, earlier_board

PLANES, PLANES_A_PLY = 119, 14
COLOUR, MOVE_COUNT, CASTLING, QUIET_PLIES = 112, 113, 114, 118


@helper
def _encode_position(
    position: Record, symmetry: Any, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    clear(planes)
    for age in range(min(position.move_count + 1, HISTORY)):
        earlier, first = earlier_board(position, age), PLANES_A_PLY * age
        mark_pieces(planes, first, earlier, position.to_play)
        for repetition in range(min(earlier.occurrences - 1, 2)):
            fill(planes, first + 12 + repetition, 1)
    board = board_of(position)
    is_black = int(board.to_play == BLACK)
    fill(planes, COLOUR, is_black)
    fill(planes, MOVE_COUNT, (2 * (board.move_number - 1) + is_black) / MAX_MOVES)
    mark_castling(planes, CASTLING, board)
    fill(planes, QUIET_PLIES, board.quiet_plies / 100)


class AlphaZeroEncoder(KernelEncoder):
    """Encodes the last eight boards, the rights to castle, and two counts."""

    name, size, planes, count_planes = "alphazero", 8, PLANES, (MOVE_COUNT, QUIET_PLIES)
    on_device = DeviceEncoder(_encode_position)

    def move_table(self, shape: tuple[int, ...]) -> MoveTable | None:
        return table_for_shape(shape)
