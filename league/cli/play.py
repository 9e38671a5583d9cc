"""The commands that play games: `run` and `demo`."""

import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goleague import league
from goleague.league.cli.output import Json, show_standings
from goleague.league.settings import DEMO_GAMES, DEMO_LEAGUE, Settings, league_folder, read_toml
from goleague.selfplay.errors import LeagueError

if TYPE_CHECKING:
    from goleague.league.standings import Standings

_INTERRUPTED = 130
_SETTINGS_FILE = Path("league.toml")


def _group(panel: str) -> Callable[..., Any]:
    def option(metavar: str | None, text: str, *names: str) -> Any:
        return typer.Option(
            *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
        )

    return option


_who, _rules, _how = _group("Who plays"), _group("Rules"), _group("Search")
_length, _machine = _group("The league"), _group("The machine")


def run(
    context: typer.Context,
    pool: Annotated[Path | None, _who("DIR", "Checkpoints. Sub-folders are separate runs.")] = None,
    pattern: Annotated[str | None, _who("GLOB", "Take only the files that match.")] = None,
    loader: Annotated[
        str | None, _who("MODULE:FUNCTION", "Your function from a path to (module, encoding).")
    ] = None,
    engine_template: Annotated[
        str | None, _who("COMMAND", "Play the pool through GTP: 'mine -w {checkpoint}'.")
    ] = None,
    baseline: Annotated[
        list[str] | None,
        _who(
            "PLAYER",
            "random, rollout@visits=1000, gnugo@level=1, katago@model=FILE, a checkpoint, or "
            "none. Repeatable. Default: random, a rollout player and GNU Go.",
        ),
    ] = None,
    engine: Annotated[list[str] | None, _who("NAME=COMMAND", "A GTP engine. Repeatable.")] = None,
    size: Annotated[int | None, _rules("N", "5 to 19. Default: the checkpoints', else 19.")] = None,
    komi: Annotated[float | None, _rules("K", "Default: 7 on 9×9, else 7.5.")] = None,
    ko: Annotated[
        str | None, _rules("RULE", "positional (default), situational or simple.")
    ] = None,
    suicide: Annotated[bool | None, _rules(None, "Allow suicide.", "--suicide")] = None,
    visits: Annotated[int | None, _how("N", "A move. Default: what takes minutes here.")] = None,
    seconds: Annotated[float | None, _how("S", "A move, in place of visits.")] = None,
    search: Annotated[str | None, _how("OPTIONS", "Such as temperature=1,noise=0.25.")] = None,
    resign: Annotated[bool | None, _how(None, "Whether lost games are resigned (default).")] = None,
    out: Annotated[Path | None, _length("LEAGUE", "Default: data/games/<the pool's name>.")] = None,
    games: Annotated[int | None, _length("N", "The total, earlier games included.")] = None,
    schedule: Annotated[
        str | None, _length("NAME", "round-robin, or offset (default above 8 checkpoints).")
    ] = None,
    seed: Annotated[int | None, _length("N", "Default: drawn once for the league.")] = None,
    config: Annotated[Path | None, _length("FILE", "Settings. Default: ./league.toml.")] = None,
    workers: Annotated[int | None, _machine("N", "Default: one a core, or 2 on a GPU.")] = None,
    device: Annotated[str | None, _machine("D", "auto (default), cpu, cuda[:N] or mps.")] = None,
    float32: Annotated[bool | None, _machine(None, "Never use 16 bits.", "--float32")] = None,
    move_timeout: Annotated[float | None, _machine("S", "For an engine. Default: 60.")] = None,
    engine_games: Annotated[int | None, _machine("N", "At once, a worker. Default: 4.")] = None,
    as_json: Json = False,
) -> None:
    """Play a pool of checkpoints against each other and baselines, and rate them."""
    flags = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    flags = {key: value for key, value in flags.items() if key not in ("config", "as_json")}
    if engine:
        flags["engine"] = _engines(engine)
    config = config or (_SETTINGS_FILE if _SETTINGS_FILE.is_file() else None)
    written = read_toml(config) if config else {}
    if config:
        print(f"Settings    {config}", file=sys.stderr)
    if visits or seconds:  # A budget on the command line replaces the file's, of either kind.
        written |= {"visits": None, "seconds": None}
    settings = Settings(**written | flags)
    standings = _play(lambda: league.run(settings), league_folder(settings), as_json)
    if not as_json:
        more = f"Halve the intervals: the same command with --games {4 * standings.games}"
        _suggest(standings, more)


def demo(
    out: Annotated[Path, typer.Option(metavar="LEAGUE", help="Where to keep it.")] = DEMO_LEAGUE,
    games: Annotated[int, typer.Option(metavar="N", help="The league's total.")] = DEMO_GAMES,
    no_dashboard: Annotated[
        bool, typer.Option("--no-dashboard", help="End with the table, and open nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Play a small league of the built-in players on 9×9."""
    standings = _play(lambda: league.demo(out, games=games), out, as_json)
    if not as_json:
        _suggest(standings, "Rate your networks:  league run --pool checkpoints/")


def _engines(texts: list[str]) -> dict[str, str]:
    engines: dict[str, str] = {}
    for text in texts:
        name, _, command = (part.strip() for part in text.partition("="))
        if not (name and command):
            raise LeagueError(f"--engine {text!r} must be NAME=COMMAND, as in 'mine=./go --gtp'.")
        if engines.setdefault(name, command) != command:
            raise LeagueError(f"Two engines are named {name!r}. Give each its own name.")
    return engines


def _play(job: Callable[[], "Standings"], folder: Path, as_json: bool) -> "Standings":
    try:
        standings = job()
    except KeyboardInterrupt:
        with suppress(LeagueError):
            if (standings := league.rate(folder)).games:
                show_standings(standings, as_json)
        print("Stopped. Every counted game is kept: repeat the command to go on.", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    show_standings(standings, as_json)
    return standings


def _suggest(standings: "Standings", first: str) -> None:
    if standings.left_out:
        print(f"Note: left out or retired, as said above: {', '.join(standings.left_out)}.")
    folder = shlex.quote(str(standings.league))
    print(
        f"\nNext\n  {first}\n"
        f"  Change the zero:     league rate {folder} --anchor NAME=0\n"
        f"  Look at the games:   league export {folder} --out games.sgf"
    )
