"""Draw a panel of curves, with their bands."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.markers import CARETDOWN, CARETUP
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from goleague.analysis.charts.chart import Curve, CurvePanel, Limits
from goleague.analysis.charts.x_axis import XAxis, short
from goleague.analysis.printing.levels import draw_levels
from goleague.analysis.printing.style import colour, pen
from goleague.analysis.printing.typesetter import Typesetter

Y_AXIS_INCHES = 0.6
_MOST_MARKERS, _FEW_MARKERS, _FEW_CURVES, _MOST_ARROWS = 24, 8, 4, 12
_TICK_INCHES = 0.42


def draw_curves(
    axes: Axes, panel: CurvePanel, size: tuple[float, float], typesetter: Typesetter
) -> None:
    """`size` is about the width and the height that the panel will have, in inches."""
    (width, height), limits = size, panel.limits()
    count = sum(curve.mode == "line" for curve in panel.curves)
    for curve in panel.curves:
        x = _coordinates(panel.x_axis, curve.points["x"])
        label = typesetter.text(curve.label)
        axes.plot(x, curve.points["y"].to_numpy(), label=label, **line_of(curve, count))
        _draw_interval(axes, curve, panel.x_axis, limits, 0.22 if count <= _FEW_CURVES else 0.1)
    axes.set(xscale="log" if panel.x_axis.is_log else "linear")
    axes.set(ylim=limits, ylabel=typesetter.text(panel.y_title))
    mark_numbers(axes.yaxis, panel.is_share, 1.3 * height)
    beside = draw_levels(axes, panel.levels, (width - Y_AXIS_INCHES, height), typesetter)
    _draw_x_axis(axes, panel.x_axis, width - Y_AXIS_INCHES - beside, typesetter)


def line_of(curve: Curve, count: int) -> dict[str, Any]:
    """Return the keywords that draw one of `count` curves."""
    line, points = pen(curve.style, curve.dash), len(curve.points)
    if curve.mode == "faint":
        return line | {"marker": "", "linewidth": 0.45, "alpha": 0.65, "zorder": 1.5}
    if curve.is_minor:
        return line | {"linestyle": "none", "alpha": 0.35, "zorder": 1.5}
    if curve.mode == "points":
        return line | {"linestyle": "none", "zorder": 3}
    if points <= (_MOST_MARKERS if count <= _FEW_CURVES else _FEW_MARKERS):
        return line
    if count == 1:
        return line | {"marker": ""}
    step = math.ceil(points / _FEW_MARKERS)
    return line | {"markevery": (curve.style % step, step)}  # Each curve's are at other places.


def mark_numbers(axis: Axis, is_share: bool, inches: float) -> None:
    def label(value: float, _: object) -> str:
        text = f"{100 * value:z.4g}%" if is_share else f"{value:z,.8g}"
        return text.replace("-", "−")

    axis.set_major_locator(_evenly(inches))
    axis.set_major_formatter(FuncFormatter(label))


def draw_arrows(axes: Axes, x: Any, y: Any, marker: int, ink: Any) -> None:
    """Mark the ends of intervals that have no limit."""
    style: dict[str, Any] = {"color": ink, "markersize": 5, "clip_on": False, "in_layout": False}
    axes.plot(x, y, linestyle="none", marker=marker, zorder=4, gid="no-limit", **style)


def _evenly(inches: float, is_whole: bool = False) -> MaxNLocator:
    return MaxNLocator(max(3, round(inches / _TICK_INCHES)), steps=[1, 2, 5, 10], integer=is_whole)


def _coordinates(axis: XAxis, values: Iterable[Any]) -> np.ndarray:
    if axis.is_text:
        place = {value: index for index, value in enumerate(axis.values)}
        return np.array([place[value] for value in values])
    return np.array(axis.coordinates(values))


def _draw_interval(axes: Axes, curve: Curve, axis: XAxis, limits: Limits, alpha: float) -> None:
    """A band has a gap where the interval is unknown, and a point with no neighbour has a bar."""
    if (band := curve.band()).is_empty():
        return
    x, ink = _coordinates(axis, curve.points["x"]), colour(curve.style)
    low, high = (curve.points[end].clip(*limits).to_numpy() for end in ("low", "high"))
    is_known = ~np.isnan(low + high)
    is_joined = np.pad(is_known & (curve.mode != "points"), 1)
    if (is_alone := is_known & ~is_joined[:-2] & ~is_joined[2:]).any():
        axes.vlines(x[is_alone], low[is_alone], high[is_alone], color=ink, linewidth=0.7)
    if (is_known & ~is_alone).any():
        axes.fill_between(x, low, high, is_known, color=ink, alpha=alpha, linewidth=0)
    for end, edge, marker in zip(("low", "high"), limits, (CARETDOWN, CARETUP), strict=True):
        if len(rows := band.filter(pl.col(end).is_infinite())):
            rows = rows.gather_every(1 + len(rows) // _MOST_ARROWS)
            x = _coordinates(axis, rows["x"])
            axes.vlines(x, rows["y"].to_numpy(), edge, color=ink, linewidth=0.5)
            draw_arrows(axes, x, [edge] * len(x), marker, ink)


def _draw_x_axis(axes: Axes, axis: XAxis, inches: float, typesetter: Typesetter) -> None:
    title = axis.title + ", log scale" * axis.is_log
    axes.set_xlabel(typesetter.wrapped(title, inches + 0.2, "medium"))
    axes.xaxis.set_minor_locator(NullLocator())
    if axis.is_text:
        names = [typesetter.wrapped(name, inches / 3) for name in axis.values]
        _mark(axes, dict(enumerate(names)), inches, typesetter)
    elif ticks := axis.ticks(is_narrow=inches < 1.2):
        _mark(axes, ticks, inches, typesetter)
    else:
        axes.xaxis.set_major_locator(_evenly(inches, axis.values.dtype.is_integer()))
        label = "{:.0f}".format if axis.is_calendar else short
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: label(x).replace("-", "−")))


def _mark(axes: Axes, ticks: dict[Any, str], inches: float, typesetter: Typesetter) -> None:
    """Label the ticks from the left, and skip those that would touch the one before."""
    places = sorted(ticks)
    scaled = axes.xaxis.get_transform().transform(np.array([*axes.get_xlim(), *places], float))
    centres = inches * (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])
    labels, taken = {}, -np.inf
    for place, centre in zip(places, centres, strict=True):
        half = max(map(typesetter.width, ticks[place].split("\n"))) / 2 + 0.01
        if centre - half > taken:
            labels[place], taken = ticks[place], centre + half
    axes.set_xticks(list(labels), list(labels.values()))
