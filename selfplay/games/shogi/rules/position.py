"""A game in progress: its last boards, its repetitions, and whether it has ended."""

import numpy as np

from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.shogi.rules.board import BOARD, can_declare, make_move, opponent
from goleague.selfplay.games.shogi.rules.moves import has_legal_move
from goleague.selfplay.games.shogi.rules.notation import (
    CHECKMATE,
    DECLARATION,
    MAX_MOVES,
    MOVE_CAP,
    NO_MOVE,
    PERPETUAL_CHECK,
    REPETITION,
    UNFINISHED,
)

HISTORY = 8
"""The number of boards that a position keeps, its own included."""

POSITION = record(
    to_play=np.int64,
    move_count=np.int64,
    path=np.uint64,
    ending=np.int32,  # An index into ENDINGS.
    value=np.int32,  # The result for the side to move, once the game has ended.
    start=BOARD,  # A user's encoding may replay the game from it.
    boards=(BOARD, HISTORY),  # These two are rings, in which a ply's place is its remainder.
    keys=(np.uint64, MAX_MOVES),  # No move is irreversible, so any board may come again.
    moves=(np.uint16, MAX_MOVES),
)


@inline
def board_of(position: Record) -> Record:
    return position.boards[position.move_count % HISTORY]


@inline
def earlier_board(position: Record, plies: int) -> Record:
    """Return the board of so many plies ago. They must be under HISTORY, and within the game."""
    return position.boards[(position.move_count - plies) % HISTORY]


@helper
def begin(position: Record) -> None:
    """Complete a position of zeros whose first board has been filled in."""
    position.start = board = position.boards[0]
    position.path = mix(mix(board.key, board.to_play), board.move_number)
    _update_ending(position)


@helper
def play(position: Record, move: int) -> None:
    """Play a legal move. A record may go on after its end, and beyond the moves that are kept."""
    ply = position.move_count
    if ply < MAX_MOVES:
        position.moves[ply] = move
    position.boards[(ply + 1) % HISTORY] = position.boards[ply % HISTORY]
    position.move_count, position.path = ply + 1, mix(position.path, move)
    make_move(board_of(position), move)
    _update_ending(position)


@helper
def copy_position(target: Record, source: Record) -> None:
    ply = source.move_count
    target.to_play, target.move_count, target.path = source.to_play, ply, source.path
    target.ending, target.value, target.start = source.ending, source.value, source.start
    for index in range(HISTORY):
        target.boards[index] = source.boards[index]
    for index in range(np.uint64(min(ply + 1, MAX_MOVES))):
        target.keys[index] = source.keys[index]
    for index in range(np.uint64(min(ply, MAX_MOVES))):
        target.moves[index] = source.moves[index]


@helper
def _update_ending(position: Record) -> None:
    """Count the occurrences of the latest board, and see whether it ends the game."""
    board, ply = board_of(position), position.move_count
    key, occurrences = mix(board.key, board.to_play), 1
    for index in range(np.uint64(min(ply, MAX_MOVES))):
        occurrences += position.keys[index] == key
    position.keys[ply % MAX_MOVES], board.occurrences = key, min(occurrences, 4)
    position.to_play = board.to_play
    position.ending, position.value = _ending(position, board)


@inline
def _ending(position: Record, board: Record) -> tuple[int, int]:
    if not has_legal_move(board):
        return CHECKMATE if board.checks else NO_MOVE, -1
    if board.occurrences == 4:
        return _repetition(position, board)
    if can_declare(board):
        return DECLARATION, 1
    return MOVE_CAP if position.move_count >= MAX_MOVES else UNFINISHED, 0


@helper
def _repetition(position: Record, board: Record) -> tuple[int, int]:
    """A side loses if it has given check with every move since the first of the four boards."""
    ply, turns = position.move_count, 0
    for plies in range(2, min(ply, MAX_MOVES - 1) + 1, 2):
        if position.keys[(ply - plies) % MAX_MOVES] == position.keys[ply % MAX_MOVES]:
            turns = plies // 2
    if board.checks_in_a_row[board.to_play] >= turns:
        return PERPETUAL_CHECK, -1
    if board.checks_in_a_row[opponent(board.to_play)] >= turns:
        return PERPETUAL_CHECK, 1
    return REPETITION, 0
