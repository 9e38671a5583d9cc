"""The `league` command. Each sub-command imports what it needs only when it runs."""

import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from goleague.league.cli import (
    analyses,
    bench,
    check,
    compare,
    evaluate,
    experiment,
    fit,
    gtp,
    match,
    networks,
    pages,
    play,
    players,
    plot,
    rate,
    records,
    scale,
    train,
    tune,
    uci,
)
from goleague.league.cli.help import PlainCommand, PlainGroup, general
from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.text_files import printable

app = typer.Typer(
    cls=PlainGroup,
    help="Rate a folder of Go, chess or shogi checkpoints by playing them against each other."
    "\n\nStart with `league demo`. `league COMMAND --help` explains a command.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: dict[str, Sequence[Callable[..., None]]] = {
    "Play and rate": (
        play.demo,
        play.run,
        check.check,
        rate.rate,
        players.players,
        compare.compare,
        match.match,
        scale.scale,
        tune.tune,
        gtp.gtp,
        uci.uci,
        uci.usi,
    ),
    "Study games and networks": (
        *(analyses.joseki, analyses.openings, analyses.style),
        *(networks.ask, networks.accuracy, networks.review, evaluate.evaluate),
    ),
    "View results": (pages.dashboard, pages.report, plot.plot),
    "Import and export": (records.import_games, records.merge, records.games, records.export),
    "Train and measure": (train.train, fit.fit, experiment.experiment, bench.bench),
}
_NAMES = {"evaluate": "eval", "import_games": "import"}
for title, commands in _COMMANDS.items():
    for command in commands:
        app.command(_NAMES.get(command.__name__), cls=PlainCommand, rich_help_panel=title)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"league {version('goleague')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, general(None, "Show the version and exit.", "--version", callback=_show_version)
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. An error ends it with one line on stderr and exit status 1."""
    try:
        import goleague.selfplay.core.locks  # noqa: F401
    except ImportError as error:  # This is Windows.
        sys.exit(f"Error: {error}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not fail in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A job scheduler's SIGTERM, or a closed terminal, stops a run as cleanly as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        app(prog_name="league")
    except Exception as error:
        if os.environ.get("LEAGUE_DEBUG"):
            raise
        unexpected = f"{describe(error)}. LEAGUE_DEBUG=1 shows where."
        message = str(error) if isinstance(error, LeagueError) else unexpected
        sys.exit("Error: " + printable(message))
