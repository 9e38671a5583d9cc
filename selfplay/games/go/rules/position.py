"""A board with its history: whose turn it is, what is legal, and when the game is over."""

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.jit import Record, helper, inline, record
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    POINTS,
    Point,
    clear,
    copy_board,
    copy_prefix,
    count_neighbours,
    hash_after,
    is_suicide,
    opponent,
    place,
    point_of,
)
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_SIZE, POSITIONAL, SIMPLE

MAX_MOVES = 3 * MAX_SIZE**2
RECENT = 8  # This many boards are kept whole, for the networks' history planes.
_FILTER_BYTES = 1024

POSITION = record(
    board=BOARD,
    komi=np.float32,
    ko_rule=np.uint8,
    suicide=np.bool_,
    move_cap=np.int32,
    to_play=np.int64,
    move_count=np.int64,
    ended_at=np.int64,  # This is the move count after the last pass that ended the game, or 0.
    path=np.uint64,  # This is a hash of the starting board and of every move since.
    moves=(np.uint16, MAX_MOVES),
    hashes=(np.uint64, MAX_MOVES + 1),  # Entry n is the board's hash after n moves.
    seen=(np.uint8, _FILTER_BYTES),  # This is a Bloom filter of `hashes`.
    recent=(np.uint8, (RECENT, POINTS)),  # These are the last boards' stones. `ago` finds a row.
    recent_ko=(np.uint16, RECENT),
)


@inline
def pass_move(position: Record) -> int:
    """Return the move that passes, which is also the number of points."""
    return int(position.board.width * position.board.width)


@inline
def ago(position: Record, moves: int) -> np.uint8:
    """Return the row of `recent` that holds the board of that many moves ago."""
    return np.uint8((position.move_count - moves) & (RECENT - 1))


@inline
def is_over(position: Record) -> bool:
    count = position.move_count
    return bool(0 < count == position.ended_at or count >= position.move_cap)


@helper
def restart(position: Record, width: int) -> None:
    """Empty the board, with Black to play. The rules stay."""
    clear(position.board, width)
    position.to_play = BLACK
    forget_history(position)


@helper
def forget_history(position: Record) -> None:
    """Make the present board the start of the game."""
    position.move_count = position.ended_at = 0
    position.path = mix(position.board.hash, position.to_play)
    for i in range(_FILTER_BYTES):
        position.seen[i] = 0
    for moves in range(RECENT):
        for point in range(position.board.span):
            position.recent[moves, point] = EMPTY
    _record_board(position)


@helper
def copy_position(target: Record, source: Record) -> None:
    copy_board(target.board, source.board)
    target.komi = source.komi
    target.ko_rule = source.ko_rule
    target.suicide = source.suicide
    target.move_cap = source.move_cap
    target.to_play = source.to_play
    target.move_count = source.move_count
    target.ended_at = source.ended_at
    target.path = source.path
    copy_prefix(target.moves, source.moves, source.move_count)
    copy_prefix(target.hashes, source.hashes, source.move_count + 1)
    copy_prefix(target.seen, source.seen, _FILTER_BYTES)
    for slot in range(RECENT):
        copy_prefix(target.recent[slot], source.recent[slot], source.board.span)
        target.recent_ko[slot] = source.recent_ko[slot]


@inline
def is_forbidden_suicide(position: Record, point: Point) -> bool:
    """Return whether a move is a suicide that the rules forbid. That of one stone always is."""
    board, colour = position.board, position.to_play
    return is_suicide(board, point, colour) and not (
        position.suicide and count_neighbours(board, point, colour) > 0
    )


@helper
def is_legal_point(position: Record, point: Point) -> bool:
    board = position.board
    if board.stones[point] != EMPTY or point == board.ko or is_forbidden_suicide(position, point):
        return False
    if position.ko_rule == SIMPLE:
        return True
    result = hash_after(board, point, position.to_play)
    byte, bit = _filter_slot(result)
    if not position.seen[byte] & bit:
        return True
    # Situational superko looks only at the boards that the opponent has faced.
    step = 1 if position.ko_rule == POSITIONAL else 2
    for count in range(position.move_count - 1, -1, -step):
        if position.hashes[count] == result:
            return False
    return True


@inline
def is_legal(position: Record, move: int) -> bool:
    return move == pass_move(position) or is_legal_point(position, point_of(position.board, move))


@helper
def pass_would_end(position: Record) -> bool:
    """Return whether a pass would end the game.

    It does after another pass or, under simple ko, on a board where the mover has passed before.
    """
    count, passing = position.move_count, pass_move(position)
    if count > 0 and position.moves[count - 1] == passing:
        return True
    if position.ko_rule == SIMPLE:
        for turn in range(count - 2, -1, -2):
            if position.moves[turn] == passing and position.hashes[turn] == position.board.hash:
                return True
    return False


@helper
def play(position: Record, move: int) -> None:
    """Play a legal move."""
    if move == pass_move(position):
        if pass_would_end(position):
            position.ended_at = position.move_count + 1
        position.board.ko = NO_POINT
    else:
        place(position.board, point_of(position.board, move), position.to_play)
    position.moves[position.move_count] = move
    position.move_count += 1
    position.to_play = opponent(position.to_play)
    position.path = mix(position.path, move)
    _record_board(position)


@inline
def _record_board(position: Record) -> None:
    board, slot = position.board, ago(position, 0)
    position.hashes[position.move_count] = board.hash
    byte, bit = _filter_slot(board.hash)
    position.seen[byte] |= bit
    copy_prefix(position.recent[slot], board.stones, board.span)
    position.recent_ko[slot] = board.ko


@inline
def _filter_slot(board_hash: np.uint64) -> tuple[np.uint16, np.uint8]:
    index = np.uint16(board_hash) & (8 * _FILTER_BYTES - 1)
    return np.uint16(index >> 3), np.uint8(1 << (index & 7))
