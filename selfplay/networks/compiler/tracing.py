"""Run a module once, and record what it does as a graph."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from goleague.selfplay.networks.compiler.builder import Activation, GraphBuilder
from goleague.selfplay.networks.compiler.graph import Graph, Layer, NamedWeights, Untraceable
from goleague.selfplay.networks.compiler.lowering import Lowering
from goleague.selfplay.networks.cpu.steps import Op
from goleague.selfplay.networks.memory import lack_of_memory

_COPIES = {"cat", "clone", "copy", "flip", "index", "index_select", "repeat", "stack", "to_copy"}
_USE_ONLY_THE_SHAPE = {"full_like", "new_full", "new_ones", "new_zeros", "ones_like", "zeros_like"}
_READ_THE_NUMBERS = {"__array__", "__dlpack__", "data_ptr", "numpy", "tolist"}


def named_tensors(module: nn.Module) -> dict[str, Tensor]:
    """Return the parameters and the buffers. torch's own methods take three times as long."""
    return {
        f"{prefix}.{name}": tensor
        for prefix, part in module.named_modules()
        for name, tensor in (*part._parameters.items(), *part._buffers.items())
        if tensor is not None
    }


def named_weights(module: nn.Module) -> NamedWeights:
    return {name: tensor.detach().numpy() for name, tensor in named_tensors(module).items()}


def trace(module: nn.Module, forward: Callable[..., Any], inputs: Sequence[Tensor]) -> Graph:
    """Trace a function that uses the module's weights, and returns a tensor or a tuple of them.

    The inputs must hold at least two different positions. Raises Untraceable.
    """
    names = {id(tensor): name for name, tensor in named_tensors(module).items()}
    graph = GraphBuilder(len(inputs[0]), names)
    try:
        with torch.inference_mode():
            output_shapes = _record(
                graph, forward, [x.to(torch.float32, copy=True) for x in inputs]
            )
    except Exception as error:
        if isinstance(error, Untraceable) or lack_of_memory(error):
            raise
        raise Untraceable(f"it uses an operation in an unknown way ({error})") from error
    input_shapes = tuple(tuple(x.shape[1:]) for x in inputs)
    return Graph(graph.layers, input_shapes, output_shapes, graph.is_reusable)


def _record(
    graph: GraphBuilder, forward: Callable[..., Any], inputs: list[Tensor]
) -> tuple[tuple[int, ...] | None, ...]:
    """Return the shapes of one position's outputs."""
    recorder, given = _Recorder(graph), []
    for x in inputs:
        axis = 1 if x.dim() == 4 else -1
        channels = x.shape[axis] if x.dim() > 1 else 1
        layer = Layer(Op.READ, x[0].numel() // channels, channels)
        given.append(graph.add(layer, x.shape, axis))
        recorder.assign(x, given[-1])
    with _EscapeGuard(recorder), recorder:
        result = forward(*inputs)
    if not all(
        recorder.addresses(x).equal(it.addresses) for x, it in zip(inputs, given, strict=True)
    ):
        raise Untraceable("it changes its inputs")
    outputs = result if isinstance(result, tuple) else (result,)
    for output in (it for it in outputs if it is not None):
        if not recorder.is_traced(output) or len(output) != graph.batch:
            raise Untraceable("an output does not have a row for each position")
        source = graph.matrix(Activation(recorder.addresses(output).reshape(graph.batch, -1)), 1)
        graph.layers.append(Layer(Op.WRITE, 1, source.channels, [source]))
    return tuple(None if output is None else tuple(output.shape[1:]) for output in outputs)


class _Recorder(TorchDispatchMode):
    """Sees each of torch's operations.

    Beside each storage that depends on the inputs, it keeps one of `Activation.addresses`. So it
    follows any view, and any change in place, without knowing the operation that made it.
    """

    def __init__(self, graph: GraphBuilder) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._graph = graph
        self._addresses: WeakKeyDictionary[torch.UntypedStorage, Tensor] = WeakKeyDictionary()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Otherwise torch imports its compiler, which takes seconds.

    def is_traced(self, x: object) -> bool:
        return isinstance(x, Tensor) and x.untyped_storage() in self._addresses

    def addresses(self, x: Tensor) -> Tensor:
        if x.dtype != torch.float32:
            raise Untraceable(f"it computes in {x.dtype}")
        whole = self._addresses[x.untyped_storage()]
        return whole.as_strided(x.shape, x.stride(), x.storage_offset())

    def assign(self, x: Tensor, activation: Activation) -> None:
        if (storage := x.untyped_storage()) not in self._addresses:
            self._addresses[storage] = torch.empty(storage.nbytes() // 4, dtype=torch.int64)
        self.addresses(x).copy_(activation.addresses.clone())

    def __torch_dispatch__(
        self, op: Any, _: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs, name = kwargs or {}, op.overloadpacket.__name__.strip("_")
        is_traced = any(map(self.is_traced, tree_leaves((args, kwargs))))
        if not (is_traced and hasattr(Lowering, name)):
            with self:
                if (result := op.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        if torch.Tag.nondeterministic_seeded in op.tags:
            raise Untraceable("it draws random numbers")
        changes_numbers = op._schema.is_mutable and torch.Tag.inplace_view not in op.tags
        if changes_numbers and ("out" in kwargs or is_traced != self.is_traced(args[0])):
            raise Untraceable("it writes into a tensor that does not depend on its inputs")
        result = op(*args, **kwargs)
        output: Any = tree_leaves(result)[0] if is_traced else None
        is_view = self.is_traced(output) and not changes_numbers
        if is_traced and not (is_view or name in _USE_ONLY_THE_SHAPE):
            self.assign(output, self._lower(op, name, _all_arguments(op, args, kwargs), output))
        return result

    def _lower(self, op: Any, name: str, arguments: list[Any], output: Tensor) -> Activation:
        def as_activation(x: Tensor) -> Activation | Tensor:
            return Activation(self.addresses(x)) if self.is_traced(x) else x

        if name in _COPIES:
            return self._copy(op, name, arguments)
        if not hasattr(Lowering, name):
            raise Untraceable(f"it calls {op}")
        lower = getattr(Lowering(self._graph, tuple(output.shape)), name)
        activation: Activation = lower(*tree_map_only(Tensor, as_activation, arguments))
        return activation

    def _copy(self, op: Any, name: str, arguments: list[Any]) -> Activation:
        """Do to the addresses what the operation does to the numbers."""

        def addresses(x: Tensor) -> Tensor:
            if self.is_traced(x):
                return self.addresses(x)
            is_index = name.startswith("index")
            return x if is_index else self._graph.filled(x, x.shape, -1).addresses

        if name in ("clone", "to_copy", "copy"):
            return Activation(addresses(arguments[name == "copy"]))
        return Activation(op(*tree_map_only(Tensor, addresses, arguments)))


def _all_arguments(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    rest = op._schema.arguments[len(args) :]
    return [*args, *(kwargs.get(argument.name, argument.default_value) for argument in rest)]


class _EscapeGuard(TorchFunctionMode):
    """Refuses the ways to read an activation that the recorder would not see."""

    def __init__(self, recorder: _Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(
        self, function: Any, _: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        if name in _READ_THE_NUMBERS and self._recorder.is_traced(args[0]):
            raise Untraceable(f"it calls {name}")
        return function(*args, **(kwargs or {}))
