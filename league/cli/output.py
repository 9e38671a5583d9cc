"""What commands print on stdout: one JSON value, or text for people."""

import json
import sys
from dataclasses import is_dataclass
from pathlib import Path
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


def show_standings(standings: "Standings", as_json: bool) -> None:
    from goleague.league.display.standings import print_standings
    from goleague.league.display.terminal import make_console

    if as_json:
        print_json(to_json(standings))
    else:
        print_standings(make_console(), standings)
