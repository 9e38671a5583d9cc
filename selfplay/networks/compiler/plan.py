"""Give each layer of a graph its place in memory and among the weights."""

import math
from collections import defaultdict

import numpy as np
import torch

from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.networks.compiler.fusion import fused
from goleague.selfplay.networks.compiler.graph import Graph, Layer, NamedWeights, ScaleAndShift
from goleague.selfplay.networks.cpu import winograd_weights
from goleague.selfplay.networks.cpu.steps import STEP, Op
from goleague.selfplay.networks.cpu.transforms import CELLS, TILE, tile_for
from goleague.selfplay.networks.cpu.vectors import WIDE


class Plan:
    """The steps of a graph in one arithmetic. Checkpoints of one structure share it."""

    def __init__(self, graph: Graph, is_int16: bool) -> None:
        self.is_int16 = is_int16
        self.input_shapes, self.output_shapes = graph.input_shapes, graph.output_shapes
        self.is_reusable = graph.is_reusable
        layers = fused(graph.layers)
        zeros = Layer(Op.FILL, 1, max(layer.width for layer in layers), weights=lambda _: 0.0)
        self._layers = [zeros, *layers]
        self._places, self.stride = _allocate(self._layers)
        tiled = [layer for layer in layers if layer.op == Op.WINOGRAD]
        self.channels = max((max(it.width, it.inputs[0].width) for it in tiled), default=0)
        self.tiles = max((math.ceil(math.isqrt(it.rows) / TILE) ** 2 for it in tiled), default=1)
        self.steps = np.zeros(len(self._layers), STEP)
        self._size = 0
        self._sections = [
            self._fill_step(step, layer)
            for step, layer in zip(self.steps, self._layers, strict=True)
        ]
        for op, field in (Op.READ, "x"), (Op.WRITE, "y"):
            steps = self.steps[is_chosen := self.steps["op"] == op]
            sizes = steps["rows"] * steps["channels"]
            self.steps[field][is_chosen] = np.cumsum(sizes) - sizes

    def pack(self, named: NamedWeights) -> Array:
        """Return one checkpoint's weights in the layout that the steps read."""
        weights = aligned_zeros(self._size)
        with np.errstate(all="ignore"):  # Whatever is not finite shows in the outputs.
            for layer, sections in zip(self._layers, self._sections, strict=True):
                self._pack_layer(layer, named, {k: weights[part] for k, part in sections.items()})
        return weights

    def _fill_step(self, step: Record, layer: Layer) -> dict[str, slice]:
        """Return the parts of the weights that the step reads, by the names of its fields."""
        x, places = layer.inputs[0] if layer.inputs else layer, self._places
        is_reduction = layer.op in (Op.SUM_ROWS, Op.MAX_ROWS)
        step["op"], step["rows"] = layer.op, x.rows if is_reduction else layer.rows
        step["side"], step["taps"] = math.isqrt(layer.rows), layer.taps
        step["tile"] = tile_for(step["side"])
        step["channels"], step["inputs"], step["outputs"] = layer.channels, x.width, layer.width
        step["x"], step["y"] = places[x], places[layer]
        step["floor"] = 0 if layer.ends_in_relu else -math.inf
        step["is_activated"] = layer.input_affines is not None
        if layer.term:
            step["term"] = places[layer.term]
        if layer.skip:
            step["skip"] = places[layer.skip]
            step["skip_stride"] = layer.skip.width if layer.skip.rows > 1 else 0
        sections = {}
        for field, size in self._sizes(layer, x.width).items():
            step[field], sections[field] = self._size, slice(self._size, self._size + size)
            self._size += size
        return sections

    def _sizes(self, layer: Layer, inputs: int) -> dict[str, int]:
        width = layer.width
        finish = {"unit": width, "bias": width}
        match layer.op:
            case Op.WINOGRAD:
                cells = CELLS * inputs * width // (2 if self.is_int16 else 1)
                return {"scale": inputs, "shift": inputs, **finish, "weights": cells}
            case Op.SCATTER | Op.MATMUL:
                return {"weights": layer.taps**2 * inputs * width, **finish}
            case Op.AFFINE:
                return finish
            case Op.GATHER | Op.FILL:
                return {"weights": layer.rows * width}
        return {}

    def _pack_layer(self, layer: Layer, named: NamedWeights, parts: dict[str, Array]) -> None:
        if layer.op <= Op.AFFINE:
            _write_affine(layer.affines, named, layer.channels, parts["unit"], parts["bias"])
        if layer.input_affines is not None:
            channels = layer.inputs[0].channels
            _write_affine(layer.input_affines, named, channels, parts["scale"], parts["shift"])
        if layer.places is not None:
            starts = np.array([self._places[source] for source in layer.inputs])
            target = parts["weights"].view(np.int32).reshape(layer.rows, -1)
            target[:, : layer.channels] = starts[layer.places[0]] + layer.places[1]
        elif layer.weights and layer.op == Op.FILL:
            parts["weights"].reshape(layer.rows, -1)[:, : layer.channels] = layer.weights(named)
        elif layer.weights:
            self._pack_filters(layer, np.asarray(layer.weights(named)), parts)

    def _pack_filters(self, layer: Layer, filters: Array, parts: dict[str, Array]) -> None:
        outputs, inputs, taps = layer.width, layer.inputs[0].width, layer.taps
        padded, target = np.zeros((outputs, inputs, taps, taps), np.float32), parts["weights"]
        padded[: len(filters), : filters.shape[1]] = filters.reshape(len(filters), -1, taps, taps)
        if layer.op == Op.MATMUL:
            target.reshape(-1, inputs, WIDE)[:] = padded.reshape(-1, WIDE, inputs).swapaxes(1, 2)
        elif layer.op == Op.SCATTER:
            target[:] = np.moveaxis(padded[..., ::-1, ::-1], 0, -1).ravel()
        elif self.is_int16:
            parts["unit"] *= winograd_weights.write_in_int16(padded, target)
        else:
            winograd_weights.write_in_float32(padded, target)


def aligned_zeros(size: int) -> Array:
    """Return float32 zeros that start on a cache line, which NumPy's own do not."""
    return torch.zeros(size, dtype=torch.float32, device="cpu").numpy()


def _write_affine(
    affines: list[ScaleAndShift], named: NamedWeights, channels: int, scale: Array, shift: Array
) -> None:
    """Write the one scale and shift that do the same as all these in turn."""
    scale, shift = scale[:channels], shift[:channels]
    scale[:] = 1
    for affine in affines:
        factor, offset = affine(named)
        scale *= factor
        shift *= factor
        shift += offset


def _allocate(layers: list[Layer]) -> tuple[dict[Layer, int], int]:
    """Return each layer's offset in a position's memory, and the size of that memory.

    A matrix that is no longer needed gives its place to a later one, so that less must be cached.
    """
    last_use = {operand: layer for layer in layers for operand in layer.operands}
    places: dict[Layer, int] = {}
    free: dict[int, list[int]] = defaultdict(list)
    end = 0
    for layer in layers:
        if reusable := free[size := layer.rows * layer.width]:
            places[layer] = reusable.pop()
        else:
            places[layer], end = end, end + size
        for operand in dict.fromkeys(layer.operands):
            if last_use[operand] is layer:
                free[operand.rows * operand.width].append(places[operand])
    return places, end
