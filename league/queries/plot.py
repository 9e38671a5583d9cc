"""`league plot`: the figure of a league or of a result, fit to print."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from goleague.analysis.charts.choice import Plottable, chart_of
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.queries.league_charts import ChartQuery, league_chart
from goleague.league.standings.comparison import Anchor
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.validation import Range, check

if TYPE_CHECKING:
    from goleague.analysis.printing.figure import PrintFigure
    from goleague.analysis.printing.style import FigureStyle

_SUFFIXES = (".pdf", ".svg", ".png")
_COLUMN_INCHES, _PAGE_INCHES = 3.25, 6.75


def plot(
    source: Plottable | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    kind: str | None = None,
    against: str | None = None,
    log: bool | None = None,
    anchor: Anchor = None,
    run: Sequence[str] | str = (),
    group: str | None = None,
    top: int | None = None,
    width: float | None = None,
    style: "FigureStyle | None" = None,
) -> "PrintFigure":
    """Return the Matplotlib figure of a league or of a result, and write it to `out`.

    `width` is in inches: by default 3.25, or 6.75 for named openings, which take two columns.
    `style` is the name or the file of a Matplotlib style, or some `rcParams`.
    `kind`, `anchor`, `run` and `group` choose what is read from a league.
    """
    from goleague.analysis.printing.layout import print_figure

    check("width", width, Annotated[float | None, Range(2, 20)])
    if path := None if out is None else Path(out).expanduser():
        require_writable(path, _SUFFIXES)
    runs = [run] if isinstance(run, str) else list(run)
    query = ChartQuery(
        kind=kind, against=against, log=log, anchor=anchor, run=runs, group=group, top=top
    )
    if isinstance(source, str | os.PathLike):
        chart = league_chart(Path(source), query)
    elif kind or anchor or runs or group:
        raise LeagueError("kind, anchor, run and group need a league. Give the result's `league`.")
    else:
        chart = chart_of(source, against, log, top)
    if not chart.panels:
        raise LeagueError(f"{chart.title}: there is nothing to draw. Choose more games.")
    width = width or (_PAGE_INCHES if len(chart.openings) > 1 else _COLUMN_INCHES)
    figure = print_figure(chart, width, style)
    if path:
        with written_for_user(path) as file:
            file.write(figure.to_bytes(path.suffix.lower()[1:]))
    return figure
