"""A network as a list of layers, each of which computes one matrix for each position."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.cpu.steps import Op
from goleague.selfplay.networks.cpu.vectors import WIDE

NamedWeights: TypeAlias = Mapping[str, Array]
Constant: TypeAlias = Callable[[NamedWeights], Array | float]
"""Returns a constant, given a checkpoint's weights, so one graph can serve many checkpoints."""
ScaleAndShift: TypeAlias = Callable[[NamedWeights], tuple[Array | float, Array | float]]
"""Returns a scale and a shift. Each is one number, or one for each channel."""


class Untraceable(Exception):
    """The module does something that the kernels cannot."""


@dataclass(eq=False)
class Layer:
    """One step, and also the matrix that it computes."""

    op: Op
    rows: int
    channels: int
    inputs: list["Layer"] = field(default_factory=list)
    weights: Constant | None = None
    """[outputs, inputs] and any taps; or for FILL, [rows, channels]."""
    taps: int = 1
    places: Array | None = None
    """For GATHER: [2, rows, channels] has the index of an input, and an offset in its matrix."""

    # WINOGRAD, SCATTER, MATMUL and AFFINE then apply these, in this order.
    affines: list[ScaleAndShift] = field(default_factory=list)
    term: "Layer | None" = None
    """It has one row, which is added to every row."""
    skip: "Layer | None" = None
    """It is added too, except by MULTIPLY and MAXIMUM, for which it is the second operand."""
    ends_in_relu: bool = False

    input_affines: list[ScaleAndShift] | None = None
    """Given these, WINOGRAD first applies them and a ReLU to its input."""

    @property
    def width(self) -> int:
        """The channels with their padding."""
        return -(-self.channels // WIDE) * WIDE

    @property
    def operands(self) -> list["Layer"]:
        return [*self.inputs, *filter(None, (self.term, self.skip))]


@dataclass(frozen=True)
class Graph:
    """The layers in the order in which they run. The inputs are READ, and the outputs WRITE."""

    layers: list[Layer]
    input_shapes: tuple[tuple[int, ...], ...]
    output_shapes: tuple[tuple[int, ...] | None, ...]
    """The shapes are those of one position. None stands for an output that was None."""
    is_reusable: bool
    """Whether all its constants come from named weights, so that others may replace those."""
