"""`league dashboard` and `league report`."""

from pathlib import Path
from typing import Annotated

from goleague import league
from goleague.league.cli.help import argument, group, output
from goleague.league.cli.options import ENCODING_HELP, HEADS_HELP, LOADER_HELP
from goleague.league.cli.output import Json, print_json, to_json
from goleague.league.cli.selection_options import REFERENCE_HELP

_server, _networks, _openings = group("The server"), group("The networks"), group("Openings")
_contents = group("What to report on")


def dashboard(
    leagues: Annotated[
        list[Path] | None,
        argument(
            "[LEAGUE]...", "Leagues to show in addition to those under data/games. Default: none."
        ),
    ] = None,
    port: Annotated[
        int | None, _server("N", "Port to listen on. Default: the first free one from 8501.")
    ] = None,
    host: Annotated[
        str,
        _server(
            "ADDRESS", "Address to listen on. Default: 127.0.0.1, which allows only this machine."
        ),
    ] = "127.0.0.1",
    browser: Annotated[
        bool, _server(None, "Open the dashboard in a browser, if there is a screen. Default: on.")
    ] = True,
    token: Annotated[
        bool,
        _server(None, "Admit only browsers that have opened the printed address. Default: on."),
    ] = True,
    loader: Annotated[str | None, _networks("MODULE:FUNCTION", LOADER_HELP)] = None,
    encoding: Annotated[str | None, _networks("NAME", ENCODING_HELP)] = None,
    heads: Annotated[str | None, _networks("HEADS", HEADS_HELP)] = None,
) -> None:
    """Show leagues in a browser, including those that are still playing."""
    from goleague.league.cli.dashboard_server import serve
    from goleague.selfplay.networks.loader import Loader

    opening = Loader.of(loader, encoding, heads)
    serve(leagues or [], port, host, opening, opens_browser=browser, has_token=token)


def report(
    folder: Annotated[
        Path | None,
        argument("[LEAGUE]", "The league to report on. Default: the latest under data/games."),
    ] = None,
    size: Annotated[
        int | None,
        _contents("N", "Report on the games of this board size. Default: the commonest size."),
    ] = None,
    run: Annotated[
        str | None,
        _contents("NAME", "Report on this training run and the baselines. Default: all runs."),
    ] = None,
    zero: Annotated[
        str | None,
        _contents(
            "PLAYER",
            "The player at 0 Elo, or mean for the checkpoints' mean. Default: the first "
            "checkpoint, or the mean if that has very few games.",
        ),
    ] = None,
    reference: Annotated[Path | None, _openings("LEAGUE", REFERENCE_HELP)] = None,
    out: Annotated[Path, output("FILE.html", "The file to write. Default: report.html.")] = Path(
        "report.html"
    ),
    toml: Annotated[
        Path | None,
        output(
            "FILE.toml",
            "Also write the settings that repeat the run, with the engines' commands and the "
            "paths that the report withholds. Default: no file.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a league's main results as one HTML file that works offline."""
    from goleague.league.store.locations import latest_league

    folder = folder or latest_league()
    written = league.report(
        folder, out, reference=reference, toml=toml, size=size, run=run, zero=zero
    )
    if as_json:
        from goleague.league.io.result_set import from_league
        from goleague.league.queries.methods import methods_of

        methods = methods_of(from_league(folder, size, with_costs=False))
        print_json({"league": str(folder), "out": str(written), **to_json(methods)})
    else:
        print(f"Wrote the report on {folder} to {written}.")
        if toml:
            print(f"Wrote its settings to {toml}. Read them before you run or share them.")
