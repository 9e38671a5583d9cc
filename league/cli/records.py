"""The commands that move games in and out: `import`, `merge`, `games` and `export`."""

import gc
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from goleague import league
from goleague.league.cli import selection_options
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.options import rules, with_flags
from goleague.league.cli.output import Json, counting, print_json, stopped, to_json
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import SIDES
from goleague.selfplay.core.text_files import printable

_REFUSALS_SHOWN = 20
_OBJECTS_PER_COLLECTION = 1_000_000

_notable = group("Notable games")
_Target = Annotated[
    Path, output("LEAGUE", "The league to add the games to. It is created if it does not exist.")
]


def import_games(
    paths: Annotated[
        list[Path],
        argument(
            "PATH...",
            "Game records (SGF, PGN, CSA or KIF) in files, folders, or zip or tar archives.",
        ),
    ],
    out: _Target,
    game: Annotated[
        str | None,
        rules(
            "NAME",
            "The game that the records are of. "
            "Default: the league's, or else the one whose format the files are in.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add game records to a league.

    A game that cannot be read is refused with its cause, and the others are imported.
    """
    try:
        with _few_collections(), counting("games") as progress:
            done = league.import_games(paths, out, game=game, progress=progress)
    except KeyboardInterrupt:
        stopped("Repeat the command to go on: no game is imported twice.")
    if as_json:
        print_json(to_json(done))
    if not done.imported + done.duplicates:
        source, cause = done.refused.row(0)
        others = f" ({len(done.refused) - 1:,} more are refused.)" * (len(done.refused) > 1)
        raise LeagueError(f"Nothing is imported. {source}: {cause}{others}")
    if not as_json:
        for source, cause in done.refused.head(_REFUSALS_SHOWN).iter_rows():
            print(printable(f"Refused {source}: {cause}"))
        rest = " (--json lists them all)" * (len(done.refused) > _REFUSALS_SHOWN)
        print(
            f"Imported: {done.imported:,}. Duplicates: {done.duplicates:,}. "
            f"Refused: {len(done.refused):,}{rest}."
        )
        print(f"Next: league {_commands_for(done.league)} {shlex.quote(str(done.league))}")


@contextmanager
def _few_collections() -> Iterator[None]:
    """Collections that walk all of Numba would take a third of the time of 20,000 games."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(*usual)


def _commands_for(folder: Path) -> str:
    """List the commands that study a league's games, without those that its game refuses."""
    from goleague.analysis.game_analysis import analysis_of
    from goleague.league.queries.selection import game_in

    analysis = analysis_of(game_in(folder).with_rules())
    names = ["rate", "openings"] + ["joseki"] * analysis.has_joseki + ["style"] * analysis.has_style
    return f"{', '.join(names[:-1])} or {names[-1]}"


def merge(
    leagues: Annotated[list[Path], argument("LEAGUE...", "The leagues whose games to copy.")],
    out: _Target,
    as_json: Json = False,
) -> None:
    """Merge several leagues into one.

    Players are matched by their weights and settings, not by name. Each game counts once.
    """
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
    folder: Annotated[
        Path, argument("LEAGUE", "A league's folder, its name under data/games, or game records.")
    ],
    as_json: Json = False,
) -> None:
    """List a league's games."""
    from goleague.league.queries.export import games_with_warnings
    from goleague.league.queries.selection import game_in

    table, warnings = games_with_warnings(folder)
    for warning in warnings:
        print(printable(f"Note: {warning}"), file=sys.stderr)
    if as_json:
        print_json(table.to_dicts())
        return
    game = game_in(folder)
    columns = [
        *("id", *(SIDES if game.first_side == BLACK else SIDES[::-1]), "winner"),
        *["margin"] * game.has_margin,
        *("moves", "ending"),
        *(name for name in ("eco", "opening") if name in table.columns and table[name].count()),
        "cause",
    ]
    rows = [[name.title().replace("Eco", "ECO") for name in columns]]
    for row in table.select(columns).iter_rows():
        rows.append(["" if value is None else str(value) for value in row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        print("  ".join(map(str.ljust, cells, widths)).rstrip())


@with_flags(selection_options.SELECTION_FLAGS)
def export(
    context: typer.Context,
    games: selection_options.Games,
    out: Annotated[
        Path,
        output(
            "FILE",
            "The file to write: game records (.sgf, .pgn, .csa, .kif or .kifu), or a table of "
            "results (.csv, .tsv or .parquet). A folder, a .zip or a .tar.gz gets one file per "
            "game. Several games in KIF go into a folder with the name that you give.",
        ),
    ],
    notable: Annotated[
        bool, _notable(None, "Write only notable games, and say why each is notable.", "--notable")
    ] = False,
    kind: Annotated[
        list[str] | None,
        _notable(
            "NAME",
            "Write only notable games of this kind. All games have upset, comeback, stage and "
            "surprise. Go adds close, ko, capture and joseki, chess adds sacrifice, mate and "
            "underpromotion, and shogi adds sacrifice, mate, declaration, entering and "
            "perpetual. Default: all kinds, with --notable.",
        ),
    ] = None,
    top: Annotated[
        int | None, _notable("N", "How many notable games of each kind to write. Default: 5.")
    ] = None,
    opening: Annotated[
        str | None,
        selection_options.which_games(
            "MOVES",
            "Use only games that begin with these moves, as in 'E5 C3', 'e4 c5' or '7g7f 3c3d'. "
            "Chess and shogi also take an opening's name, and chess an ECO code. "
            "Default: any opening.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write games as game records, or their results as a table.

    With no flag that selects games, it writes all of them.
    """
    from goleague.analysis.formatting import counted
    from goleague.analysis.game_analysis import analysis_of
    from goleague.league.display.terminal import make_console, print_warnings
    from goleague.league.queries.export import TOP, write_games
    from goleague.league.queries.selection import game_in

    kinds = [name.strip() for text in kind or () for name in text.split(",")]
    if top is not None and not (notable or kinds):
        raise LeagueError("--top counts notable games. Add --notable, or leave it out.")
    selection, top = selection_options.selection_from(context), TOP if top is None else top
    written = write_games(games, out.expanduser(), selection, opening, notable, kinds, top)
    if as_json:
        print_json(to_json(written) | {"out": str(out)})
        return
    unit = "ply" if analysis_of(game_in(games).with_rules()).counts_plies else "move"
    width = max([8, *map(len, written.notable["kind"])])
    for game, name, move, reason in written.notable.iter_rows():
        print(printable(f"{name:<{width}}  game {game}, {unit} {move}: {reason}"))
    if absent := [name for name in written.kinds if name not in written.notable["kind"]]:
        print(f"No game is notable as: {', '.join(absent)}.")
    is_split = out.suffix and out.expanduser().is_dir()
    place = f"the folder {out}, one to a file" if is_split else out
    print(f"Wrote {counted(written.games, 'game')} to {place}.")
    print_warnings(make_console(), written.warnings)
