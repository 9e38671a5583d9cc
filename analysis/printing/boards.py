"""Draw the SVG of a diagram with Matplotlib: its rectangles, circles, paths, text and groups."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, fromstring

from matplotlib.axes import Axes
from matplotlib.patches import Circle, Patch, PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from goleague.analysis.diagram import Diagram
from goleague.analysis.printing.typesetter import POINTS_AN_INCH, Typesetter

_NUMBER = r"-?[\d.]+"
_CODES = {"M": Path.MOVETO, "Q": Path.CURVE3, "C": Path.CURVE4, "Z": Path.CLOSEPOLY}
_CAPS = {"square": "projecting", "round": "round"}
_SMALL = 6  # The width of a square in points, below which a diagram has its `small_symbols`.


def draw_board(axes: Axes, diagram: Diagram, inches: float, typesetter: Typesetter) -> None:
    """`inches` is the width that the axes will have."""
    end, points_a_unit = diagram.start + diagram.width, inches * POINTS_AN_INCH / diagram.width
    rows = diagram.top + diagram.height, diagram.top
    axes.set(xlim=(diagram.start, end), ylim=rows, aspect="equal")
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(typesetter.wrapped(diagram.caption, inches), size="small")
    symbols = {**diagram.symbols, **(diagram.small_symbols if points_a_unit < _SMALL else {})}
    shapes = (_flattened(fromstring(shape), symbols, Affine2D()) for shape in diagram.shapes)
    for order, (shape, place) in enumerate(chain.from_iterable(shapes)):
        points, fill = points_a_unit * abs(place.get_matrix()[0, 0]), shape.get("fill", "none")
        if shape.tag == "text":
            drop, size = _numbers(shape, "y", "font-size")
            x, y = place.transform((0, drop))
            font: dict[str, Any] = {"size": size * points, "color": fill, "zorder": order}
            axes.text(x, y, shape.text or "", ha="center", in_layout=False, **font)
            continue
        paint: dict[str, Any] = {
            "facecolor": fill,
            "edgecolor": shape.get("stroke", "none"),
            "linewidth": points * float(shape.get("stroke-width", 0)),
            "alpha": float(shape.attrib["opacity"]) if "opacity" in shape.attrib else None,
            "capstyle": _CAPS.get(shape.get("stroke-linecap", ""), "butt"),
            "joinstyle": shape.get("stroke-linejoin", "miter"),
        }
        patch = _patch(shape)
        patch.set(transform=place + axes.transData, zorder=order, **paint)
        axes.add_artist(patch)


def _flattened(
    shape: Element, symbols: Mapping[str, str], outer: Affine2D
) -> Iterator[tuple[Element, Affine2D]]:
    """Yield each plain shape with its groups' paint, and what takes it to the board's units.

    A `transform` is always a `translate` and then a `scale`, which turns a shape if negative.
    """
    x, y, scale = map(float, re.findall(_NUMBER, shape.attrib.pop("transform", "0 0 1")))
    if shape.tag == "use":
        x, y = _numbers(shape, "x", "y")
        shape = fromstring(f"<g>{symbols[shape.attrib['href'][1:]]}</g>")
    place = Affine2D(outer.get_matrix() @ Affine2D().scale(scale).translate(x, y).get_matrix())
    if shape.tag != "g":
        yield shape, place
    for child in shape:
        child.attrib = shape.attrib | child.attrib
        yield from _flattened(child, symbols, place)


def _patch(shape: Element) -> Patch:
    if shape.tag == "rect":
        x, y, width, height = _numbers(shape, "x", "y", "width", "height")
        return Rectangle((x, y), width, height)
    if shape.tag == "circle":
        x, y, radius = _numbers(shape, "cx", "cy", "r")
        return Circle((x, y), radius)
    return PathPatch(_path(shape.attrib["d"]))


def _numbers(shape: Element, *names: str) -> list[float]:
    return [float(shape.attrib[name]) for name in names]


def _path(steps: str) -> Path:
    """Read moves, lines and Bézier curves, in absolute coordinates."""
    vertices, codes = [(0.0, 0.0)], [Path.MOVETO]
    for kind, text in re.findall("([MLHVQCZ])([^A-Z]*)", steps):
        (x, y), values = vertices[-1], list(map(float, re.findall(_NUMBER, text)))
        values = {"H": [*values, y], "V": [x, *values], "Z": [x, y]}.get(kind, values)
        vertices += zip(values[::2], values[1::2], strict=True)
        codes += [_CODES.get(kind, Path.LINETO)] * (len(values) // 2)
    return Path(vertices[1:], codes[1:])
