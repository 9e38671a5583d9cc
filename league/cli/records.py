"""The commands that move games in and out: `import`, `merge`, `games` and `export`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from goleague import league
from goleague.league.cli import selecting
from goleague.league.cli.output import Json, counting, print_json, stopped, to_json
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable

_SHOWN = 20


def import_games(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...",
            help="SGF files, folders, and zip or tar archives.",
            show_default=False,
        ),
    ],
    out: Annotated[
        Path, Option(metavar="LEAGUE", help="It is made if need be.", show_default=False)
    ],
    as_json: Json = False,
) -> None:
    """Add games from SGF to a league. A bad game is refused, and the rest are imported."""
    try:
        with counting("games") as progress:
            done = league.import_games(paths, out, progress=progress)
    except KeyboardInterrupt:
        stopped("Repeat the command to go on: no game is imported twice.")
    if as_json:
        print_json(to_json(done))
    if not done.imported + done.duplicates:
        source, cause = done.refused.row(0)
        others = f" ({len(done.refused) - 1:,} more are refused.)" * (len(done.refused) > 1)
        raise LeagueError(f"Nothing is imported. {source}: {cause}{others}")
    if not as_json:
        for source, cause in done.refused.head(_SHOWN).iter_rows():
            print(printable(f"Refused {source}: {cause}"))
        rest = " (--json lists them all)" * (len(done.refused) > _SHOWN)
        print(
            f"Imported: {done.imported:,}. Duplicates: {done.duplicates:,}. "
            f"Refused: {len(done.refused):,}{rest}."
        )
        print(f"Next: league rate, openings, joseki or style {shlex.quote(str(done.league))}")


def merge(
    leagues: Annotated[
        list[Path], Argument(metavar="LEAGUE...", help="Their folders.", show_default=False)
    ],
    out: Annotated[
        Path, Option(metavar="LEAGUE", help="It is made if need be.", show_default=False)
    ],
    as_json: Json = False,
) -> None:
    """Join leagues into one. Players are matched by identity, and each game counts once."""
    try:
        with counting("games") as progress:
            done = league.merge(leagues, out, progress=progress)
    except KeyboardInterrupt:
        stopped("Repeat the command to go on: no game is added twice.")
    if as_json:
        print_json(to_json(done))
        return
    print(f"Added: {done.added:,}. Duplicates: {done.duplicates:,}. Players: {done.players:,}.")
    for warning in done.warnings:
        print(printable(f"Note: {warning}"))
    print(f"Next: league rate {shlex.quote(str(done.league))}")


def games(
    folder: Annotated[Path, Argument(metavar="LEAGUE", help="Its folder.", show_default=False)],
    as_json: Json = False,
) -> None:
    """List a league's games."""
    table = league.games(folder)
    if as_json:
        print_json(table.to_dicts())
        return
    columns = ("id", "black", "white", "winner", "margin", "moves", "ending", "cause")
    rows = [[name.title() for name in columns]]
    for row in table.select(columns).iter_rows():
        rows.append(["" if value is None else str(value) for value in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


def export(
    context: typer.Context,
    games: selecting.Games,
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="Ends in .sgf, .csv, .tsv or .parquet. With no ending, a folder of SGF files.",
            show_default=False,
        ),
    ],
    notable: Annotated[bool, Option("--notable", help="Only notable games, with reasons.")] = False,
    kind: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Of notable games: upset, comeback, close, ko, capture, joseki, stage or "
            "surprise. Repeatable.",
        ),
    ] = None,
    top: Annotated[
        int | None, Option(metavar="K", help="Notable games a kind. Default: 5.")
    ] = None,
    opening: Annotated[
        str | None, Option(metavar="MOVES", help="Only games that begin so.")
    ] = None,
    player: selecting.Player = None,
    since: selecting.Since = None,
    until: selecting.Until = None,
    by: selecting.By = None,
    periods: selecting.Periods = None,
    size: selecting.Size = None,
    source: selecting.Source = None,
    run: selecting.Run = None,
    as_json: Json = False,
) -> None:
    """Write a league's games, or the notable ones, as SGF; or their results as a table."""
    from goleague.analysis.notable import KINDS
    from goleague.analysis.words import counted
    from goleague.league.display.terminal import make_console, print_warnings
    from goleague.league.queries.export import TOP, write_games

    kinds = [name.strip() for text in kind or () for name in text.split(",")] or KINDS * notable
    if top is not None and not kinds:
        raise LeagueError("--top counts notable games. Add --notable, or leave it out.")
    selection, top = selecting.selection_from(context), TOP if top is None else top
    written = write_games(games, out.expanduser(), selection, opening, kinds, top)
    if as_json:
        print_json(to_json(written) | {"out": str(out)})
        return
    for game, name, move, reason in written.notable.iter_rows():
        print(printable(f"{name:<8}  game {game}, move {move}: {reason}"))
    if absent := [name for name in kinds if name not in written.notable["kind"]]:
        print(f"No game is notable as: {', '.join(absent)}.")
    print(f"Wrote {counted(written.games, 'game')} to {out}.")
    print_warnings(make_console(), written.warnings)
