"""Build a graph from operations on whole tensors, in any of the layouts that torch allows."""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from goleague.selfplay.networks.compiler.graph import Constant, Layer, Untraceable
from goleague.selfplay.networks.cpu.steps import Op

_LAYER_SHIFT, _POSITION_SHIFT = 28, 52


class Activation(NamedTuple):
    """A tensor that depends on the network's inputs.

    For each of its numbers, `addresses` has the position in the batch, the layer that computed it,
    and the offset in that layer's matrix. A view or a copy only rearranges them, and so needs no
    step unless a layer wants them in another order.
    """

    addresses: Tensor

    @property
    def channel_axis(self) -> int:
        return 1 if self.addresses.dim() == 4 else -1


class GraphBuilder:
    """Collects layers. `names` has the name of each of the module's weights, by its `id`."""

    def __init__(self, batch: int, names: Mapping[int, str]) -> None:
        self.batch, self._names = batch, names
        self.layers: list[Layer] = []
        self.is_reusable = True
        self._positions = torch.arange(batch).view(-1, 1, 1) << _POSITION_SHIFT

    def constant(self, value: Tensor | float) -> Constant:
        if not isinstance(value, Tensor):
            return lambda _: value
        if name := self._names.get(id(value)):
            return itemgetter(name)
        self.is_reusable = False
        array = value.detach().float().numpy().copy()
        return lambda _: array

    def add(self, layer: Layer, shape: tuple[int, ...], axis: int) -> Activation:
        """Append a layer, and return its matrix as a tensor whose channels are on that axis."""
        addresses = self._positions + self._addresses_of(len(self.layers), layer)
        self.layers.append(layer)
        if len(shape) == 1:
            return Activation(addresses.view(shape))
        others = [size for index, size in enumerate(shape) if index != axis % len(shape)]
        return Activation(addresses.view(*others, shape[axis]).movedim(-1, axis))

    def matrix(self, x: Activation, axis: int, may_repeat_a_row: bool = False) -> Layer:
        """Return a layer that holds the tensor, with that axis as its channels.

        With `may_repeat_a_row`, a tensor that is one row broadcast gives only that row.
        """
        addresses = self._by_position(x.addresses, axis) - self._positions
        if not addresses.eq(own := addresses[0]).all():
            raise Untraceable("it mixes the positions of a batch")
        if may_repeat_a_row and own.eq(own[0]).all():
            own = own[:1]
        first = int(own[0, 0]) >> _LAYER_SHIFT
        if own.equal(self._addresses_of(first, self.layers[first])):
            return self.layers[first]
        sources, indices = np.unique(own.numpy() >> _LAYER_SHIFT, return_inverse=True)
        places = np.stack([indices.reshape(own.shape), own.numpy() % (1 << _LAYER_SHIFT)])
        inputs = [self.layers[source] for source in sources]
        self.layers.append(Layer(Op.GATHER, len(own), own.shape[1], inputs, places=places))
        return self.layers[-1]

    def filled(self, value: Tensor | float, shape: tuple[int, ...], axis: int) -> Activation:
        """Return a constant as an activation of that shape."""
        self.is_reusable &= not isinstance(value, Tensor)
        values = self._by_position(torch.as_tensor(value).float().expand(shape), axis)
        if not values.eq(values[0]).all():
            raise Untraceable("a constant differs between the positions of a batch")
        array = values[0].detach().numpy().copy()
        return self.add(
            Layer(Op.FILL, len(array), array.shape[1], weights=lambda _: array), shape, axis
        )

    def _by_position(self, x: Tensor, axis: int) -> Tensor:
        """Return [batch, rows, channels]."""
        if x.dim() == 1:
            return x.reshape(self.batch, 1, -1)
        return x.movedim(axis, -1).reshape(self.batch, -1, x.shape[axis])

    @staticmethod
    def _addresses_of(index: int, layer: Layer) -> Tensor:
        offsets = torch.arange(layer.rows * layer.width).view(layer.rows, -1)
        return offsets[:, : layer.channels] + (index << _LAYER_SHIFT)
