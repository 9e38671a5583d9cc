"""Lay a chart out at a given width. The figure is as tall as its panels, legend and note need."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.text import Text

from goleague.analysis.charts.chart import BarPanel, Chart, CurvePanel, DotPanel, Panel, ScorePanel
from goleague.analysis.formatting import abbreviated, some_of
from goleague.analysis.printing.boards import draw_board
from goleague.analysis.printing.curves import Y_AXIS_INCHES, draw_curves, line_of
from goleague.analysis.printing.figure import PrintFigure
from goleague.analysis.printing.levels import labels_beside
from goleague.analysis.printing.openings import OpeningCards
from goleague.analysis.printing.rows import draw_bars, draw_dots
from goleague.analysis.printing.scores import draw_scores
from goleague.analysis.printing.style import GREY, FigureStyle, styled
from goleague.analysis.printing.typesetter import Typesetter

_MARGIN, _HANDLE = 0.1, 0.45  # Inches.
_ROOMY = 60  # The height in inches at which a figure is first laid out.
_BOARD_SHARE, _LETTERS_AN_INCH = 0.27, 15


def print_figure(chart: Chart, width: float, style: FigureStyle | None = None) -> PrintFigure:
    styles = [] if style is None else [style]
    with styled(*styles):
        typesetter = Typesetter()
        figure, heights = PrintFigure((width, _ROOMY)), {}
        sentences = filter(None, [*chart.key, chart.footnote])
        room = width - _MARGIN * (2 if chart.openings else 1)
        note = "\n".join(typesetter.wrapped(it, room) for it in sentences)
        if chart.openings:
            figure.set_layout_engine("none")
            OpeningCards(figure, typesetter).draw(chart.openings, chart.below, note)
        else:
            figure.set_layout_engine("constrained", hspace=0, wspace=0, h_pad=0.04, w_pad=0.04)
            heights = _draw_panels(figure, chart, typesetter)
            _draw_legend(figure, chart, typesetter)
            if note:
                figure.supxlabel(note, x=0.04 / width, ha="left", size="small", color=GREY)
        families = mpl.rcParams["font.family"]
        for text in figure.findobj(Text):  # Some were made before a name called for another font.
            text.set_fontfamily(families)
        figure.styles = [*styles, {"font.family": families}]
        if heights:
            _fit_height(figure, heights)
    figure.caption = chart.caption
    figure.warnings = tuple(filter(None, [chart.footnote, _font_warning(typesetter.missing)]))
    return figure


def _draw_panels(figure: PrintFigure, chart: Chart, typesetter: Typesetter) -> dict[Axes, float]:
    """Return the height in inches that the first axes of each row should have."""
    width, rows = figure.get_figwidth(), math.ceil(len(chart.panels) / chart.columns)
    diagrams = [it.diagram for it in chart.panels if isinstance(it, CurvePanel) and it.diagram]
    has_boards = bool(diagrams)
    tall = min(_BOARD_SHARE * width, 1.2) * has_boards
    board = tall * max((it.aspect for it in diagrams), default=0)
    across = (width - board) / chart.columns
    height = tall or (min(0.58 * width, 2.8) if len(chart.panels) == 1 else min(0.5 * across, 1.2))
    ratios = [board, across - Y_AXIS_INCHES] if has_boards else None
    grid = figure.add_gridspec(rows, chart.columns + has_boards, width_ratios=ratios)
    heights: dict[Axes, float] = {}
    for index, panel in enumerate(chart.panels):
        row, column = divmod(index, chart.columns)
        axes = figure.add_subplot(grid[row, column + has_boards])
        needed = _draw_panel(axes, panel, (across, height), typesetter)
        heights |= {} if column else {axes: needed}
        if isinstance(panel, CurvePanel) and panel.diagram:
            draw_board(figure.add_subplot(grid[row, 0]), panel.diagram, board, typesetter)
        if _has_same_axis(panel, chart.panels[index + chart.columns :]):
            axes.set_xlabel("")
    grid.set_height_ratios(list(heights.values()))
    return heights


def _draw_panel(
    axes: Axes, panel: Panel, size: tuple[float, float], typesetter: Typesetter
) -> float:
    """Returns the height in inches that it needs."""
    width, height = size
    if isinstance(panel, DotPanel):
        return draw_dots(axes, panel, width, typesetter)
    if isinstance(panel, ScorePanel):
        return draw_scores(axes, panel, typesetter)
    axes.set_title(typesetter.wrapped(panel.title, width - Y_AXIS_INCHES, "medium"))
    if isinstance(panel, BarPanel):
        return draw_bars(axes, panel, typesetter)
    assert isinstance(panel, CurvePanel)
    labels = labels_beside(panel.levels, width - Y_AXIS_INCHES, typesetter)
    height = max(height, sum(map(typesetter.height, labels)))
    draw_curves(axes, panel, (width, height), typesetter)
    return height


def _has_same_axis(panel: Panel, below: Sequence[Panel]) -> bool:
    """Tell whether the next panel down has the title of this one's horizontal axis."""
    match panel, below:
        case CurvePanel(x_axis=upper), [CurvePanel(x_axis=lower), *_]:
            return upper.title == lower.title
    return False


def _draw_legend(figure: PrintFigure, chart: Chart, typesetter: Typesetter) -> None:
    """Put it above the panels, in as many columns as fit."""
    curves, room = chart.legend(), figure.get_figwidth() - _MARGIN
    handles: list[Any] = [Line2D([], [], **line_of(curve, len(curves))) for curve in curves]
    names = abbreviated([curve.label for curve in curves], int(_LETTERS_AN_INCH * room))
    if isinstance(chart.panels[0], BarPanel):
        handles, names = figure.axes[0].get_legend_handles_labels()
    if not names:
        return
    labels = [typesetter.wrapped(name, room - _HANDLE) for name in names]
    widest = max(typesetter.width(line) for label in labels for line in label.split("\n"))
    rows = math.ceil(len(labels) / max(1, room // (widest + _HANDLE)))
    figure.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows))


def _fit_height(figure: PrintFigure, heights: dict[Axes, float]) -> None:
    figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    given = sum(axes.get_position().height for axes in heights) * _ROOMY
    figure.set_figheight(_ROOMY - given + sum(heights.values()))


def _font_warning(missing: set[str]) -> str:
    if not missing:
        return ""
    return (
        f"No font on this machine has {some_of(sorted(missing))}, so the figure gives their code "
        "points. Install one, such as fonts-wqy-microhei for Chinese, Japanese and Korean."
    )
