"""What commands print on stdout: one JSON value, or text for people."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from goleague.league.standings.standings import Standings

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a figure, for any browser.")
]

KEPT = "Every counted game is kept: repeat the command to go on."
_INTERRUPTED = 130
_REDRAW_SECONDS, _LOG_SECONDS = 0.2, 10


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def stopped(advice: str) -> NoReturn:
    print(f"Stopped. {advice}", file=sys.stderr)
    raise typer.Exit(_INTERRUPTED) from None


def to_json(value: Any) -> Any:
    """A table becomes a list of rows, and a result an object of its fields."""
    if hasattr(value, "to_dicts"):
        return value.to_dicts()
    if is_dataclass(value) or hasattr(value, "_asdict"):
        named = vars(value) if is_dataclass(value) else value._asdict()
        return {name: to_json(field) for name, field in named.items()}
    if isinstance(value, tuple):
        return list(map(to_json, value))
    return str(value) if isinstance(value, Path) else value


def show(finding: Any, printer: Callable[..., None], plot: Path | None, as_json: bool) -> None:
    """`printer` takes a console and the finding."""
    from goleague.league.display.terminal import make_console

    if as_json:
        print_json(to_json(finding))
    else:
        printer(make_console(), finding)
    if plot:
        from goleague import analysis

        write_figure(analysis.plot(finding), plot)


def write_figure(figure: "Figure", path: Path) -> None:
    from goleague.analysis.figures.parts import TOOLBAR
    from goleague.league.tables import written_for_user

    title = "<head><title>Figure · league</title>"  # By this, a later command knows it for ours.
    with written_for_user(path.expanduser()) as file:
        file.write(figure.to_html(config=dict(TOOLBAR)).replace("<head>", title, 1).encode())
    print(f"Wrote the figure to {path}.", file=sys.stderr)


def check_plot(plot: Path | None) -> None:
    from goleague.league.io.outputs import require_writable

    if plot:
        require_writable(plot.expanduser(), [".html"])


def show_standings(standings: "Standings", as_json: bool) -> None:
    from goleague.league.display.standings import print_standings

    show(standings, print_standings, None, as_json)


@contextmanager
def counting(noun: str) -> Iterator[Callable[..., None]]:
    """Progress on stderr, which also gets whatever a loader prints."""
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
