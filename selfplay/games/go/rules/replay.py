"""Replay recorded games, which may have been played under any rules.

A retaken ko, a suicide or two moves of one colour are played as they stand. Only a stone on an
occupied point stops a game.
"""

import numpy as np

from goleague.selfplay.core.jit import Array, Record, blank, helper, kernel, record
from goleague.selfplay.core.packed_games import PackedGames
from goleague.selfplay.games.go.rules import position as positions
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    POINTS,
    Point,
    clear,
    place,
    point_of,
)
from goleague.selfplay.games.go.rules.ruleset import EMPTY, Rules
from goleague.selfplay.games.go.rules.state import GoState

NEVER = 2**15 - 1
_LONGEST_HISTORY = positions.MAX_MOVES - 200  # A search needs room for moves of its own.

EVENT = record(
    captures=np.int16,  # The move took this many stones. It is negative for a suicide.
    ko=np.int16,  # This ko has now been taken so often in a row. Other moves have 0.
    taken_at=np.int16,  # This is the index of the move that captured the stone, or NEVER.
)


def replay(games: PackedGames) -> tuple[Array, Array]:
    """Return an EVENT for each move, and a fault for each game.

    A fault is the number of the first move on an occupied point, counted from 1, or else 0.
    """
    events, faults = np.zeros(len(games.moves), EVENT), np.zeros(len(games.setup_of), np.int64)
    events["taken_at"] = NEVER
    _replay(blank(BOARD), games, np.empty(POINTS, np.int64), events, faults)
    return events, faults


def positions_of(rules: Rules, moves: Array, colours: Array, setup: Array | None) -> Array:
    """Return the POSITION before each move, and the last. Raises ValueError for a move on a stone.

    A move out of turn clears the history that networks are shown. No position counts as ended.
    """
    stones = np.zeros(0, np.uint8) if setup is None else np.array(setup, np.uint8)
    history = np.empty(len(moves) + 1, positions.POSITION)
    position = GoState(rules).position
    position["move_cap"] = positions.MAX_MOVES
    fault = _list_positions(
        position, np.array(moves, np.int64), np.array(colours, np.int64), stones, history
    )
    if fault:
        raise ValueError(f"move {fault} is on an occupied point")
    return history


@kernel
def _replay(
    board: Record, games: PackedGames, placed_by: Array, events: Array, faults: Array
) -> None:
    for game, setup in enumerate(games.setup_of):
        clear(board, games.size)
        for slot in range(POINTS):
            placed_by[slot] = -1
        if setup >= 0:
            _set_up(board, games.setups[setup])
        start = games.starts[game]
        for at in range(start, games.starts[game + 1]):
            if games.moves[at] == games.size**2:
                continue
            point = point_of(board, int(games.moves[at]))
            if board.stones[point] != EMPTY:
                faults[game] = at - start + 1
                break
            placed_by[point] = at
            _play(board, point, int(games.colours[at]), placed_by, events, start)


@helper
def _play(
    board: Record, point: Point, colour: int, placed_by: Array, events: Array, start: int
) -> None:
    at, empties = placed_by[point], board.empty_count - 1
    place(board, point, int(colour))
    event = events[at]
    event.captures = (board.empty_count - empties) * (-1 if board.stones[point] == EMPTY else 1)
    event.ko = board.ko != NO_POINT
    for slot in range(empties, board.empty_count):  # Captured points are added at the end.
        index = placed_by[board.empties[slot]]
        if index >= 0:
            victim = events[index]
            victim.taken_at = at - start
            event.ko += event.ko * victim.ko


@kernel
def _list_positions(
    position: Record, moves: Array, colours: Array, setup: Array, history: Array
) -> int:
    board = position.board
    _set_up(board, setup)
    board.ko = NO_POINT
    positions.forget_history(position)
    for index, move in enumerate(moves):
        if colours[index] != position.to_play or position.move_count >= _LONGEST_HISTORY:
            position.to_play, board.ko = colours[index], NO_POINT
            positions.forget_history(position)
        positions.copy_position(history[index], position)
        if move != positions.pass_move(position) and board.stones[point_of(board, move)] != EMPTY:
            return index + 1
        positions.play(position, move)
        position.ended_at = 0
    positions.copy_position(history[len(moves)], position)
    return 0


@helper
def _set_up(board: Record, stones: Array) -> None:
    for move, colour in enumerate(stones):
        if colour != EMPTY:
            place(board, point_of(board, move), int(colour))
