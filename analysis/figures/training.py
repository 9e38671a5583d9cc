"""The figure of when a training run found each line."""

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.figures.parts import (
    COLOURS,
    GREY,
    LETTER_PIXELS,
    Subplot,
    coordinates,
    escaped,
    finish,
)
from goleague.analysis.figures.ratings import draw_curves
from goleague.analysis.formatting import shortened
from goleague.analysis.openings.frequency import DATES
from goleague.analysis.openings.line_stats import full_name
from goleague.analysis.openings.sequences import Sequences

_MARKS = dict(zip(DATES, ("circle-open", "diamond", "star", "x"), strict=True))
_ELO_PIXELS, _ROW_PIXELS, _LONGEST_LABEL = 230, 26, 58


def plot_discoveries(report: Sequences, checkpoints: pl.DataFrame) -> go.Figure:
    """Draw the dates of each line in a row. If time is in steps, the Elo curve is above them."""
    lines = report.sequences.with_row_index("number", 1)
    has_elo = report.by == "steps" and len(checkpoints.drop_nulls(["steps", "elo"])) > 1
    heights = [*[_ELO_PIXELS] * has_elo, _ROW_PIXELS * (len(lines) + 1)]
    figure = make_subplots(
        len(heights), 1, shared_xaxes=True, row_heights=heights, vertical_spacing=0.04
    )
    times = pl.concat([lines[name].alias("time") for name in DATES]).drop_nulls()
    known = checkpoints["steps"].drop_nulls().alias("time") if has_elo else times.clear()
    every = report.periods["period"].alias("time")
    time_axis = XAxis.of(
        pl.concat([every, times, known]) if has_elo or times.dtype == pl.String else times,
        report.by,
    )
    if has_elo:
        draw_curves(Subplot(figure, 1, 1), checkpoints, time_axis, "steps")
        Subplot(figure, 1, 1).x_axis(title="")
    subplot, end = Subplot(figure, len(heights), 1), every[-1] if len(every) else None
    spans = lines.drop_nulls("adopted").select(
        "number", "adopted", pl.col("abandoned").fill_null(pl.lit(end))
    )
    subplot.add(  # One trace with gaps.
        x=[x for _, *span in spans.rows() for x in (*coordinates(time_axis, span), None)],
        y=[y for number in spans["number"] for y in (number, number, None)],
        **{"mode": "lines", "opacity": 0.3, "hoverinfo": "skip"},
        line={"color": COLOURS[0], "width": 7},
    )
    for (name, symbol), ink in zip(
        _MARKS.items(), (GREY, *COLOURS[::2][:2], COLOURS[1]), strict=True
    ):
        dated = lines.drop_nulls(name)
        subplot.add(
            **{
                "x": coordinates(time_axis, dated[name]),
                "y": dated["number"].to_list(),
                "mode": "markers",
            },
            **{"name": name.replace("_", " ").capitalize(), "showlegend": True},
            marker={"symbol": symbol, "size": 10, "color": ink},
            hovertext=[
                f"{line}<br>{escaped(time)}" for line, time in dated.select("vertices", name).rows()
            ],
            hoverinfo="text+name",
        )
    subplot.draw_axis(time_axis)
    labels = [_label(row) for row in lines.iter_rows(named=True)]
    subplot.y_axis(
        tickvals=lines["number"].to_list(),
        ticktext=list(map(escaped, labels)),
        range=[len(lines) + 0.7, 0.3],
        zeroline=False,
    )
    figure.update_xaxes(showspikes=True, spikemode="across", spikethickness=1, spikecolor=GREY)
    room = max([70, *(30 + (LETTER_PIXELS - 1) * len(label) for label in labels)])
    return finish(figure, "", sum(heights) + 130).update_layout(margin_l=room)


def _label(row: dict[str, object]) -> str:
    label = str(full_name(row) or row["vertices"])
    return f"{row['number']}. {shortened(label, _LONGEST_LABEL)}"
