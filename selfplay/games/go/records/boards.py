"""The stones after each move of one record. This needs no compiled code, so it starts at once."""

from collections.abc import Iterable

import numpy as np
from sgfmill.boards import Board

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.games.go.rules.coords import to_sgfmill
from goleague.selfplay.games.go.rules.ruleset import EMPTY

_COLOURS = {None: EMPTY, "b": BLACK, "w": WHITE}


class OccupiedPoint(LeagueError):
    """A record plays the move with that number on a stone."""

    def __init__(self, move: int) -> None:
        super().__init__(f"Move {move} is on an occupied point. Give another.")
        self.move = move


def boards_of(record: GameRecord) -> Array:
    """Return [moves + 1, size²]: the board before each move, with its edits, and at the end."""
    size, board, edits = record.size, Board(record.size), record.edits_by_move()
    boards = np.zeros((len(record.moves) + 1, size * size), np.uint8)
    if record.setup is not None:
        _set_up(board, enumerate(record.setup.tolist()))
    boards[0] = _stones(board)
    for turn, move in enumerate(record.moves.tolist()):
        if point := to_sgfmill(move, size):
            if board.get(*point):
                raise OccupiedPoint(turn + 1)
            board.play(*point, ".bw"[record.colours[turn]])
        if turn + 1 in edits:
            _set_up(board, ((edit.point, edit.stone) for edit in edits[turn + 1]))
        boards[turn + 1] = _stones(board)
    return boards


def _set_up(board: Board, stones: Iterable[tuple[int, int]]) -> None:
    points: dict[int, list[object]] = {BLACK: [], WHITE: [], EMPTY: []}
    for point, stone in stones:
        points[stone].append(to_sgfmill(point, board.side))
    board.apply_setup(*points.values())


def _stones(board: Board) -> list[int]:
    return [_COLOURS[point] for row in reversed(board.board) for point in row]
