"""Draw a cross-table."""

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from goleague.analysis.charts.chart import ScorePanel
from goleague.analysis.printing.typesetter import Typesetter

_SHADES = LinearSegmentedColormap.from_list("scores", ["#EE9966", "0.95", "#66AADD"])
_ROW_INCHES, _CELL = 0.19, 0.92


def draw_scores(axes: Axes, panel: ScorePanel, typesetter: Typesetter) -> float:
    """Returns the height in inches that the rows need."""
    for cell in panel.cells.iter_rows(named=True):
        x, y, score = cell["column"], cell["row"], cell["score"]
        square = Rectangle((x - _CELL / 2, y - _CELL / 2), _CELL, _CELL, facecolor=_SHADES(score))
        square.set(edgecolor="black", linewidth=0.8 * cell["is_framed"], in_layout=False)
        axes.add_artist(square)
        axes.text(x, y, f"{100 * score:.0f}", ha="center", va="center", size="x-small")
    places = range(count := len(panel.labels))
    axes.set_xticks(places, [str(place + 1) for place in places])
    axes.set_yticks(places, list(map(typesetter.text, panel.labels)))
    axes.set(xlim=(-0.5, count - 0.5), ylim=(count - 0.5, -0.5), frame_on=False)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    return _ROW_INCHES * count
