"""The Plotly figure of the result of a command."""

import plotly.graph_objects as go

from goleague.analysis.charts.choice import Plottable, chart_of
from goleague.analysis.figures.interactive import interactive_figure
from goleague.analysis.figures.openings import openings_figure

_MOST_ROWS = 40


def plot(finding: Plottable, *, against: str | None = None, log: bool | None = None) -> go.Figure:
    """Return the figure that `--plot FILE.html` writes. The keywords are flags of `league plot`."""
    chart = chart_of(finding, against, log, _MOST_ROWS)
    return openings_figure(chart) if chart.openings else interactive_figure(chart)
