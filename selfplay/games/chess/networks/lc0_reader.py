"""Read Lc0's `.pb.gz` files: one protocol buffer, whose fields are known by their numbers.

The file stores no shapes. A layer's inputs are those that the layer before gives, and its outputs
follow from the number of its weights.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.chess.features.lc0 import PLANES
from goleague.selfplay.games.chess.features.move_tables import LC0_MOVES, LC0_PLANES
from goleague.selfplay.games.chess.networks.lc0_model import Lc0Block, Lc0Net
from goleague.selfplay.games.chess.networks.lc0_onnx import lc0_onnx
from goleague.selfplay.networks.formats import damaged, diverged, unzipped
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.protobuf import ProtoMessage

_FORMAT, _WEIGHTS, _ONNX = 4, 10, 11  # The fields of the file.
_STEM, _BLOCKS, _ATTENTION_LAYERS = 1, 2, 27  # Those of its weights.
_FIRST_POLICY_CONV, _POLICY_CONV, _POLICY_DENSE = 11, 3, 4
_VALUE_CONV, _VALUE_HIDDEN, _VALUE_DENSE = 6, 7, 9
_ONNX_HEADS = {"policy": 6, "wdl": 5, "value": 4}

_OLD_BODIES, _BODIES, _ATTENTION_BODIES = (0, 1, 2), (3, 4), (6, 7, 134)
_CONVOLUTION, _ATTENTION = 2, 3
_WDL = 2
_ACTIVATIONS = nn.ReLU, nn.Mish
_INPUTS = {2: "castling squares", **dict.fromkeys((3, 4, 5, 132, 133), "canonical boards")}
_EPSILON = 1e-5

_AS_ENGINE = (
    "play it through Lc0: one file as the player lc0@weights=FILE,nodes=100, or a pool with "
    "--engine-template 'lc0 --weights={checkpoint}'."
)


class _Lc0Format(NamedTuple):
    """What a file says of its architecture. The oldest say nothing, and have 0 for each."""

    inputs: int
    body: int
    policy: int
    value: int
    activation: int

    @classmethod
    def of(cls, file: ProtoMessage) -> "_Lc0Format":
        stated = cls(*map(file.message(_FORMAT).message(2).integer, (1, 3, 4, 5, 7)))
        return stated._replace(policy=0, value=0) if stated.body in _OLD_BODIES else stated


def read_lc0(path: Path) -> Network:
    try:
        file = ProtoMessage(unzipped(path))
        if (stated := _Lc0Format.of(file)).inputs > 1:  # An export would need the same planes.
            meaning = _INPUTS.get(stated.inputs, "unknown")
            raise PlayerError(
                f"it is an Lc0 network with input format {stated.inputs} ({meaning}), and league "
                "has only format 1.",
                f"To rate it, {_AS_ENGINE}",
            )
        if _ONNX in file:
            return _embedded(file.message(_ONNX))
        if _WEIGHTS not in file:
            raise ValueError("it ends before its weights")
        if what := _unsupported(stated, weights := file.message(_WEIGHTS)):
            raise PlayerError(
                f"it is an Lc0 network with {what}, which league cannot run.",
                f"Convert it with `lc0 leela2onnx --input=FILE --output=NEW.onnx`, or {_AS_ENGINE}",
            )
        return _network(stated, weights).eval().requires_grad_(False)
    except ValueError as error:
        raise damaged(str(error)) from error


def _unsupported(stated: _Lc0Format, weights: ProtoMessage) -> str | None:
    if stated.body in _ATTENTION_BODIES or _ATTENTION_LAYERS in weights:
        return "an attention body"
    if stated.policy == _ATTENTION:
        return "an attention policy"
    is_known = {
        "body": stated.body in _OLD_BODIES + _BODIES,
        "policy": stated.policy <= _CONVOLUTION,
        "value": stated.value <= _WDL,
        "activation": stated.activation < len(_ACTIVATIONS),
    }
    unknown = (part for part in is_known if not is_known[part])
    return next((f"the unknown {part} format {getattr(stated, part)}" for part in unknown), None)


def _embedded(onnx: ProtoMessage) -> Network:
    names = {head: bytes(onnx.data(field)).decode() for head, field in _ONNX_HEADS.items()}
    heads = ["policy", "wdl" if names["wdl"] else "value"]
    if not all(names[head] for head in heads):
        raise ValueError("its ONNX model has no policy or no value")
    model = bytes(onnx.data(1))
    return lc0_onnx(model, len(model), ",".join(f"{head}={names[head]}" for head in heads))


def _network(stated: _Lc0Format, weights: ProtoMessage) -> Lc0Net:
    """The head that predicts the moves left is not read."""
    activation = _ACTIVATIONS[stated.activation]()
    stem = _convolution(weights.message(_STEM), PLANES, 3)
    channels = stem.out_channels
    blocks = [_block(block, channels, activation) for block in weights.messages(_BLOCKS)]

    if stated.policy == _CONVOLUTION:
        first = _convolution(weights.message(_FIRST_POLICY_CONV), channels, 3)
        last = _convolution(weights.message(_POLICY_CONV), first.out_channels, 3, LC0_PLANES)
        policy = nn.Sequential(first, activation, last, nn.Flatten())
    else:
        first = _convolution(weights.message(_POLICY_CONV), channels, 1)
        dense = _dense(weights, _POLICY_DENSE, 64 * first.out_channels, LC0_MOVES)
        policy = nn.Sequential(first, activation, nn.Flatten(), dense)

    first = _convolution(weights.message(_VALUE_CONV), channels, 1)
    hidden = _dense(weights, _VALUE_HIDDEN, 64 * first.out_channels)
    results = _dense(weights, _VALUE_DENSE, hidden.out_features, 3 if stated.value == _WDL else 1)
    value = nn.Sequential(first, activation, nn.Flatten(), hidden, activation, results)
    return Lc0Net([stem, activation, *blocks], policy, value)


def _block(block: ProtoMessage, channels: int, activation: nn.Module) -> Lc0Block:
    first, second = (_convolution(block.message(n), channels, 3, channels) for n in (1, 2))
    excitation = None
    if 3 in block:
        squeeze = _dense(unit := block.message(3), 1, channels)
        expand = _dense(unit, 3, squeeze.out_features, 2 * channels)
        excitation = nn.Sequential(squeeze, activation, expand)
    return Lc0Block(nn.Sequential(first, activation, second), excitation, activation)


def _convolution(unit: ProtoMessage, inputs: int, side: int, outputs: int = 0) -> nn.Conv2d:
    """Merge the norm into it. The field that Lc0 names after a deviation holds the variance."""
    filters = _matrix(unit.message(1), inputs * side**2, outputs)
    bias, mean, variance, gamma, beta = (
        _vector(unit.message(field), len(filters), default)
        for field, default in enumerate((0, 0, 1, 1, 0), start=2)
    )
    if unit.message(3).data(3):
        scale = gamma / np.sqrt(np.maximum(variance, 0) + _EPSILON)
        filters, bias = filters * scale[:, None], (bias - mean) * scale + beta
    layer = nn.Conv2d(inputs, len(filters), side, padding=side // 2, device="meta")
    _fill(layer, filters, bias)
    return layer


def _dense(holder: ProtoMessage, field: int, inputs: int, outputs: int = 0) -> nn.Linear:
    """Its bias is in the field after its weights."""
    matrix = _matrix(holder.message(field), inputs, outputs)
    layer = nn.Linear(inputs, len(matrix), device="meta")
    _fill(layer, matrix, _vector(holder.message(field + 1), len(matrix), 0))
    return layer


def _fill(layer: nn.Conv2d | nn.Linear, weights: Array, bias: Array) -> None:
    layer.weight = nn.Parameter(torch.from_numpy(weights).float().view(layer.weight.shape))
    layer.bias = nn.Parameter(torch.from_numpy(bias).float())


def _matrix(array: ProtoMessage, inputs: int, outputs: int) -> Array:
    """Return [outputs, inputs]. If `outputs` is 0, there may be any number of them."""
    numbers = _numbers(array)
    if not numbers.size or numbers.size != (outputs or numbers.size // inputs) * inputs:
        raise ValueError(f"a layer with {inputs:,} inputs has {numbers.size:,} weights")
    return numbers.reshape(-1, inputs)


def _vector(array: ProtoMessage, outputs: int, default: float) -> Array:
    if (numbers := _numbers(array)).size not in (0, outputs):
        raise ValueError(f"a layer with {outputs:,} outputs has {numbers.size:,} numbers for them")
    return numbers if numbers.size else np.full(outputs, default, np.float64)


def _numbers(array: ProtoMessage) -> Array:
    data, low, high = array.data(3), array.real(1), array.real(2)
    if not np.isfinite([low, high]).all():
        raise diverged()
    numbers: Array
    match array.integer(4):
        case 0 | 1:
            numbers = low + (high - low) / 65535 * np.frombuffer(data, "<u2")
        case 2:
            numbers = np.frombuffer(data, "<f2")
        case 3:  # A bfloat16 is the upper half of a float32.
            numbers = (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
        case 4:
            numbers = np.frombuffer(data, "<f4")
        case other:
            raise PlayerError(
                f"it is an Lc0 network whose numbers have the unknown encoding {other}.",
                f"To rate it, {_AS_ENGINE}",
            )
    if not np.isfinite(numbers).all():
        raise diverged()
    return numbers.astype(np.float64)
