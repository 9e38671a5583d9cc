"""`league dashboard` and `league report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from goleague import league
from goleague.league.cli.output import Json, print_json


def dashboard(
    leagues: Annotated[
        list[Path] | None,
        Argument(
            metavar="[LEAGUE]...",
            help="Those under data/games are always on offer.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="Default: the first free from 8501.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Another lets other machines in.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open it, where there is a screen.")] = True,
    loader: Annotated[str | None, Option(metavar="MODULE:FUNCTION", help="As for run.")] = None,
) -> None:
    """Show leagues in a browser, also while they run."""
    from goleague.league.cli.dashboard_server import serve

    serve(leagues or [], port, host, browser, loader)


def report(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="[LEAGUE]", help="Default: the latest under data/games.", show_default=False
        ),
    ] = None,
    out: Annotated[Path, Option(metavar="FILE.html", help="Where to write it.")] = Path(
        "report.html"
    ),
    reference: Annotated[
        Path | None, Option(metavar="LEAGUE", help="Games that tell rediscovered from novel.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the main findings as one HTML file that works offline."""
    from goleague.league.store.reader import latest_league

    folder = folder or latest_league()
    written = league.report(folder, out, reference=reference)
    if as_json:
        print_json({"league": str(folder), "out": str(written)})
    else:
        print(f"Wrote the report on {folder} to {written}.")
