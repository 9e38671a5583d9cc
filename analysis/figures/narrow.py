"""Adapts a figure to the screen of a phone."""

import plotly.graph_objects as go

_BESIDE_PLOT = {"xref": "x domain", "x": 1, "xanchor": "left"}


def narrowed(figure: go.Figure) -> go.Figure:
    """Return a copy with the labels of its levels inside the plot, and a drag that scrolls."""
    copy = go.Figure(figure).update_layout(dragmode=False, margin_r=10, legend_font_size=11)
    for label in copy.select_annotations(_BESIDE_PLOT):
        values = [y for trace in copy.data for y in trace.y if y is not None]
        # A rising curve leaves room at the upper left and the lower right.
        is_high = 2 * label.y > min(values, default=0) + max(values, default=0)
        side = {"x": 0} if is_high else {"xanchor": "right", "xshift": 0}
        label.update(side, yshift=7, font_size=11)
    return copy
