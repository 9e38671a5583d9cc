"""The stones after each move of one game, for showing it. Nothing here waits for a compiler."""

import numpy as np
from sgfmill.boards import Board

from goleague.analysis.records import Array, GameRecord
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.coords import to_sgfmill
from goleague.selfplay.go.rules import BLACK, EMPTY, WHITE

_COLOURS = {None: EMPTY, "b": BLACK, "w": WHITE}


def boards_of(record: GameRecord) -> Array:
    """[moves + 1, size²]."""
    size, board = record.size, Board(record.size)
    boards = np.zeros((len(record.moves) + 1, size * size), np.uint8)
    if record.setup is not None:
        black, white = (np.flatnonzero(record.setup == c).tolist() for c in (BLACK, WHITE))
        board.apply_setup(*([to_sgfmill(m, size) for m in side] for side in (black, white)), [])
    boards[0] = _stones(board)
    for turn, move in enumerate(record.moves.tolist()):
        if point := to_sgfmill(move, size):
            if board.get(*point):
                raise LeagueError(f"Move {turn + 1} is on an occupied point. Give another.")
            board.play(*point, ".bw"[record.colours[turn]])
        boards[turn + 1] = _stones(board)
    return boards


def _stones(board: Board) -> list[int]:
    return [_COLOURS[point] for row in reversed(board.board) for point in row]
