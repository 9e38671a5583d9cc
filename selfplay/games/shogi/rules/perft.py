"""Count the lines of play from a board, which is how move generators are tested and timed."""

import numpy as np

from goleague.selfplay.core.jit import Array, kernel
from goleague.selfplay.games.shogi.rules.board import BOARD, make_move
from goleague.selfplay.games.shogi.rules.moves import write_legal_moves
from goleague.selfplay.games.shogi.rules.notation import MAX_LEGAL
from goleague.selfplay.games.shogi.rules.sfen import parse_sfen


def perft(sfen: str, depth: int) -> int:
    """Return the number of lines of this many plies. The last ply is counted and not played."""
    boards = np.zeros(depth, BOARD)
    boards[0] = parse_sfen(sfen)
    return _count_lines(boards, np.zeros((depth, MAX_LEGAL), np.uint16), np.zeros(depth, np.int64))


@kernel
def _count_lines(boards: Array, moves: Array, untried: Array) -> int:
    """Each array has a row for each ply of the line that is being followed."""
    last, total, ply = len(boards) - 1, 0, 0
    if last == 0:
        return write_legal_moves(boards[0], None)
    untried[0] = write_legal_moves(boards[0], moves[0])
    while ply >= 0:
        if untried[ply] == 0:
            ply -= 1
            continue
        untried[ply] -= 1
        boards[ply + 1] = boards[ply]
        make_move(boards[ply + 1], moves[ply, untried[ply]])
        if ply + 1 == last:
            total += write_legal_moves(boards[last], None)
        else:
            ply += 1
            untried[ply] = write_legal_moves(boards[ply], moves[ply])
    return total
