"""The 17 input planes of AlphaGo Zero (Silver et al., 2017).

Planes 2k and 2k + 1 hold the mover's and the opponent's stones k moves ago, for k up to 7, and
are empty before the start of the game. Plane 16 is all ones when Black is to move.
"""

from typing import Any

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.encoder import DeviceEncoder, Encoder
from goleague.selfplay.core.jit import Array, Record, inline, kernel
from goleague.selfplay.games.go.rules.board import opponent, point_at
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.position import RECENT, ago

PLANES = 2 * RECENT + 1


def _encode_on_device(
    position: Record, image: Array, planes: Array, features: Array, workspaces: Any, thread: int
) -> None:
    _encode_position(position, image, planes)


class AlphaGoZeroEncoder(Encoder):
    """Encodes the stones of the last eight positions, and the colour to move."""

    name, planes, is_binary = "alphago-zero", PLANES, True
    on_device = DeviceEncoder(inline(_encode_on_device))

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        size = int(positions["board"]["width"][0])
        planes = np.empty((len(positions), size * size, PLANES), np.uint8)
        _encode(positions, symmetry, symmetries(size), planes)
        return (planes.reshape(-1, size, size, PLANES).transpose(0, 3, 1, 2),)


@kernel
def _encode(positions: Array, symmetry: Array, images: Array, planes: Array) -> None:
    for index in range(len(positions)):
        _encode_position(positions[index], images[symmetry[index]], planes[index])


@inline
def _encode_position(position: Record, image: Array, planes: Array) -> None:
    """Fill `planes`, which is [points, PLANES]."""
    board, mover = position.board, position.to_play
    for row in range(board.width):
        for column in range(board.width):
            point = point_at(board, row, column)
            cell = planes[image[row * board.width + column]]
            for age in range(RECENT):
                stone = position.recent[ago(position, age), point]
                cell[2 * age] = stone == mover
                cell[2 * age + 1] = stone == opponent(mover)
            cell[2 * RECENT] = mover == BLACK
