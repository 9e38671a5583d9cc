"""Lay out the figure of openings. Each is a card of its own, placed in inches from the top left."""

from collections.abc import Sequence
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from goleague.analysis.charts.chart import BarPanel, CurvePanel, OpeningPanel
from goleague.analysis.printing.boards import draw_board
from goleague.analysis.printing.curves import Y_AXIS_INCHES, draw_curves
from goleague.analysis.printing.figure import PrintFigure
from goleague.analysis.printing.rows import part_colours
from goleague.analysis.printing.style import GREY
from goleague.analysis.printing.typesetter import Typesetter

_NARROWEST_CARD, _LARGEST_BOARD, _BOARD_SHARE = 3.0, 1.6, 0.34
_MARGIN, _GUTTER, _GAP = 0.05, 0.2, 0.13
_NARROWEST_PANEL, _PANEL_HEIGHT = 1.9, 1.3
_USUAL_FONT = 8


class _CardTexts(NamedTuple):
    """The texts of one card, broken into lines."""

    title: str
    moves: str
    line: str


class OpeningCards:
    """Draws a legend, the cards, any further panels and a note, and sets the figure's height."""

    def __init__(self, figure: PrintFigure, typesetter: Typesetter) -> None:
        self._figure, self._typesetter = figure, typesetter
        self._row = typesetter.height("")
        self._scale = mpl.rcParams["font.size"] / _USUAL_FONT
        self._room = figure.get_figwidth() - 2 * _MARGIN

    def draw(self, panels: Sequence[OpeningPanel], below: Sequence[CurvePanel], note: str) -> None:
        columns = min(max(1, int(self._room / _NARROWEST_CARD / self._scale)), len(panels))
        width = (self._room + _GUTTER) / columns - _GUTTER
        texts = [self._texts(panel, width) for panel in panels]
        board = min(_BOARD_SHARE * width, _LARGEST_BOARD)
        bars = self._row * max(len(panel.results.bars) for panel in panels)
        wide = board * panels[0].diagram.aspect
        body = max(board, bars + 0.75 * self._scale)
        places, top = [], _MARGIN + 1.6 * self._row
        for first in range(0, len(panels), columns):
            row = texts[first : first + columns]
            head = max(self._height(it.title, "medium") + self._height(it.moves) for it in row)
            places += [(top, top + head + 0.03)] * columns
            top += head + body + 0.07 + max(self._height(it.line) for it in row) + _GAP
        boxes, top = self._boxes(below, top)
        self._figure.set_figheight(top + self._height(note))
        for curves, box in zip(below, boxes, strict=True):
            self._draw_with_legend(curves, *box)
        for index, (panel, text) in enumerate(zip(panels, texts, strict=True)):
            left, (head, middle) = _MARGIN + index % columns * (width + _GUTTER), places[index]
            self._write(left, head, text.title, weight="bold", size="medium")
            self._write(left, head + self._height(text.title, "medium"), text.moves, color=GREY)
            axes = self._axes(left, middle, wide, board)
            draw_board(axes, panel.diagram, wide, self._typesetter)
            self._draw_shares(panel.shares, left + wide, middle, width - wide, body - bars)
            self._draw_bars(panel.results, left + wide, middle + body - bars, width - wide)
            self._write(left, middle + body + 0.04, text.line)
        self._write(_MARGIN, top - _GAP / 3, note, color=GREY)
        parts = panels[0].results.parts
        handles = [Patch(color=ink) for ink in part_colours()]
        self._figure.legend(handles, parts, loc="upper center", ncols=len(parts), handlelength=1.2)

    def _boxes(
        self, panels: Sequence[CurvePanel], top: float
    ) -> tuple[list[tuple[float, float, float]], float]:
        """Return the left, top and width of each panel under the cards, and where they end."""
        columns = max(1, min(int(self._room / _NARROWEST_PANEL / self._scale), len(panels)))
        width, boxes = (self._room + _GUTTER) / columns - _GUTTER, []
        for first in range(0, len(panels), columns):
            row = panels[first : first + columns]
            boxes += [(_MARGIN + n * (width + _GUTTER), top, width) for n in range(len(row))]
            entries = max(len(panel.curves) for panel in row)
            top += _PANEL_HEIGHT * self._scale + (1.5 + entries) * self._row + _GAP
        return boxes, top

    def _draw_with_legend(self, panel: CurvePanel, left: float, top: float, width: float) -> None:
        self._write(left, top, self._typesetter.text(panel.title), weight="bold", size="medium")
        top, height = top + 1.5 * self._row, _PANEL_HEIGHT * self._scale
        axes = self._draw_shares(panel, left, top, width, height)
        across, down = self._figure.get_size_inches()
        corner = (left + 0.3 * self._scale) / across, 1 - (top + height) / down
        place = {"bbox_to_anchor": corner, "bbox_transform": self._figure.transFigure}
        axes.legend(loc="upper left", labelspacing=0.2, borderpad=0, **place)

    def _texts(self, panel: OpeningPanel, width: float) -> _CardTexts:
        wrapped = self._typesetter.wrapped
        title = wrapped(panel.title, width / 1.15, "medium")  # Bold letters are wider.
        moves = wrapped(_unbroken(f"{panel.moves}  ({panel.count})"), width)
        return _CardTexts(title, moves, wrapped(_unbroken(panel.line), width))

    def _draw_shares(
        self, panel: CurvePanel, left: float, top: float, width: float, height: float
    ) -> Axes:
        labels, below = 0.4 * self._scale, 2.4 * self._row
        width, height = width - labels - 0.08, height - below - 0.04
        axes = self._axes(left + labels, top + 0.04, width, height)
        draw_curves(axes, panel, (width + Y_AXIS_INCHES, height), self._typesetter)
        axes.set_xlabel(axes.get_xlabel(), size="x-small", labelpad=1, color=GREY)
        axes.tick_params(labelsize="x-small", pad=1.5)
        axes.yaxis.label.set(size="x-small", color=GREY)
        return axes

    def _draw_bars(self, panel: BarPanel, left: float, top: float, width: float) -> None:
        """A bar has its label to the left, and its counts to the right."""
        counts = {name: " / ".join(f"{n:,}" for n in bar) for name, bar in panel.bars.items()}
        labels = 0.58 * self._scale
        numbers = max(map(self._typesetter.width, ["00 / 00 / 00", *counts.values()])) + 0.06
        for index, (name, bar) in enumerate(panel.bars.items()):
            level = top + index * self._row
            self._write(left + labels - 0.04, level + 0.015, name, ha="right")
            self._write(left + width, level + 0.015, counts[name], ha="right")
            room = max(width - labels - numbers, 0.05)
            axes = self._axes(left + labels, level, room, self._row)
            shares = np.array(bar) / max(sum(bar), 1)
            axes.barh(0, shares, 0.75, shares.cumsum() - shares, color=part_colours())
            axes.set(xlim=(0, 1), ylim=(-0.5, 0.5))
            axes.set_axis_off()

    def _height(self, text: str, size: str = "small") -> float:
        return self._typesetter.height(text, size) * bool(text)

    def _axes(self, left: float, top: float, width: float, height: float) -> Axes:
        across, down = self._figure.get_size_inches()
        box = left / across, 1 - (top + height) / down, width / across, height / down
        return self._figure.add_axes(box)

    def _write(self, left: float, top: float, text: str, **font: str) -> None:
        across, down = self._figure.get_size_inches()
        self._figure.text(
            left / across, 1 - top / down, text, {"size": "small", "va": "top"} | font
        )


def _unbroken(line: str) -> str:
    """Keep each move's number on the same line as the move."""
    return line.replace(". ", ".")
