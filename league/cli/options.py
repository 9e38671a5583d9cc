"""The flags that the commands which play games share, and how they become settings."""

import sys
from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from goleague.league.config import MATCH_VISITS, Settings, read_toml
from goleague.selfplay.core.errors import LeagueError

_SETTINGS_FILE = Path("league.toml")
OF_THE_FILES_RUN = ("out", "games", "precision", "schedule", "baseline")


def group(panel: str) -> Callable[..., Any]:
    def option(metavar: str | None, text: str, *names: str) -> Any:
        return typer.Option(
            *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
        )

    return option


who, rules, how = group("Who plays"), group("Rules"), group("Search and openings")
length, _machine = group("The games"), group("The machine")

PLAYERS = (
    "A checkpoint, random, rollout@visits=1000, alphabeta@depth=3, gnugo@level=1, "
    "katago@model=FILE or leelaz@model=FILE"
)

Pattern = Annotated[str | None, who("GLOB", "Take only the files or folders that match.")]
StepsRegex = Annotated[
    str | None,
    who("REGEX", "Find the steps in each name with this; its first group is the number."),
]
Loader = Annotated[
    str | None, who("MODULE:FUNCTION", "Your function from a path to (module, encoding).")
]
Engine = Annotated[list[str] | None, who("NAME=COMMAND", "A GTP engine. Repeatable.")]
Referee = Annotated[
    str | None, who("PLAYER", "Says which stones are dead where engines do not agree.")
]
Check = Annotated[
    bool | None, who(None, "Whether to refuse a network that `league check` faults (default).")
]
Size = Annotated[int | None, rules("N", "5 to 19. Default: the checkpoints', else 19.")]
Komi = Annotated[float | None, rules("K", "Default: as trained; else 7 on 9×9, or 7.5.")]
Ko = Annotated[
    str | None,
    rules("RULE", "positional, situational or simple. Default: as trained, else positional."),
]
Suicide = Annotated[
    bool | None, rules(None, "Whether suicide is legal. Default: as trained, else not.")
]
Visits = Annotated[int | None, how("N", "A move. Default: what takes minutes here.")]
MatchVisits = Annotated[int | None, how("N", f"A move. Default: {MATCH_VISITS}.")]
Seconds = Annotated[float | None, how("S", "A move, in place of visits.")]
Search = Annotated[str | None, how("OPTIONS", "Such as temperature=1,noise=0.25.")]
Resign = Annotated[bool | None, how(None, "Whether lost games are resigned (default).")]
Book = Annotated[Path | None, how("SGF", "Start each pair of games from one of these openings.")]
BookMoves = Annotated[int | None, how("N", "Of an opening, at most. Default: 20 on 9×9.")]
Opening = Annotated[list[str] | None, how("MOVES", "Start from this, such as 'E5 C3'. Repeatable.")]
Games = Annotated[int | None, length("N", "Stop at this total, earlier games included.")]
Precision = Annotated[
    float | None, length("ELO", "Stop once every 95% error is within this. Default: 100.")
]
Schedule = Annotated[
    str | None, length("NAME", "adaptive (default), round-robin, offset or gauntlet.")
]
Seed = Annotated[int | None, length("N", "Default: drawn once for the league.")]
Config = Annotated[Path | None, length("FILE", "Settings. Default: ./league.toml.")]
Workers = Annotated[int | None, _machine("N", "Default: one a core or GPU; 2 for a lone GPU.")]
Device = Annotated[str | None, _machine("D", "auto (default), cpu, cuda[:N] or mps.")]
Ray = Annotated[str | None, _machine("ADDRESS", "Play on a Ray cluster: HOST:PORT, auto or local.")]
Float32 = Annotated[bool | None, _machine(None, "Never use 16 bits.", "--float32")]
GpuMemory = Annotated[
    float | None, _machine("GB", "The most that play takes of each CUDA GPU's memory. Default: 2.")
]
MoveTimeout = Annotated[float | None, _machine("S", "For an engine. Default: 60.")]
EngineGames = Annotated[
    int | None, _machine("N", "At once, a worker. Default: 4; 1 on a scale of seconds.")
]


def settings_from(context: typer.Context, ignored: Collection[str] = ()) -> Settings:
    """The command's flags, over the settings file's values for them that are not `ignored`."""
    flags = flags_of(context)
    written = read_toml(config) if (config := settings_file(context.params["config"])) else {}
    kept = context.params.keys() - set(ignored)
    for rivals in ({"visits", "seconds"}, {"games", "precision"}):
        if rivals & flags.keys():  # One on the command line replaces the file's, of either kind.
            kept -= rivals
    return Settings(**{key: value for key, value in written.items() if key in kept} | flags)


def flags_of(context: typer.Context) -> dict[str, Any]:
    """Those that were given, and are settings."""
    given = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    flags = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    if "engine" in flags:
        flags["engine"] = _engines(flags["engine"])
    return flags


def settings_file(given: str | None) -> Path | None:
    if not (given or _SETTINGS_FILE.is_file()):
        return None
    print(f"Settings    {given or _SETTINGS_FILE}", file=sys.stderr)
    return Path(given or _SETTINGS_FILE)


def _engines(texts: list[str]) -> dict[str, str]:
    engines: dict[str, str] = {}
    for text in texts:
        name, _, command = (part.strip() for part in text.partition("="))
        if not (name and command):
            raise LeagueError(f"--engine {text!r} must be NAME=COMMAND, as in 'mine=./go --gtp'.")
        if engines.setdefault(name, command) != command:
            raise LeagueError(f"Two engines are named {name!r}. Give each its own name.")
    return engines
