"""A game in progress: its last boards, its repetitions, and whether it has ended."""

import numpy as np

from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.chess.rules.board import BOARD, checkers, lacks_material, make_move
from goleague.selfplay.games.chess.rules.moves import has_legal_move, legal_en_passant
from goleague.selfplay.games.chess.rules.notation import (
    CHECKMATE,
    FIFTY_MOVES,
    MAX_MOVES,
    MOVE_CAP,
    NO_MATERIAL,
    REPETITION,
    STALEMATE,
    UNFINISHED,
)

HISTORY = 8
"""The number of boards that a position keeps, its own included."""
KEYS = 128
"""The number of hashes that it keeps, a multiple of HISTORY. They cover 100 quiet plies."""

POSITION = record(
    to_play=np.int64,
    move_count=np.int64,
    path=np.uint64,
    ending=np.int32,  # An index into ENDINGS.
    has_usual_start=np.bool_,
    boards=(BOARD, HISTORY),  # These two are rings, in which a ply's place is its remainder.
    keys=(np.uint64, KEYS),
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
def board_key(board: Record) -> np.uint64:
    """Return a hash that boards share if the rule on repetition calls them the same."""
    key = mix(board.castling | legal_en_passant(board), board.to_play)
    for piece in range(6):
        key = mix(key, board.pieces[piece])
    return mix(key, board.sides[board.to_play])


@helper
def begin(position: Record) -> None:
    """Complete a position of zeros whose first board has been filled in."""
    board = position.boards[0]
    _update_ending(position)
    start = mix(position.keys[0], board.en_passant)
    position.path = mix(mix(start, board.quiet_plies), board.move_number)


@helper
def play(position: Record, move: int) -> None:
    """Play a legal move. A record may go on after a draw, and beyond the moves that are kept."""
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
    target.ending, target.has_usual_start = source.ending, source.has_usual_start
    for index in range(HISTORY):
        target.boards[index] = source.boards[index]
    for earlier in range(ply - _reversible_plies(source), ply + 1):
        target.keys[earlier % KEYS] = source.keys[earlier % KEYS]
    for index in range(np.uint64(min(ply, MAX_MOVES))):
        target.moves[index] = source.moves[index]


@inline
def _reversible_plies(position: Record) -> int:
    return int(min(board_of(position).quiet_plies, position.move_count, KEYS - 1))


@helper
def _update_ending(position: Record) -> None:
    """Count the occurrences of the latest board, and see whether it ends the game."""
    board, ply = board_of(position), position.move_count
    position.keys[ply % KEYS] = key = board_key(board)
    board.occurrences = 1
    for plies in range(4, _reversible_plies(position) + 1, 2):
        board.occurrences += position.keys[(ply - plies) % KEYS] == key
    position.to_play, position.ending = board.to_play, _ending(board, ply)


@inline
def _ending(board: Record, ply: int) -> int:
    if not has_legal_move(board):
        return CHECKMATE if checkers(board, board.to_play) else STALEMATE
    if lacks_material(board):
        return NO_MATERIAL
    if board.occurrences >= 3:
        return REPETITION
    if board.quiet_plies >= 100:
        return FIFTY_MOVES
    return MOVE_CAP if ply >= MAX_MOVES else UNFINISHED
