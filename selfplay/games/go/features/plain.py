"""The inputs of pgx and of small AlphaZero projects. Each is made of AlphaGo Zero's planes."""

import numpy as np

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.features.alphago_zero import PLANES, AlphaGoZeroEncoder

_alphago_zero = AlphaGoZeroEncoder()


class PgxEncoder(Encoder):
    """pgx's observation. Its last plane is ones when White is to move, and not when Black is."""

    name, planes, is_binary = "pgx", PLANES, True
    is_common, has_channels_last = False, True

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        (planes,) = _alphago_zero(positions, symmetry)
        planes[:, -1] ^= 1
        return (planes,)


class SignedEncoder(Encoder):
    """One plane, with 1 for the mover's stones and -1 for the opponent's."""

    name, planes, is_common = "signed", 1, False

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        (planes,) = _alphago_zero(positions, symmetry)
        return (planes[:, :1].astype(np.float32) - planes[:, 1:2],)


class StonesEncoder(Encoder):
    """Three planes: the mover's stones, the opponent's, and the empty points."""

    name, planes, is_binary, is_common = "own-opposing-empty", 3, True, False

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        (planes,) = _alphago_zero(positions, symmetry)
        planes[:, 2] = 1 - planes[:, 0] - planes[:, 1]
        return (planes[:, :3],)
