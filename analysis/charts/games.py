"""The charts of what games show: lines over time, style over time, and a review."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel, omitted
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.formatting import chance_title, counted, shortened
from goleague.analysis.openings import wording
from goleague.analysis.openings.periods import PERIOD_GAMES, are_numbered, is_drawn
from goleague.analysis.openings.sequences import Sequences, diagram_of
from goleague.analysis.review import Review
from goleague.analysis.style import Style
from goleague.analysis.timeline import time_label
from goleague.ratings.units import Z95
from goleague.selfplay.core.colours import BLACK, COLOUR_NAMES
from goleague.selfplay.core.game_record import Array

_KINDS = {"corner": "Corner sequences", "board": "Openings"}
_DATE_STYLES = {"first_seen": 5, "adopted": 2, "peak": 4, "abandoned": 1}
_COMPARED_STYLES = {"before": 4, "after": 2}
_LONGEST_LABEL = 64


def sequences_chart(report: Sequences, most: int) -> Chart:
    """Chart each line on a board, beside its share over time."""
    lines = pl.concat([report.sequences, report.changes], how="diagonal")
    lines = lines.unique("moves", keep="first", maintain_order=True)
    more = [counted(len(lines) - most, "more sequence")] * (len(lines) > most)
    return Chart(
        title=f"{_KINDS[report.region]} in {counted(report.games, 'game')}, with 95% intervals",
        panels=[_dated_panel(report, row) for row in lines.head(most).iter_rows(named=True)],
        notes=[wording.define_dates(report)],
        key=wording.name_folders(report),
        omissions=[*more, *undrawn_periods(report)],
    )


def changes_chart(report: Sequences) -> Chart:
    """Chart the lines that changed most, each with its shares in the two times."""
    return Chart(
        title=f"{_KINDS[report.region]} that rose and fell most, with 95% intervals",
        panels=[_compared_panel(report, row) for row in report.changes.iter_rows(named=True)],
        notes=[wording.HOW_TO_READ_CHANGES],
        key=wording.name_folders(report),
        omissions=undrawn_periods(report),
    )


def discoveries_chart(report: Sequences) -> Chart:
    """Chart the dates of each line in a row, whose height is the line's number."""
    lines, place = report.sequences.with_row_index("y", 1), report.time.coordinates
    drawn = report.periods.filter("drawn")["period"]
    curves = []
    for row in lines.drop_nulls("adopted").iter_rows(named=True):
        end = drawn[-1] if row["abandoned"] is None else row["abandoned"]
        span = pl.DataFrame({"x": place(pl.Series([row["adopted"], end])), "y": row["y"]})
        curves.append(Curve(span, "In use"))
    for date, style in _DATE_STYLES.items():
        dated = lines.drop_nulls(date)
        names = map(report.time.name if date == "first_seen" else report.time.span, dated[date])
        points = {
            "x": place(dated[date]),
            "y": dated["y"],
            "name": pl.Series(names, dtype=pl.String),
        }
        curves.append(Curve(pl.DataFrame(points), _date_label(date), style, mode="points"))
    units = report.time.units
    times = units.filter(units.is_in(pl.concat([drawn, lines["first_seen"]]).implode()))
    panel = CurvePanel(
        x_axis=time_axis(report, times),
        curves=curves,
        y_title="Line",
        levels={
            f"{row['y']}. {shortened(wording.title_of(row), _LONGEST_LABEL)}": row["y"]
            for row in lines.reverse().iter_rows(named=True)
        },
        includes=[0.5, len(lines) + 0.5],
    )
    return Chart(
        title=f"{_KINDS[report.region]} in {counted(report.games, 'game')}, and their dates",
        panels=[panel],
        is_wide=True,
        notes=[wording.define_dates(report)],
        key=wording.name_folders(report),
    )


def frequency_curve(report: Sequences, key: str) -> Curve:
    """Its points also have their `period`, and say whether that is `before` or `after`."""
    periods = report.periods.filter("drawn").select("period", "last", "before", "after")
    shares = report.frequency.filter(moves=key).join(periods, "period", maintain_order="left")
    span = pl.when(pl.col("last") != pl.col("period")).then(pl.format("{} to {}", "period", "last"))
    name = pl.format("{}: {} times in {} games", span.otherwise("period"), "count", "games")
    x = report.time.coordinates(shares["period"])
    return Curve(
        shares.select("period", "before", "after", "low", "high", x=x, y="share", name=name)
    )


