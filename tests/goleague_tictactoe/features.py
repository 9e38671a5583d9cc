"""The input planes: the mover's marks, the opponent's marks, and the number of moves so far."""

import numpy as np

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.encoder import DeviceEncoder, Encoder
from goleague.selfplay.core.jit import inline, kernel
from goleague_tictactoe.symmetries import SYMMETRIES


@inline
def encode_position(position, symmetry, planes, features, workspaces, thread):
    for square in range(9):
        cell = planes[symmetry[square]]
        cell[0] = position.marks[position.to_play] >> square & 1
        cell[1] = position.marks[BLACK + WHITE - position.to_play] >> square & 1
        cell[2] = position.move_count


@kernel
def _encode(positions, symmetries, planes):
    for index in range(len(positions)):
        encode_position(positions[index], symmetries[index], planes[index], None, None, 0)


class MarksEncoder(Encoder):
    name, planes = "marks", 3
    on_device = DeviceEncoder(encode_position)

    def __call__(self, positions, symmetry):
        planes = np.empty((len(positions), 9, self.planes), np.uint8)
        _encode(positions, SYMMETRIES[symmetry], planes)
        return (planes.reshape(-1, 3, 3, self.planes).transpose(0, 3, 1, 2),)
