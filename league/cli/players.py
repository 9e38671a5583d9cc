"""`league players`, which lists, renames, hides and unhides a league's players."""

from pathlib import Path
from typing import Annotated

from goleague.league.cli import options
from goleague.league.cli.help import argument, group
from goleague.league.cli.output import Json, print_json
from goleague.selfplay.core.errors import LeagueError

_change = group("Changes")


def players(
    folder: Annotated[Path, argument("LEAGUE", "A league's folder, or its name under data/games.")],
    rename: Annotated[
        list[str] | None,
        _change(
            "OLD=NEW",
            "Give a player a name that later runs and merges keep, as in rollout@visits=8=weak. "
            "Default: none.",
        ),
    ] = None,
    hide: Annotated[
        list[str] | None,
        _change(
            "NAME",
            "Take a player out of the tables, figures and schedule. Its games stay, and count in "
            "the others' ratings. Default: none.",
        ),
    ] = None,
    unhide: Annotated[
        list[str] | None, _change("NAME", "Bring a hidden player back. Default: none.")
    ] = None,
    watts: options.Watts = None,
    as_json: Json = False,
) -> None:
    """List a league's players and what their moves cost, or rename, hide or unhide them."""
    from goleague.league.display.players import print_players
    from goleague.league.display.terminal import make_console
    from goleague.league.queries.player_list import change_players, list_players

    table = list_players(folder)
    if rename or hide or unhide or watts is not None:
        names = _parse_renames(rename or [], table["name"].to_list())
        table = change_players(
            folder, rename=names, hide=hide or (), unhide=unhide or (), watts=watts
        )
    if as_json:
        print_json(table.to_dicts())
    else:
        print_players(make_console(), table)


def _parse_renames(texts: list[str], known: list[str]) -> dict[str, str]:
    """A name may hold `=`, so OLD is the longest player's name that the text begins with."""
    names: dict[str, str] = {}
    for text in texts:
        if "=" not in text or text in known:
            raise LeagueError(f"--rename {text!r} must be OLD=NEW, as in 'step-500=baseline'.")
        fitting = (name for name in known if text.startswith(f"{name}="))
        old = max(fitting, key=len, default=text.rpartition("=")[0])
        if names.setdefault(old, new := text[len(old) + 1 :]) != new:
            raise LeagueError(f"{old!r} is given two new names. Give one.")
    return names
