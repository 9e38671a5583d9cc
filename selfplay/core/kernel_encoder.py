"""Encoders that are one compiled helper, which serves the CPU and a GPU alike."""

from collections.abc import Callable
from functools import cache

import numpy as np

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.jit import Array, kernel, renamed


class KernelEncoder(Encoder):
    """Runs the helper of its `on_device` on each position of a batch.

    It is for a game with one board and no symmetries, so the helper gets None for the symmetry,
    and for the workspaces too.
    """

    size: int
    """The number of squares along one side of the board."""

    def __call__(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        helper = type(self).on_device  # A copy may lack it, to keep its search on the CPU.
        assert helper
        count, dtype = len(positions), np.uint8 if self.is_binary else np.float32
        by_square = np.empty((count, self.size**2, self.planes), dtype)
        features = np.empty((count, self.features), np.float32)
        _batch_kernel(helper.encode)(positions, by_square, features)
        planes = by_square.reshape(count, self.size, self.size, self.planes).transpose(0, 3, 1, 2)
        return (planes, features) if self.features else (planes,)


@cache
def _batch_kernel(encode: Callable[..., None]) -> Callable[[Array, Array, Array], None]:
    def encode_batch(positions: Array, planes: Array, features: Array) -> None:
        for index in range(len(positions)):
            encode(positions[index], None, planes[index], features[index], None, 0)

    module = encode.__module__
    return kernel(renamed(encode_batch, f"{module}.{encode.__name__}"), module)
