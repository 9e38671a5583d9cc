"""Run many networks of one shape in one call, each on its own positions."""

import copy
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.network import Prediction
from goleague.selfplay.networks.precision import full_precision

_TORCHS_ATTRIBUTES = frozenset(vars(nn.Module()))
_shapes: WeakKeyDictionary[Backend, str] = WeakKeyDictionary()


class NetworkStack:
    """Has a place for a copy of the weights of each of `room` networks like the example."""

    def __init__(self, example: Backend, room: int) -> None:
        assert example.module is not None
        self.room, self.device, self.config = room, example.device, example.config
        # A call swaps the weights of its module, which therefore cannot be a backend's own.
        self._module = copy.deepcopy(example.module).to("meta")
        self._weights = {
            name: tensor.new_zeros((room, *tensor.shape))
            for name, tensor in _weights_of(example).items()
        }
        self._places: dict[Backend, int] = {}

    def hold(self, backends: Sequence[Backend]) -> list[int]:
        """Return the places of these networks. Those that are new replace any others."""
        places = {backend: self._places[backend] for backend in backends if backend in self._places}
        free = set(range(self.room)) - set(places.values())
        for backend in backends:
            if backend not in places:
                place = places[backend] = free.pop()
                for name, tensor in _weights_of(backend).items():
                    self._weights[name][place] = tensor
        self._places = places
        return [places[backend] for backend in backends]

    def working_bytes(self, points: int) -> int:
        """Estimate what a call takes for each of its places, if that has so many board points."""
        layers = [tensor[0] for tensor in self._weights.values()]
        widest = max(layer[0].nbytes if layer.dim() > 1 else 0 for layer in layers)
        return sum(layer.nbytes for layer in layers) + 2 * points * widest

    def forward(self, places: Tensor, *inputs: Tensor) -> Prediction:
        """Cut the inputs into equal parts, one for the network at each of the `places`."""
        with torch.no_grad(), full_precision(self.device):
            weights = {name: x.index_select(0, places) for name, x in self._weights.items()}
            parts = (x.unflatten(0, (len(places), -1)) for x in inputs)
            outputs = torch.vmap(self._forward_one)(weights, *parts)
            return Prediction(**{name: output.flatten(0, 1) for name, output in outputs.items()})

    def _forward_one(self, weights: dict[str, Tensor], *inputs: Tensor) -> dict[str, Tensor]:
        with _MatrixConvolutions():
            outputs = torch.func.functional_call(self._module, weights, inputs)._asdict()
        return {name: outputs[name] for name in Outputs._fields if outputs[name] is not None}


def shape_of(backend: Backend) -> str:
    """Describe all but its weights' values. This is empty for a network that cannot be stacked."""
    if backend.module is None:
        return ""
    if backend not in _shapes:
        layers = [(type(layer), _settings(layer)) for layer in backend.module.modules()]
        weights = [(name, x.shape, x.dtype) for name, x in _weights_of(backend).items()]
        _shapes[backend] = repr([type(backend.encoder), layers, weights])
    return _shapes[backend]


def weight_bytes(backend: Backend) -> int:
    """Return the size of one place in a stack."""
    return sum(tensor.nbytes for tensor in _weights_of(backend).values())


def _weights_of(backend: Backend) -> dict[str, Tensor]:
    assert backend.module is not None
    return {**dict(backend.module.named_parameters()), **dict(backend.module.named_buffers())}


def _settings(layer: nn.Module) -> dict[str, object]:
    own = {name: value for name, value in vars(layer).items() if name not in _TORCHS_ATTRIBUTES}
    return {name: value for name, value in own.items() if not isinstance(value, Encoder)}


class _MatrixConvolutions(TorchFunctionMode):
    """Makes each convolution a matrix product, which `vmap` turns into one batched product.

    Left alone, it would make a grouped convolution, which can be slower than a call for each group.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is Tensor.contiguous:  # `vmap` refuses channels-last, and the products give that.
            return args[0]
        if func is functional.adaptive_avg_pool2d and args[1] == 1:  # `vmap` would loop over it.
            return args[0].mean((2, 3), keepdim=True)
        return (_convolve if func is torch.conv2d else func)(*args, **kwargs or {})


def _convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    _stride: object,
    padding: tuple[int, int],
    dilation: tuple[int, int],
    _groups: int,
) -> Tensor:
    """None of the built-in networks has strides or groups."""
    x = x.permute(0, 2, 3, 1)
    if any(padding):
        x = functional.pad(x, (0, 0, padding[1], padding[1], padding[0], padding[0]))
    for axis, size, step in zip((1, 2), weight.shape[2:], dilation, strict=True):
        x = x.unfold(axis, step * (size - 1) + 1, 1)[..., ::step]
    patches = x.permute(0, 1, 2, 4, 5, 3).flatten(3).flatten(0, 2)
    y = functional.linear(patches, weight.permute(0, 2, 3, 1).flatten(1), bias)
    return y.view(*x.shape[:3], -1).permute(0, 3, 1, 2)
