"""What commands print on stdout: one JSON value, or text for people."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from goleague.league.standings import Standings

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on stdout.")]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def show_standings(standings: "Standings", as_json: bool) -> None:
    from goleague.league.display import make_console, print_standings

    if not as_json:
        print_standings(make_console(), standings)
        return
    print_json(
        {
            "games": standings.games,
            "players": standings.players.to_dicts(),
            "groups": standings.groups.to_dicts(),
            "warnings": standings.warnings,
            "repeated": standings.repeated,
            "league": standings.league and str(standings.league),
            "left_out": standings.left_out,
        }
    )
