"""What commands print on stdout: one JSON value, or text for people."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from goleague import analysis, league
from goleague.league.cli.help import output
from goleague.selfplay.core.text_files import printable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from goleague.league.standings.standings import Standings

Json = Annotated[bool, output(None, "Print the result as one JSON value on stdout.", "--json")]
Plot = Annotated[
    Path | None,
    output(
        "FILE",
        "Also write a figure: .pdf, .svg or .png for print, or .html for a browser. "
        "Default: no figure.",
    ),
]

FIGURE_SUFFIXES = (".pdf", ".svg", ".png", ".html")
GAMES_ARE_KEPT = "Every counted game is kept: repeat the command to go on."
_INTERRUPTED = 130
_REDRAW_SECONDS, _LOG_SECONDS = 0.2, 10


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def stopped(advice: str) -> NoReturn:
    """End a command that Ctrl-C interrupted."""
    print(f"Stopped. {advice}", file=sys.stderr)
    raise typer.Exit(_INTERRUPTED) from None


def to_json(value: Any) -> Any:
    """Turn a table into a list of rows, and a result into an object of its fields.

    A dataclass field with `metadata={"json": False}` is left out.
    """
    if hasattr(value, "to_dicts"):
        return value.to_dicts()
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.metadata.get("json", True)]
        return {name: to_json(getattr(value, name)) for name in names}
    if hasattr(value, "_asdict"):
        return {name: to_json(item) for name, item in value._asdict().items()}
    if isinstance(value, tuple):
        return list(map(to_json, value))
    return str(value) if isinstance(value, Path) else value


def show(result: Any, printer: Callable[..., None], plot: Path | None, as_json: bool) -> None:
    """Print a result as JSON or with `printer(console, result)`, and write its figure to `plot`."""
    from goleague.league.display.terminal import make_console

    if as_json:
        print_json(to_json(result))
    else:
        printer(make_console(), result)
    if plot:
        write_plot(result, plot)


def write_plot(result: Any, path: Path, against: str | None = None) -> None:
    """Write a result's figure for a browser or for print, according to the file's ending."""
    if path.suffix.lower() == ".html":
        write_figure(analysis.plot(result, against=against), path)
    else:
        figure = league.plot(result, path, against=against)
        announce_figure(path, [figure.caption, *figure.warnings])


def announce_figure(path: Path, warnings: Iterable[str] = ()) -> None:
    for line in (*warnings, f"Wrote the figure to {path}."):
        print(printable(line), file=sys.stderr)


def write_figure(figure: "Figure", path: Path) -> None:
    """Write a figure as one HTML file that works offline."""
    from goleague.analysis.figures.parts import TOOLBAR
    from goleague.selfplay.core.files import written_for_user

    title = "<head><title>Figure · league</title>"  # It marks a file that we may overwrite.
    with written_for_user(path.expanduser()) as file:
        file.write(figure.to_html(config=dict(TOOLBAR)).replace("<head>", title, 1).encode())
    announce_figure(path)


def check_plot(plot: Path | None) -> None:
    """Refuse a --plot that cannot be written, before any work is done."""
    from goleague.league.io.overwrite_guard import require_writable

    if plot:
        require_writable(plot.expanduser(), FIGURE_SUFFIXES)


def show_standings(standings: "Standings", as_json: bool) -> None:
    from goleague.league.display.standings import print_standings

    show(standings, print_standings, None, as_json)


@contextmanager
def counting(noun: str) -> Iterator[Callable[..., None]]:
    """Yield a function that reports progress on stderr. Whatever a loader prints goes there too."""
    is_live = sys.stderr.isatty()
    pause = _REDRAW_SECONDS if is_live else _LOG_SECONDS
    due = time.monotonic() + pause

    def progress(done: int, total: int | None = None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due, out_of = time.monotonic() + pause, f" of {total:,}" if total else ""
            print(f"{done:,}{out_of} {noun}", end="\r" if is_live else "\n", file=sys.stderr)

    try:
        with redirect_stdout(sys.stderr):
            yield progress
    finally:
        print("\x1b[K" * is_live, end="", file=sys.stderr, flush=True)
