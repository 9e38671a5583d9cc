"""Merge each norm, sum and ReLU into the convolution or the linear layer beside it."""

from collections import Counter
from dataclasses import fields

from goleague.selfplay.networks.compiler.graph import Layer
from goleague.selfplay.networks.cpu.steps import Op


def fused(layers: list[Layer]) -> list[Layer]:
    """Return the layers that remain. It changes them in place."""
    layers = _needed(layers)
    uses = Counter(operand for layer in layers for operand in layer.operands)
    for layer in layers:
        if layer.op == Op.AFFINE:
            _absorb_source(layer, uses)
    for layer in layers:
        if layer.op == Op.WINOGRAD:
            _absorb_activation(layer)
    return _needed(layers)


def _needed(layers: list[Layer]) -> list[Layer]:
    needed = {layer for layer in layers if layer.op in (Op.READ, Op.WRITE)}
    for layer in reversed(layers):
        if layer in needed:
            needed.update(layer.operands)
    return [layer for layer in layers if layer in needed]


def _absorb_source(layer: Layer, uses: Counter[Layer]) -> None:
    """Make a layer that only scales, adds or applies a ReLU do its input's work as well."""
    choices: list[tuple[Layer, Layer | None]] = [(layer.inputs[0], layer.skip)]
    if layer.skip and layer.skip.rows == layer.rows:  # A sum may take its operands in any order.
        choices.append((layer.skip, layer.inputs[0]))
    for source, addend in choices:
        if uses[source] > 1 or source.op > Op.AFFINE or source.ends_in_relu:
            continue
        addends = sorted(filter(None, (source.term, source.skip, addend)), key=lambda it: it.rows)
        has_room = len(addends) < 2 or (len(addends) == 2 and addends[0].rows == 1)
        if has_room and not (layer.affines and addends):
            affines, ends_in_relu = source.affines + layer.affines, layer.ends_in_relu
            for field in fields(Layer):
                setattr(layer, field.name, getattr(source, field.name))
            layer.affines, layer.ends_in_relu = affines, ends_in_relu
            layer.term, layer.skip = [None, None, *addends][-2:]
            return


def _absorb_activation(layer: Layer) -> None:
    """Apply a norm and a ReLU while the input is transformed, which costs almost nothing."""
    source = layer.inputs[0]
    if source.op == Op.AFFINE and source.ends_in_relu and not (source.term or source.skip):
        layer.inputs, layer.input_affines = source.inputs, source.affines
