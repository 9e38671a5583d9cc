"""KataGo's input version 7: 22 planes and 19 global features, for area scoring.

    plane   0 board · 1, 2 mover's and opponent's stones · 3-5 chains with 1, 2, 3 liberties ·
            6 barred by ko · 9-13 the last five moves · 14-16 stones that die in a ladder now,
            one and two moves ago · 17 moves that start a ladder · 18, 19 each side's area
    global  0-4 which of the last five moves were passes · 5 komi · 6, 7 ko rule · 8 suicide ·
            14 a pass would end the game · 18 komi's parity

The others belong to rules and handicaps that this project does not play, and stay 0.
"""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.encoder import DeviceEncoder, Encoder
from goleague.selfplay.core.jit import Array, Record, helper, inline, kernel, record
from goleague.selfplay.core.rng import mix
from goleague.selfplay.games.go.features.ladders import FRAME, LADDERS, find_ladders, frames_needed
from goleague.selfplay.games.go.rules.area_scoring import AREA, find_owners
from goleague.selfplay.games.go.rules.board import (
    BOARD,
    POINTS,
    clear,
    find_liberties,
    is_stone,
    opponent,
    place,
    point_at,
)
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import (
    ago,
    is_forbidden_suicide,
    is_legal_point,
    pass_move,
    pass_would_end,
)
from goleague.selfplay.games.go.rules.ruleset import EMPTY, MAX_SIZE, POSITIONAL, SIMPLE

PLANES, GLOBALS = 22, 19
SUPERKO_GLOBAL = 6
_AREA_PLANES = slice(18, 20)

