"""Draw the panels that have a row for each name: dots with intervals, and divided bars."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.markers import CARETLEFT, CARETRIGHT

from goleague.analysis.charts.chart import BarPanel, DotPanel
from goleague.analysis.printing.curves import draw_arrows, mark_numbers
from goleague.analysis.printing.style import GREY, GUIDE, colour
from goleague.analysis.printing.typesetter import Typesetter

_LABELS_SHARE, _ROW_GAP, _BAR_INCHES = 0.45, 0.05, 0.24


def draw_dots(axes: Axes, panel: DotPanel, width: float, typesetter: Typesetter) -> float:
    """Returns the height in inches that the rows need."""
    labels = [typesetter.wrapped(label, _LABELS_SHARE * width) for label in panel.rows["label"]]
    heights = np.array([typesetter.height(label) + _ROW_GAP for label in labels])
    rows = panel.rows.with_columns(place=heights.cumsum() - heights / 2)
    limits, ink = panel.limits(), colour(0)
    if panel.samples is not None:
        samples = panel.samples.join(rows.select("label", "place"), "label")
        axes.plot(samples["value"], samples["place"], "|", color=GREY, markersize=6)
    known = rows.drop_nulls(["low", "high"])
    low, high = (known[end].clip(*limits).to_numpy() for end in ("low", "high"))
    axes.hlines(known["place"].to_numpy(), low, high, color=ink, linewidth=0.9)
    axes.plot(rows["value"], rows["place"], "o", color=ink)
    for end, edge, marker in zip(("low", "high"), limits, (CARETLEFT, CARETRIGHT), strict=True):
        if len(places := known.filter(pl.col(end).is_infinite())["place"]):
            draw_arrows(axes, [edge] * len(places), places, marker, ink)
    if panel.mark is not None:
        axes.axvline(panel.mark, **GUIDE)
    axes.set_yticks(rows["place"].to_list(), labels)
    axes.set(xlim=limits, ylim=(heights.sum(), 0))
    axes.set_xlabel(typesetter.wrapped(panel.x_title, (1 - _LABELS_SHARE) * width, "medium"))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", color="0.9", linewidth=0.4)
    mark_numbers(axes.xaxis, panel.is_share, (1 - _LABELS_SHARE) * width)
    return float(heights.sum())


def part_colours() -> list[Any]:
    """Return the colours of a bar's wins, draws and losses."""
    return [colour(0), "0.9", colour(1)]


def draw_bars(axes: Axes, panel: BarPanel, typesetter: Typesetter) -> float:
    """Returns the height in inches that the bars need. Their counts stand to their right."""
    counts = np.array(list(panel.bars.values()))
    shares, places = counts / counts.sum(axis=1, keepdims=True).clip(1), range(len(counts))
    starts = shares.cumsum(axis=1) - shares
    for index, (part, ink) in enumerate(zip(panel.parts, part_colours(), strict=True)):
        axes.barh(places, shares[:, index], 0.7, starts[:, index], color=ink, label=part)
    for place, bar in zip(places, counts, strict=True):
        text = " / ".join(f"{count:,}" for count in bar)
        axes.text(1.02, place, text, va="center", size="small")
    axes.set_yticks(places, list(map(typesetter.text, panel.bars)))
    axes.set(xlim=(0, 1), ylim=(len(counts) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    mark_numbers(axes.xaxis, is_share=True, inches=2)
    return _BAR_INCHES * len(counts)