def style_chart(style: Style) -> Chart:
    is_large = is_drawn(style.periods["games"].to_numpy())
    periods = style.periods.filter(is_large)
    omissions = _small_periods(style.periods, is_large, style.by)
    x_axis, key = XAxis.of(periods["period"], style.by.capitalize()), []
    if are_numbered(style.by, style.periods["period"]):
        numbers = pl.Series(np.flatnonzero(is_large) + 1)
        x_axis = _numbered_axis(numbers)
        key = wording.folder_key(zip(numbers, periods["period"], strict=True))
    panels, measures = [], [it for it in style.measures if periods[it.name].count()]
    absent = [f"“{it.title}”" for it in style.measures if it not in measures]
    omissions += omitted(absent, "no game gives a value")
    for measure in measures:
        mean, reach = pl.col(measure.name), Z95 * pl.col(f"{measure.name}_se")
        most = 1 if measure.is_share else None
        if measure.is_share:  # At none or all the error is 0, so this is Wilson's interval there.
            wilson = Z95**2 / (pl.col("games") + Z95**2)
            reach = pl.when(mean.is_in([0.0, 1.0])).then(wilson).otherwise(reach)
        ends = {"low": (mean - reach).clip(0, most), "high": (mean + reach).clip(0, most)}
        panels.append(
            CurvePanel(
                x_axis=x_axis,
                curves=[Curve(periods.select(x=x_axis.values, y=mean, **ends))],
                title=measure.title,
                is_share=measure.is_share,
            )
        )
    title = f"Style in {counted(style.games, 'game')}, with 95% intervals"
    return Chart(title=title, panels=panels, columns=2, key=key, omissions=omissions)


def review_chart(review: Review, most: int) -> Chart:
    def points(moves: pl.DataFrame, game: int) -> pl.DataFrame:
        notation, win = review.analysis.notation, pl.col("black_win")
        name = pl.format("{} {}", *(("move_number", notation) if notation else ("colour", "move")))
        y = win if first_side == BLACK else 1 - win
        return moves.filter(game=game).select(x="number", y=y, name=name)

    panels, first_side = [], review.analysis.game.first_side
    for game in review.games.head(most).iter_rows(named=True):
        moves = points(review.moves, game["game"])
        panels.append(
            CurvePanel(
                x_axis=XAxis.of(
                    moves["x"], "Ply" if review.analysis.counts_plies else "Move", is_log=False
                ),
                curves=[
                    Curve(moves),
                    Curve(points(review.mistakes, game["game"]), "Mistake", 1, mode="points"),
                    Curve(points(review.surprises, game["game"]), "Surprise", 2, mode="points"),
                ],
                title=review.players(game),
                y_title=chance_title(COLOUR_NAMES[first_side], review.analysis.game.has_draws),
                is_share=True,
                includes=[0, 1],
            )
        )
    return Chart(
        title=f"Review by {review.network}, {counted(review.visits, 'visit')}",
        panels=panels,
        omissions=[counted(len(review.games) - most, "more game")] * (len(review.games) > most),
    )


def _dated_panel(report: Sequences, row: Mapping[str, Any]) -> CurvePanel:
    """The dates are marked on the curve, but for `first_seen`, which need not be on it."""
    curve, marks = frequency_curve(report, row["moves"]), []
    for date, style in _DATE_STYLES.items():
        if date != "first_seen" and row[date] is not None:
            period = report.time.labels[report.time.index_of(row[date])]
            point = curve.points.filter(period=period).select("x", "y", "name")
            marks.append(Curve(point, _date_label(date), style, mode="points"))
    return _line_panel(report, row, [curve, *marks], wording.describe_dates(report, row))


def _compared_panel(report: Sequences, row: Mapping[str, Any]) -> CurvePanel:
    """The share in each time is a level line over that time's periods."""
    curve, levels = frequency_curve(report, row["moves"]), []
    for time, style in _COMPARED_STYLES.items():
        points = curve.points.filter(time).select("x", y=pl.lit(row[time]))
        ends = pl.concat([points.head(1), points.tail(1)]).unique(maintain_order=True)
        levels.append(Curve(ends, f"Share {time}", style, dash=0))
    return _line_panel(report, row, [curve, *levels], wording.describe_change(report, row))


def _line_panel(
    report: Sequences, row: Mapping[str, Any], curves: list[Curve], subtitle: str
) -> CurvePanel:
    return CurvePanel(
        x_axis=time_axis(report, curves[0].points["period"]),
        curves=curves,
        title=wording.title_of(row),
        subtitle=subtitle,
        y_title=f"Share of {wording.CHANCES[report.region]}",
        is_share=True,
        includes=[0],
        diagram=diagram_of(report, row["moves"]),
    )


def time_axis(report: Sequences, times: pl.Series) -> XAxis:
    if report.time.are_numbered:
        return _numbered_axis(report.time.coordinates(times))
    return XAxis.of(times, report.by.capitalize())


def _numbered_axis(numbers: pl.Series) -> XAxis:
    return XAxis("Folder", numbers, ticks_at_values=True)


def _date_label(date: str) -> str:
    return date.replace("_", " ").capitalize()


def _small_periods(periods: pl.DataFrame, is_large: Array, by: str) -> list[str]:
    if not (small := [time_label(period, by) for period in periods.filter(~is_large)["period"]]):
        return []
    when = f"from {small[0]} to {small[-1]}" if small[1:] else f"at {small[0]}"
    return [f"{counted(len(small), 'period')} with fewer than {PERIOD_GAMES} games, {when}"]


def undrawn_periods(report: Sequences) -> list[str]:
    return _small_periods(report.periods, report.periods["drawn"].to_numpy(), report.by)
