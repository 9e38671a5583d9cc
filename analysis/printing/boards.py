"""Draw the SVG of a diagram with Matplotlib: its rectangles, circles, lines and text."""

import re
from typing import Any
from xml.etree import ElementTree

from matplotlib.axes import Axes
from matplotlib.patches import Circle, PathPatch, Rectangle
from matplotlib.path import Path

from goleague.analysis.diagram import Diagram
from goleague.analysis.printing.typesetter import POINTS_AN_INCH, Typesetter

_NUMBER = r"-?[\d.]+"


def draw_board(axes: Axes, diagram: Diagram, inches: float, typesetter: Typesetter) -> None:
    """`inches` is the width that the axes will have."""
    end, points_a_unit = diagram.start + diagram.width, inches * POINTS_AN_INCH / diagram.width
    axes.set(xlim=(diagram.start, end), ylim=(end, diagram.start), aspect="equal")
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.set_xlabel(typesetter.wrapped(diagram.caption, inches), size="small")
    for order, shape in enumerate(map(ElementTree.fromstring, diagram.shapes)):
        paint: dict[str, Any] = {
            "facecolor": shape.get("fill", "none"),
            "edgecolor": shape.get("stroke", "none"),
            "linewidth": points_a_unit * float(shape.get("stroke-width", 0)),
            "alpha": float(shape.attrib["opacity"]) if "opacity" in shape.attrib else None,
            "zorder": order,
        }
        match shape.tag:
            case "rect":
                x, y, width, height = _numbers(shape, "x", "y", "width", "height")
                axes.add_artist(Rectangle((x, y), width, height, **paint))
            case "circle":
                x, y, radius = _numbers(shape, "cx", "cy", "r")
                axes.add_artist(Circle((x, y), radius, **paint))
            case "path":
                axes.add_artist(PathPatch(_path(shape.attrib["d"]), capstyle="projecting", **paint))
            case "text":
                x, y, scale = map(float, re.findall(_NUMBER, shape.attrib["transform"]))
                drop, size = (scale * value for value in _numbers(shape, "y", "font-size"))
                font = {"size": size * points_a_unit, "color": paint["facecolor"], "zorder": order}
                axes.text(x, y + drop, shape.text or "", ha="center", in_layout=False, **font)


def _numbers(shape: ElementTree.Element, *names: str) -> list[float]:
    return [float(shape.attrib[name]) for name in names]


def _path(steps: str) -> Path:
    """Read moves, and horizontal and vertical lines."""
    vertices, codes = [(0.0, 0.0)], [Path.MOVETO]
    for kind, first, second in re.findall(rf"([MHV])({_NUMBER}) ?({_NUMBER})?", steps):
        (x, y), value = vertices[-1], float(first)
        vertices.append((x, value) if kind == "V" else (value, float(second) if second else y))
        codes.append(Path.MOVETO if kind == "M" else Path.LINETO)
    return Path(vertices, codes)
