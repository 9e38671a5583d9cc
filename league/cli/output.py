"""What commands print on stdout: one JSON value, or text for people."""

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from goleague.league.rating.standings import Standings

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]

KEPT = "Every counted game is kept: repeat the command to go on."
_INTERRUPTED = 130


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def stopped(advice: str) -> NoReturn:
    print(f"Stopped. {advice}", file=sys.stderr)
    raise typer.Exit(_INTERRUPTED) from None


def standings_json(standings: "Standings") -> dict[str, Any]:
    values = {k: v.to_dicts() if hasattr(v, "to_dicts") else v for k, v in vars(standings).items()}
    return values | {"league": standings.league and str(standings.league)}


def show_standings(standings: "Standings", as_json: bool) -> None:
    from goleague.league.display.standings import print_standings
    from goleague.league.display.terminal import make_console

    if as_json:
        print_json(standings_json(standings))
    else:
        print_standings(make_console(), standings)