# A position's parent and grandparent were nearly always encoded a moment ago, so a cache of their
# ladders saves two readings in three.
_MEMO = record(key=np.uint64, doomed=(np.uint8, POINTS // 8 + 1))

_SCRATCH = record(
    ladders=LADDERS,
    area=AREA,
    board=BOARD,
    liberties=(np.uint8, POINTS),  # Each head has its chain's number of liberties.
)


class KataGoWorkspace(NamedTuple):
    """The scratch memory with which one thread encodes."""

    scratch: Array  # [1] of _SCRATCH
    frames: Array  # [frames_needed(size)] of FRAME
    memos: Array  # [a power of two] of _MEMO


def build_workspace(size: int, memos: int) -> KataGoWorkspace:
    frames = np.zeros(frames_needed(size), FRAME)
    return KataGoWorkspace(np.zeros(1, _SCRATCH), frames, np.zeros(memos, _MEMO))


def _encode_on_device(
    position: Record, image: Array, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    for point in range(planes.shape[0]):
        for plane in range(PLANES):
            planes[point, plane] = 0
    for feature in range(GLOBALS):
        features[feature] = 0
    workspace = KataGoWorkspace(workspaces[0][thread], workspaces[1][thread], workspaces[2][thread])
    _encode_position(workspace, position, image, planes, features)


class KataGoEncoder(Encoder):
    """Encodes stones, liberties, ladders, territory and recent moves, and the rules as features."""

    name, planes, features, is_binary = "katago", PLANES, GLOBALS, True
    on_device: DeviceEncoder | None = DeviceEncoder(
        inline(_encode_on_device), partial(build_workspace, memos=1 << 10)
    )

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        size = int(positions["board"]["width"][0])
        planes = np.zeros((len(positions), size * size, PLANES), np.uint8)
        features = np.zeros((len(positions), GLOBALS), np.float32)
        _encode(positions, symmetry, symmetries(size), *_workspace(), planes, features)
        return planes.reshape(-1, size, size, PLANES).transpose(0, 3, 1, 2), features


class SuicideAreaEncoder(KataGoEncoder):
    """Finds each side's area as if suicide were allowed, as some of KataGo's networks ask."""

    name, on_device = "katago-suicide-area", None

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        planes, features = super().__call__(positions, symmetry)
        with_suicide = positions.copy()
        with_suicide["suicide"] = True
        planes[:, _AREA_PLANES] = super().__call__(with_suicide, symmetry)[0][:, _AREA_PLANES]
        return planes, features


@cache
def _workspace() -> KataGoWorkspace:
    """Return the scratch memory that all networks share, since a process encodes on one thread."""
    return build_workspace(MAX_SIZE, memos=1 << 16)


@kernel
def _encode(
    positions: Array,
    symmetry: Array,
    images: Array,
    scratch: Array,
    frames: Array,
    memos: Array,
    planes: Array,
    features: Array,
) -> None:
    workspace = KataGoWorkspace(
        scratch, frames, memos
    )  # Numba is slow to find the type of a named tuple.
    for index in range(len(positions)):
        image = images[symmetry[index]]
        _encode_position(workspace, positions[index], image, planes[index], features[index])


@inline
def _encode_position(
    workspace: KataGoWorkspace, position: Record, image: Array, planes: Array, features: Array
) -> None:
    """Fill `planes`, which is [points, PLANES], and `features`. Both must hold zeros."""
    _encode_board(workspace, position, image, planes)
    _encode_history(workspace, position, image, planes, features)
    _encode_rules(position, features)


@helper
def _encode_board(
    workspace: KataGoWorkspace, position: Record, image: Array, planes: Array
) -> None:
    scratch, board, mover = workspace.scratch[0], position.board, position.to_play
    find_owners(scratch.area, position)
    _read_ladders(workspace, _ladder_key(position, 0), board)
    for point in range(board.span):
        if is_stone(board, np.uint16(point)) and board.head[point] == point:
            scratch.liberties[point] = find_liberties(board, np.uint16(point))[0]

    for row in range(board.width):
        for column in range(board.width):
            at, cell = point_at(board, row, column), planes[image[row * board.width + column]]
            cell[0] = 1
            if board.stones[at] != EMPTY:
                cell[1 if board.stones[at] == mover else 2] = 1
                if scratch.liberties[board.head[at]] <= 3:
                    cell[2 + scratch.liberties[board.head[at]]] = 1
            elif not is_legal_point(position, at):
                cell[6] = at == board.ko or not is_forbidden_suicide(position, at)
            cell[14] = scratch.ladders.doomed[at]
            cell[17] = scratch.ladders.starts[at] & mover != 0
            cell[18] = scratch.area.owner[at] == mover
            cell[19] = scratch.area.owner[at] == opponent(mover)


@helper
def _encode_history(
    workspace: KataGoWorkspace, position: Record, image: Array, planes: Array, features: Array
) -> None:
    board, count = position.board, position.move_count
    visible = min(5, count, count - position.ended_at + 1)  # A game's end hides earlier moves.
    for age in range(visible):
        move = position.moves[count - 1 - age]
        if move == pass_move(position):
            features[age] = 1
        else:
            planes[image[move], 9 + age] = 1
    for age in range(1, 3):
        doomed = _cached_ladders(workspace, position, min(age, visible)).doomed
        for row in range(board.width):
            for column in range(board.width):
                at = point_at(board, row, column)
                planes[image[row * board.width + column], 14 + age] = doomed[at >> 3] >> at % 8 & 1


@helper
def _encode_rules(position: Record, features: Array) -> None:
    area = pass_move(position)
    komi = position.komi if position.to_play == WHITE else -position.komi
    komi = max(-area - 20.0, min(area + 20.0, komi))
    features[5] = komi / 20
    if position.ko_rule != SIMPLE:
        features[SUPERKO_GLOBAL] = 1
        features[7] = 0.5 if position.ko_rule == POSITIONAL else -0.5
    features[8] = position.suicide
    features[14] = pass_would_end(position)
    phase = (komi - area % 2) % 2
    features[18] = phase if phase < 0.5 else 1 - phase if phase < 1.5 else phase - 2


@inline
def _ladder_key(position: Record, age: int) -> np.uint64:
    stones, ko = position.hashes[position.move_count - age], position.recent_ko[ago(position, age)]
    return mix(stones, ko + POINTS * position.board.width)


@inline
def _memo_for(workspace: KataGoWorkspace, key: np.uint64) -> Record:
    return workspace.memos[np.uint32(key) & (len(workspace.memos) - 1)]


@helper
def _read_ladders(workspace: KataGoWorkspace, key: np.uint64, board: Record) -> None:
    """Read the board's ladders into the scratch memory, and cache the stones that they capture."""
    ladders, memo = workspace.scratch[0].ladders, _memo_for(workspace, key)
    find_ladders(ladders, workspace.frames, board)
    memo.key = key
    for byte in range(len(memo.doomed)):
        memo.doomed[byte] = 0
    for point in range(board.span):
        memo.doomed[point >> 3] |= ladders.doomed[point] << (point & 7)


@helper
def _cached_ladders(workspace: KataGoWorkspace, position: Record, age: int) -> Record:
    """Return the cached ladders of the board `age` moves ago. On a miss, rebuild and read it."""
    key = _ladder_key(position, age)
    memo = _memo_for(workspace, key)
    if memo.key != key:
        board, stones = workspace.scratch[0].board, position.recent[ago(position, age)]
        clear(board, int(position.board.width))
        for point in range(board.span):
            if BLACK <= stones[point] <= WHITE:
                place(board, np.uint16(point), BLACK if stones[point] == BLACK else WHITE)
        board.ko = position.recent_ko[ago(position, age)]
        _read_ladders(workspace, key, board)
    return memo
