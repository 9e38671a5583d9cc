"""Which chains die in a ladder, read as KataGo reads them for its input planes.

The attacker only ever plays on the chain's two liberties. The defender extends, or captures a
neighbouring chain in atari. Nobody passes, suicide is illegal and superko is ignored.
"""

import numpy as np

from goleague.selfplay.core.jit import Array, Record, helper, inline, record
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    NO_POINT,
    POINTS,
    Point,
    copy_board,
    count_neighbours,
    find_liberties,
    in_atari,
    is_playable,
    is_stone,
    last_liberty,
    neighbours,
    opponent,
    place,
    touches_chain,
)
from goleague.selfplay.games.go.rules.ruleset import EDGE, EMPTY

_MOVE_BUDGET = 25_000  # A chain that takes longer to read counts as alive.
_UNKNOWN, _LIVES, _DIES = range(3)

FRAME = record(
    board=BOARD,
    move_count=np.int64,
    tried=np.int64,
    moves=(np.uint16, POINTS),
)

LADDERS = record(
    doomed=(np.uint8, POINTS),  # The stone on this point dies in a ladder.
    starts=(np.uint8, POINTS),  # These colours, as bits, can start a ladder on this point.
)


@inline
def frames_needed(width: int) -> int:
    """Return how many frames a reading needs: one for each depth. The defender has even depths."""
    return 3 * width * width // 2 + 1


@helper
def find_ladders(ladders: Record, frames: Array, board: Record) -> None:
    """Fill `ladders.doomed` and `ladders.starts`. It does not matter whose turn it is."""
    for point in range(board.span):
        ladders.doomed[point] = False
        ladders.starts[point] = 0
    for point in range(board.span):
        head = np.uint16(point)
        is_chain = is_stone(board, head) and board.head[head] == head
        if is_chain and is_doomed(ladders, frames, board, head):
            for _ in range(board.length[point]):
                ladders.doomed[head] = True
                head = board.next[head]


@inline
def is_doomed(ladders: Record, frames: Array, board: Record, target: Point) -> bool:
    """Return whether the chain at `target` dies in a ladder, and mark the moves that start one."""
    count, first, second = find_liberties(board, target)
    trial = frames[0].board
    if count == 1:
        copy_board(trial, board)
        return _dies(frames, target)
    doomed, attacker = False, opponent(board.stones[target])
    if count == 2:
        for atari, escape in ((first, second), (second, first)):
            if is_playable(board, atari, attacker) and not _escapes_at_once(board, escape, atari):
                copy_board(trial, board)
                place(trial, atari, attacker)
                if _dies(frames, target):
                    ladders.starts[atari] |= attacker
                    doomed = True
    return doomed


@inline
def _escapes_at_once(board: Record, escape: Point, atari: Point) -> bool:
    """Return whether extending to `escape` gives three liberties, even after a stone at `atari`."""
    room = 0
    for beside in neighbours(board, escape):
        room += board.stones[beside] == EMPTY and beside != atari
    return room >= 3


@helper
def _dies(frames: Array, target: Point) -> bool:
    """Return whether the chain dies on the first frame's board, with the defender to move."""
    frames[0].board.ko = NO_POINT
    defender = int(frames[0].board.stones[target])
    deepest = frames_needed(frames[0].board.width) - 1
    depth, played = 0, 0
    result = _expand_defender(frames[0], target)
    while True:
        if result != _UNKNOWN:
            depth -= 1
            if depth < 0:
                return result == _DIES
            if result == (_DIES if depth % 2 else _LIVES):
                continue  # The move worked, which settles this frame too.
        frame, attacking = frames[depth], depth % 2 == 1
        if frame.tried == frame.move_count:
            result = _LIVES if attacking else _DIES
            continue
        move, colour = frame.moves[frame.tried], opponent(defender) if attacking else defender
        frame.tried += 1
        result = _UNKNOWN
        if is_playable(frame.board, move, colour):
            played += 1
            if played >= _MOVE_BUDGET:
                return False
            depth += 1
            copy_board(frames[depth].board, frame.board)
            place(frames[depth].board, move, colour)
            if depth >= deepest:
                result = _DIES
            elif attacking:
                result = _expand_defender(frames[depth], target)
            else:
                result = _expand_attacker(frames[depth], target)


@helper
def _expand_defender(frame: Record, target: Point) -> int:
    """Return the result if it is clear at once. Otherwise list the defender's moves."""
    board = frame.board
    if not in_atari(board, target) or board.ko != NO_POINT:
        return _LIVES
    _list_captures(frame, target)
    _add_move(frame, last_liberty(board, target))
    return _UNKNOWN


@helper
def _expand_attacker(frame: Record, target: Point) -> int:
    """Return the result if it is clear at once. Otherwise list the attacker's moves."""
    board = frame.board
    count, first, second = find_liberties(board, target)
    if count != 2:
        return _DIES if count < 2 else _LIVES
    if _is_losing_ko(board, first, target) and _is_losing_ko(board, second, target):
        _list_captures(frame, target)
        if frame.move_count == 0:
            return _DIES  # This is a double ko, and the attacker can always take one of them.
    if count_neighbours(board, second, EMPTY) > count_neighbours(board, first, EMPTY):
        first, second = second, first
    frame.move_count = frame.tried = 0
    for atari, escape in ((first, second), (second, first)):
        if not _escapes_at_once(board, escape, atari):
            _add_move(frame, atari)
    return _UNKNOWN


@helper
def _is_losing_ko(board: Record, mouth: Point, target: Point) -> bool:
    """Return whether the attacker can take a ko here, and filling it leaves under 3 liberties."""
    defender, takeable = board.stones[target], 0
    for beside in neighbours(board, mouth):
        if board.stones[beside] != EDGE:
            if board.stones[beside] != defender:
                return False
            if in_atari(board, beside):
                takeable += board.length[board.head[beside]]
    if takeable != 1:
        return False
    liberties = -1  # The mouth itself will be counted.
    for slot in range(board.empty_count):
        for stone in neighbours(board, board.empties[slot]):
            if is_stone(board, stone) and touches_chain(board, mouth, board.head[stone]):
                liberties += 1
                break
        if liberties > 2:
            return False
    return True


@helper
def _list_captures(frame: Record, target: Point) -> None:
    """Start the frame's moves with those that capture a neighbour of the chain."""
    board = frame.board
    attacker = opponent(board.stones[target])
    frame.move_count = frame.tried = 0
    at = target
    for _ in range(board.length[board.head[target]]):
        for beside in neighbours(board, at):
            if board.stones[beside] == attacker and in_atari(board, beside):
                _add_move(frame, last_liberty(board, beside))
        at = board.next[at]


@inline
def _add_move(frame: Record, point: Point) -> None:
    for i in range(frame.move_count):
        if frame.moves[i] == point:
            return
    frame.moves[frame.move_count] = point
    frame.move_count += 1
