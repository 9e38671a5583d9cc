"""The 49 input planes of AlphaGo (Silver et al., 2016). Its policy network gets the first 48.

    0-2 the mover's stones, the opponent's, empty points · 3 ones · 4-11 a stone's age ·
    12-19 its chain's liberties · 20-27 the stones that a move captures, from none ·
    28-35 the own stones that it leaves in atari · 36-43 its chain's liberties ·
    44 it starts a ladder that works · 45 it gets a chain out of atari and of any ladder ·
    46 it is sensible: legal, and fills no own eye · 47 zeros · 48 ones if Black is to move

Each group of eight has one plane for each count, starting at 1 unless the list says otherwise.
Its last plane also stands for any higher count.
Planes about moves are 0 where a move is illegal.
"""

from functools import cache

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.jit import Array, Record, blank, helper, inline, kernel, record
from goleague.selfplay.games.go.features.ladders import (
    FRAME,
    LADDERS,
    find_ladders,
    frames_needed,
    is_doomed,
)
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    POINTS,
    Point,
    copy_board,
    count_neighbours,
    in_atari,
    is_stone,
    neighbours,
    opponent,
    place,
    point_at,
    point_of,
    touches_chain,
)
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.playout import is_eye
from goleague.selfplay.games.go.rules.position import is_legal_point, pass_move
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_SIZE

PLANES, POLICY_PLANES = 49, 48
_MAX_COUNT = 8
_ONES, _AGE, _LIBERTIES, _CAPTURES, _SELF_ATARI, _LIBERTIES_AFTER = 3, 4, 12, 20, 28, 36
_LADDER_CAPTURE, _LADDER_ESCAPE, _SENSIBLE, _IS_BLACK = 44, 45, 46, 48

_SCRATCH = record(
    ladders=LADDERS,
    trial_ladders=LADDERS,
    trial=BOARD,
    ages=(np.uint8, POINTS),
    liberties=(np.uint8, POINTS),  # Each head has its chain's number of liberties.
    counted=(np.uint16, _MAX_COUNT),
    endangered_count=np.int64,
    endangered=(np.uint16, POINTS),  # These are the heads of the mover's chains in atari.
)


class AlphaGoEncoder(Encoder):
    """Encodes stones, their ages and liberties, and what each move would capture or risk."""

    name, planes, is_binary, is_common = "alphago", PLANES, True, False

    @property
    def policy_planes(self) -> int:
        return POLICY_PLANES

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        size = int(positions["board"]["width"][0])
        planes = np.zeros((len(positions), size * size, PLANES), np.uint8)
        _encode(positions, symmetry, symmetries(size), *_workspace(), planes)
        return (planes.reshape(-1, size, size, PLANES).transpose(0, 3, 1, 2),)


@cache
def _workspace() -> tuple[Record, Array]:
    """Return the scratch memory that all networks share, since a process encodes on one thread."""
    return blank(_SCRATCH), np.zeros(frames_needed(MAX_SIZE), FRAME)


@kernel
def _encode(
    positions: Array, symmetry: Array, images: Array, scratch: Record, frames: Array, planes: Array
) -> None:
    for index in range(len(positions)):
        position, image = positions[index], images[symmetry[index]]
        board, mover = position.board, position.to_play
        _analyse_board(scratch, frames, position)
        for row in range(board.width):
            for column in range(board.width):
                at = point_at(board, row, column)
                cell = planes[index, image[row * board.width + column]]
                cell[_ONES], cell[_IS_BLACK] = 1, mover == BLACK
                if is_stone(board, at):
                    cell[0 if board.stones[at] == mover else 1] = 1
                    cell[_AGE + scratch.ages[at] - 1] = 1
                    cell[_LIBERTIES + scratch.liberties[board.head[at]] - 1] = 1
                else:
                    cell[2] = 1
                    if is_legal_point(position, at):
                        _encode_move(scratch, frames, position, at, cell)


@helper
def _analyse_board(scratch: Record, frames: Array, position: Record) -> None:
    """Find the ladders, each stone's age, each chain's liberties, and the chains in atari."""
    board, count = position.board, position.move_count
    find_ladders(scratch.ladders, frames, board)
    scratch.endangered_count = 0
    for point in range(board.span):
        head, scratch.ages[point] = np.uint16(point), _MAX_COUNT
        if is_stone(board, head) and board.head[head] == head:
            scratch.liberties[head] = _count_liberties(scratch, board, head)
            if board.stones[head] == position.to_play and in_atari(board, head):
                scratch.endangered[scratch.endangered_count] = head
                scratch.endangered_count += 1
    for age in range(min(_MAX_COUNT - 1, count), 0, -1):
        if position.moves[count - age] != pass_move(position):
            scratch.ages[point_of(board, position.moves[count - age])] = age


@helper
def _encode_move(scratch: Record, frames: Array, position: Record, at: Point, cell: Array) -> None:
    board, trial, mover = position.board, scratch.trial, position.to_play
    cell[_SENSIBLE] = not is_eye(board, at, mover)
    cell[_LADDER_CAPTURE] = scratch.ladders.starts[at] & mover != 0
    if count_neighbours(board, at, mover) + count_neighbours(board, at, opponent(mover)) == 0:
        cell[_CAPTURES] = cell[_LIBERTIES_AFTER + count_neighbours(board, at, EMPTY) - 1] = 1
        return
    copy_board(trial, board)
    place(trial, at, mover)
    if not is_stone(trial, at):  # The move was a suicide.
        cell[_CAPTURES] = 1
        return
    captures = int(trial.empty_count) + 1 - int(board.empty_count)
    liberties = _count_liberties(scratch, trial, at)
    cell[_CAPTURES + min(captures, _MAX_COUNT - 1)] = cell[_LIBERTIES_AFTER + liberties - 1] = 1
    if liberties == 1:
        cell[_SELF_ATARI + min(int(trial.length[trial.head[at]]), _MAX_COUNT) - 1] = 1
    for head in scratch.endangered[: scratch.endangered_count]:
        if (captures or touches_chain(board, at, head)) and not in_atari(trial, head):
            cell[_LADDER_ESCAPE] |= not is_doomed(scratch.trial_ladders, frames, trial, head)


@inline
def _count_liberties(scratch: Record, board: Record, stone: Point) -> int:
    count, at = 0, np.uint16(stone)
    for _ in range(board.length[board.head[stone]]):
        for beside in neighbours(board, at):
            if board.stones[beside] == EMPTY:
                is_new = True
                for index in range(count):
                    is_new &= scratch.counted[index] != beside
                scratch.counted[count] = beside
                count += is_new
                if count == _MAX_COUNT:
                    return count
        at = board.next[at]
    return count
