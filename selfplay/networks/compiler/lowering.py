"""The operations of torch that the kernels know, and the layers that each of them becomes."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from torch import Tensor

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.compiler.builder import Activation, GraphBuilder
from goleague.selfplay.networks.compiler.graph import (
    Layer,
    NamedWeights,
    ScaleAndShift,
    Untraceable,
)
from goleague.selfplay.networks.cpu.steps import Op

Operand: TypeAlias = Activation | Tensor | float


def _require(condition: object, what: str) -> None:
    if not condition:
        raise Untraceable(f"it has {what}")


class Lowering:
    """Adds the layers of one operation, whose result has `shape`.

    Each public method has the name of one of torch's operations, and takes all its arguments.
    """

    def __init__(self, graph: GraphBuilder, shape: tuple[int, ...]) -> None:
        self._graph, self._shape = graph, shape
        self._axis = 1 if len(shape) == 4 else -1

    def convolution(self, x: Activation, weight: Tensor, bias: Tensor | None, *how: Any) -> Operand:
        stride, padding, dilation, is_transposed, _, groups = how[:6]  # torch.jit.trace adds more.
        taps, side = weight.shape[-1], self._shape[-1]
        is_plain = {*stride, *dilation, groups} == {1} and not is_transposed
        is_square = weight.shape[2:] == (taps, taps) and self._shape[2:] == (side, side)
        _require(is_plain and is_square and {*padding} == {(taps - 1) / 2}, "another convolution")
        _require(taps == 1 or self._shape[0] == self._graph.batch, "several boards for a position")
        op = {1: Op.MATMUL, 3: Op.WINOGRAD}.get(taps, Op.SCATTER)
        return self._weighted(op, x, 1, weight, bias, taps)

    def linear(self, x: Activation, weight: Tensor, bias: Tensor | None) -> Operand:
        return self._weighted(Op.MATMUL, x, -1, weight, bias)

    def mm(self, x: Activation, matrix: Tensor) -> Operand:
        return self.linear(x, matrix.T, None)

    def native_batch_norm(self, x: Activation, *arguments: Any) -> Operand:
        weight, bias, mean, variance, is_training, _, epsilon = arguments
        _require(not is_training, "a norm that takes its statistics from the batch")
        numbers = 1.0 if weight is None else weight, 0.0 if bias is None else bias, mean, variance
        constants = [self._graph.constant(number) for number in numbers]

        def scale_and_shift(weights: NamedWeights) -> tuple[Array, Array]:
            weight, bias, mean, variance = (constant(weights) for constant in constants)
            scale = weight / np.sqrt(variance + epsilon)
            return scale, bias - mean * scale

        return self._map(Op.AFFINE, x, 1, affines=[scale_and_shift])

    def add(self, a: Operand, b: Operand, alpha: float = 1) -> Operand:
        b = b if alpha == 1 else self.mul(b, alpha)
        return self._combine(Op.AFFINE, a, b, lambda shift: (1.0, shift))

    def sub(self, a: Operand, b: Operand, alpha: float = 1) -> Operand:
        return self.add(a, b, -alpha)

    def rsub(self, a: Operand, b: Operand, alpha: float = 1) -> Operand:
        return self.add(b, a, -alpha)

    def mul(self, a: Operand, b: Operand) -> Operand:
        if isinstance(a, Activation) or isinstance(b, Activation):
            return self._combine(Op.MULTIPLY, a, b, lambda scale: (scale, 0.0))
        return a * b

    def div(self, a: Operand, b: Operand) -> Operand:
        return self.mul(a, self.reciprocal(b) if isinstance(b, Activation) else 1 / b)

    def addcmul(self, a: Operand, b: Operand, c: Operand, value: float) -> Operand:
        return self.add(a, self.mul(b, c), value)

    def neg(self, x: Activation) -> Operand:
        return self.mul(x, -1.0)

    def maximum(self, a: Operand, b: Operand) -> Operand:
        return self._combine(Op.MAXIMUM, a, b)

    def clamp(self, x: Activation, low: float | None, high: float | None) -> Operand:
        y = x if low is None else self.maximum(x, low)
        return y if high is None else self.mul(self.maximum(self.mul(y, -1.0), -high), -1.0)

    def relu(self, x: Activation) -> Operand:
        return self._map(Op.AFFINE, x, ends_in_relu=True)

    def leaky_relu(self, x: Activation, slope: float) -> Operand:
        _require(slope <= 1, "a leaky ReLU that is concave")
        return self.maximum(x, self.mul(x, slope))

    def sigmoid(self, x: Operand) -> Operand:
        return self._map(Op.SIGMOID, x)

    def tanh(self, x: Activation) -> Operand:
        return self.add(self.mul(self.sigmoid(self.mul(x, 2.0)), 2.0), -1.0)

    def silu(self, x: Activation) -> Operand:
        return self.mul(x, self.sigmoid(x))

    def mish(self, x: Activation) -> Operand:
        return self._map(Op.MISH, x)

    def softplus(self, x: Activation, beta: float, threshold: float) -> Operand:
        _require((beta, threshold) == (1, 20), "another softplus")
        return self._map(Op.SOFTPLUS, x)

    def exp(self, x: Operand) -> Operand:
        return self._map(Op.EXP, x)

    def log(self, x: Activation) -> Operand:
        return self._map(Op.LOG, x)

    def reciprocal(self, x: Activation) -> Operand:
        return self._map(Op.RECIPROCAL, x)

    def log_softmax(self, x: Activation, axis: int, _: object) -> Operand:
        return self._map(Op.LOG_SOFTMAX, x, axis)

    def softmax(self, x: Activation, axis: int, _: object) -> Operand:
        return self.exp(self.log_softmax(x, axis, None))

    def sum(self, x: Activation, axes: Sequence[int], *_: object) -> Operand:
        return self._reduce(Op.SUM_ROWS, x, axes)

    def mean(self, x: Activation, axes: Sequence[int], *_: object) -> Operand:
        return self.mul(self.sum(x, axes), math.prod(self._shape) / x.addresses.numel())

    def amax(self, x: Activation, axes: Sequence[int], _: bool) -> Operand:
        return self._reduce(Op.MAX_ROWS, x, axes)

    def avg_pool2d(self, x: Activation, window: Sequence[int], *how: Any) -> Operand:
        _, padding, _, _, divisor = how
        is_global = {*window} == {*x.addresses.shape[2:]} == {window[0]}
        _require(is_global and not any(padding) and not divisor, "a pooling that is not global")
        return self.mean(x, (2, 3))

    def _weighted(
        self, op: Op, x: Activation, axis: int, weight: Tensor, bias: Tensor | None, taps: int = 1
    ) -> Activation:
        _require(isinstance(weight, Tensor) and weight.dim() > 1, "weights that it computes")
        source, weights = self._graph.matrix(x, axis), self._graph.constant(weight)
        affines = [] if bias is None else [self._affine(lambda shift: (1.0, shift), bias)]
        layer = Layer(op, source.rows, len(weight), [source], weights, taps, affines=affines)
        return self._graph.add(layer, self._shape, axis)

    def _map(self, op: Op, x: Operand, axis: int | None = None, **fields: Any) -> Activation:
        """Add a layer whose result has the shape of its input."""
        assert isinstance(x, Activation)
        source = self._graph.matrix(x, axis := x.channel_axis if axis is None else axis)
        layer = Layer(op, source.rows, source.channels, [source], **fields)
        return self._graph.add(layer, x.addresses.shape, axis)

    def _combine(
        self, op: Op, a: Operand, b: Operand, as_affine: Callable[[Any], Any] | None = None
    ) -> Activation:
        """Add a layer for an elementwise operation on two operands.

        If one is a constant for each channel, `as_affine` turns it into a scale and a shift.
        """
        graph, shape, axis = self._graph, self._shape, self._axis
        a, b = (a, b) if isinstance(a, Activation) else (b, a)
        assert isinstance(a, Activation)
        a = Activation(a.addresses.expand(shape))
        if not isinstance(b, Activation):
            if as_affine and self._is_by_channel(b):
                return self._map(Op.AFFINE, a, affines=[self._affine(as_affine, b)])
            b = graph.filled(b, shape, axis)
        both = a, Activation(b.addresses.expand(shape))
        # With equal rows `a` stays first, since MAXIMUM keeps only its first operand's NaN.
        large, small = sorted((graph.matrix(x, axis, True) for x in both), key=lambda it: -it.rows)
        if large.rows * large.channels * graph.batch < math.prod(shape):
            small, large = graph.matrix(both[1], axis, True), graph.matrix(a, axis)
        layer = Layer(op, large.rows, large.channels, [large], skip=small)
        return graph.add(layer, shape, axis)

    def _is_by_channel(self, constant: Tensor | float) -> bool:
        if not isinstance(constant, Tensor) or constant.numel() == 1:
            return True
        sizes = [1] * (len(self._shape) - constant.dim()) + [*constant.shape]
        return len(sizes) > 1 and sizes[self._axis] == constant.numel()

    def _affine(self, as_affine: Callable[[Any], Any], value: Tensor | float) -> ScaleAndShift:
        constant = self._graph.constant(value)
        return lambda weights: as_affine(np.ravel(constant(weights)))

    def _reduce(self, op: Op, x: Activation, axes: Sequence[int]) -> Activation:
        dims, batch = x.addresses.dim(), self._graph.batch
        reduced = sorted(axis % dims for axis in axes or range(dims))
        _require(reduced[0] > 0, "a sum or a maximum over the batch")
        kept = [axis for axis in range(1, dims) if axis not in reduced]
        rows = math.prod(x.addresses.shape[axis] for axis in reduced)
        _require(len(x.addresses) == batch, "a batch that is merged with another axis")
        arranged = x.addresses.permute(0, *reduced, *kept).reshape(batch, rows, -1)
        source = self._graph.matrix(Activation(arranged), -1)
        result = self._graph.add(
            Layer(op, 1, source.channels, [source]), (batch, source.channels), 1
        )
        return Activation(result.addresses.reshape(self._shape))
