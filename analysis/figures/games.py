"""The small figures of how often some lines were played, for a row of cards."""

from collections.abc import Sequence

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from goleague.analysis.charts.games import frequency_curve
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.figures.interactive import draw_curve
from goleague.analysis.figures.parts import Subplot, finish
from goleague.analysis.openings.sequences import Sequences


def plot_frequencies(report: Sequences, keys: Sequence[str], columns: int) -> go.Figure:
    """One figure is much faster to draw than several."""
    figure = make_subplots(1, columns)
    for column, key in enumerate(keys):
        subplot, curve = Subplot(figure, 1, column + 1), frequency_curve(report, key)
        x_axis = XAxis.of(curve.points["x"], report.by)
        draw_curve(subplot, curve, x_axis)
        subplot.draw_axis(x_axis, is_titled=False)
        subplot.x_axis(
            domain=[(column + 0.15) / columns, (column + 0.92) / columns], fixedrange=True
        )
        subplot.y_axis(tickformat=".2~%", rangemode="tozero", fixedrange=True)
    return finish(figure, "", 130).update_layout(margin={"t": 6, "b": 22, "l": 0, "r": 0})
