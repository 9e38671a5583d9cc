"""The parts of a chart. In an interval, an infinite end has no limit, and a null one is unknown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import polars as pl

from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import some_of

MOST_CURVES = 14
_MARGIN, _OPEN_MARGIN = 0.05, 0.16  # These are fractions of the range of the values.


class Limits(NamedTuple):
    """The range of values that a panel shows."""

    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float | None]) -> "Limits":
        """Leave more room on a side where an interval runs out of the panel."""
        known = np.array([value for value in values if value is not None], float)
        finite = known[np.isfinite(known)]
        low, high = (finite.min(), finite.max()) if len(finite) else (0, 1)
        if low == high == 0:
            high = 1
        span = high - low or abs(high)
        below, above = (_OPEN_MARGIN if end in known else _MARGIN for end in (-np.inf, np.inf))
        return cls(float(low - below * span), float(high + above * span))


@dataclass(frozen=True)
class Curve:
    """Some points, with the columns `x` and `y`. They may have `low` and `high`, and a `name`.

    On a screen, a point shows its `text` under the mouse, and a click on it gives its `name`.
    """

    points: pl.DataFrame
    label: str = ""
    """Its entry in the legend. Curves with the same label share one."""
    style: int = 0
    """The number of its colour and marker."""
    dash: int | None = None
    """The number of its dashes, if that has a meaning of its own."""
    mode: Literal["line", "points", "faint"] = "line"
    """A faint curve is a thin line behind the others."""
    is_minor: bool = False
    """Whether its points are pale, because they say little."""

    def band(self) -> pl.DataFrame:
        """Return `x`, `y`, `low` and `high` of the points whose interval is known."""
        if "low" not in self.points.columns:
            return pl.DataFrame(schema=dict.fromkeys(["x", "y", "low", "high"], pl.Float64))
        return self.points.select("x", "y", "low", "high").drop_nulls()


@dataclass(frozen=True, kw_only=True)
class CurvePanel:
    """Curves on one pair of axes."""

    x_axis: XAxis
    curves: Sequence[Curve]
    y_title: str = ""
    title: str = ""
    subtitle: str = ""
    levels: Mapping[str, float] = field(default_factory=dict)
    """Horizontal lines, by their labels."""
    is_share: bool = False
    includes: Sequence[float] = ()
    """Values that the vertical axis shows in any case."""
    diagram: Diagram | None = None
    """A board to draw beside the curves."""

    def limits(self) -> Limits:
        columns = (
            c.points.get_column(n, default=[]) for c in self.curves for n in ("y", "low", "high")
        )
        values = [value for column in columns for value in column]
        return Limits.around([*values, *self.levels.values(), *self.includes])


@dataclass(frozen=True, kw_only=True)
class DotPanel:
    """A row for each `label`, with a dot at its `value`, and an interval from `low` to `high`."""

    rows: pl.DataFrame
    x_title: str
    samples: pl.DataFrame | None = None
    """The `label` and `value` of smaller dots, such as those that a mean is taken over."""
    mark: float | None = None
    """Where to draw a vertical line."""
    is_share: bool = False

    def limits(self) -> Limits:
        samples: Iterable[float] = [] if self.samples is None else self.samples["value"]
        values = [*self.rows["value"], *self.rows["low"], *self.rows["high"], *samples, self.mark]
        return Limits.around(values)


@dataclass(frozen=True, kw_only=True)
class BarPanel:
    """Bars of equal length, each divided in proportion to some counts."""

    title: str
    parts: Sequence[str]
    bars: Mapping[str, Sequence[int]]
    """By its label, each bar's count of each part."""


@dataclass(frozen=True, kw_only=True)
class ScorePanel:
    """A square of cells, with a row and a column for each label."""

    labels: Sequence[str]
    cells: pl.DataFrame
    """Each has a `row`, a `column`, a `score` from 0 to 1, a frame if `is_framed`, and a `text`."""


@dataclass(frozen=True, kw_only=True)
class OpeningPanel:
    """One opening's board, share over time and results. A chart of these has no other panels."""

    title: str
    moves: str
    count: str
    diagram: Diagram
    shares: CurvePanel
    results: BarPanel
    line: str
    """What a player prefers from there, or nothing."""


Panel: TypeAlias = CurvePanel | DotPanel | BarPanel | ScorePanel | OpeningPanel


@dataclass(frozen=True, kw_only=True)
class Chart:
    """All that one figure shows."""

    title: str
    panels: Sequence[Panel]
    below: Sequence[CurvePanel] = ()
    """In a chart of openings, the panels of a last row. Each has its own legend."""
    columns: int = 1
    is_wide: bool = False
    """Whether it needs the width of a page, and not that of a column."""
    notes: Sequence[str] = ()
    """Sentences on how to read it. On paper they belong in the caption, as the title does."""
    key: Sequence[str] = ()
    """Sentences on what the numbers on an axis stand for. The figure itself says this."""
    omissions: Sequence[str] = ()
    """What is not drawn. The figure itself says this."""

    @property
    def caption(self) -> str:
        return " ".join([f"{self.title}.", *self.notes, *self.key])

    @property
    def footnote(self) -> str:
        return f"Not drawn: {'; '.join(self.omissions)}." if self.omissions else ""

    @property
    def remarks(self) -> list[str]:
        """How to read it, and then what it leaves out."""
        return [it for it in (" ".join([*self.notes, *self.key]), self.footnote) if it]

    @property
    def openings(self) -> list[OpeningPanel]:
        return [panel for panel in self.panels if isinstance(panel, OpeningPanel)]

    def with_only(self, label: str | None) -> "Chart":
        """Keep the curves with this label, in their styles. None keeps all."""
        if label is None:
            return self
        panels = (
            replace(panel, curves=[curve for curve in panel.curves if curve.label == label])
            for panel in self.panels
            if isinstance(panel, CurvePanel)
        )
        drawn = [it for it in panels if any(curve.points["y"].count() for curve in it.curves)]
        return replace(self, panels=drawn)

    def legend(self) -> list[Curve]:
        """Return the first curve with each label."""
        panels = (panel for panel in self.panels if isinstance(panel, CurvePanel))
        firsts: dict[str, Curve] = {}
        for curve in (curve for panel in panels for curve in panel.curves if curve.label):
            if len(curve.points):
                firsts.setdefault(curve.label, curve)
        return list(firsts.values())


def omitted(names: Sequence[str] | pl.Series, cause: str) -> list[str]:
    """Return one of a chart's `omissions`, or none if there are no names."""
    return [f"{some_of(list(names))} ({cause})"] * bool(len(names))


def spread(levels: Sequence[float], heights: Sequence[float], limits: Limits) -> list[float]:
    """Move labels of these `heights` apart, and keep them within limits. The highest is first."""
    places, edge = list(levels), limits.high
    for index, height in enumerate(heights):
        places[index] = min(places[index], edge - height / 2)
        edge = places[index] - height / 2
    edge = limits.low
    for index, height in reversed(list(enumerate(heights))):
        places[index] = max(places[index], edge + height / 2)
        edge = places[index] + height / 2
    return places
