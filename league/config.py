"""What a run is asked to do, from flags, a `league.toml` or a notebook."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from goleague.league.players.step_names import compile_steps_regex
from goleague.selfplay.core.checks import (
    LIST,
    NUMBER,
    PATH,
    require_choice,
    require_kind,
    require_known,
    require_range,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import read_text
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE
from goleague.selfplay.search.params import SearchParams

LEAGUES, DEFAULT_POOL = Path("data/games"), Path("checkpoints")
DEMO_LEAGUE, DEMO_GAMES = LEAGUES / "demo", 1000
SCHEDULE_NAMES = ("adaptive", "round-robin", "offset", "gauntlet")
DEFAULT_PRECISION = 100.0
ENGINE_GAMES = 4
MATCH_VISITS = 32
"""Of a match, a tuning or a referee. No verdict may depend on how busy the machine is."""
RUN_ONLY = ("pool", "pattern", "steps_regex", "every", "engine_template", "challenger", "watch")

_REPEATABLE = ("baseline", "challenger", "opening", "teacher")
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["pool", "out", "book"], PATH),
    **dict.fromkeys(["komi", "seconds", "move_timeout", "precision", "max_idle"], NUMBER),
    "gpu_memory": NUMBER,
    **dict.fromkeys(["size", "visits", "games", "workers", "engine_games", "seed"], int),
    **dict.fromkeys(["every", "book_moves"], int),
    **dict.fromkeys(["suicide", "resign", "notes", "float32", "watch", "check"], bool),
    **dict.fromkeys(["baseline", "challenger", "opening"], LIST),
    "engine": Mapping,
}
RANGES = {
    "games": (1, 100_000_000),
    "precision": (1, 1000),
    "every": (1, 1_000_000),
    "max_idle": (0, 10**8),
    "book_moves": (1, 361),
    "workers": (1, 512),
    "gpu_memory": (0.1, 10_000),
    "engine_games": (1, 64),
    "move_timeout": (0.01, 86_400),
    "seed": (0, 2**63 - 1),
}
_CLUSTER_RANGES = {"workers": (1, 100_000)}
_ADDRESS = re.compile(r"local|auto|([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")


@dataclass(frozen=True)
class StopRule:
    """Play stops at the league's total of `games` or at the `precision`, whichever is first."""

    games: int | None = None
    precision: float | None = None
    """The widest 95% error about the mean, in Elo."""
    superseded_games: int = 0
    """The league's games of superseded players. They do not count toward `games`."""

    @property
    def stored_games(self) -> int | None:
        """How many games the league holds when it reaches its total."""
        return self.games and self.games + self.superseded_games


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `league run`, under the names of its flags.

    None leaves a choice to what the league remembers, or else to a default.
    """

    pool: str | os.PathLike[str] | None = None
    out: str | os.PathLike[str] | None = None
    pattern: str | None = None
    steps_regex: str | None = None
    every: int | None = None
    loader: str | None = None
    engine_template: str | None = None
    baseline: Sequence[str] | None = None
    engine: Mapping[str, str] | None = None
    referee: str | None = None
    check: bool = True

    size: int | None = None
    komi: float | None = None
    ko: str | None = None
    suicide: bool | None = None

    visits: int | None = None
    seconds: float | None = None
    search: str | None = None
    resign: bool | None = None
    book: str | os.PathLike[str] | None = None
    book_moves: int | None = None
    opening: Sequence[str] | None = None

    games: int | None = None
    precision: float | None = None
    schedule: str | None = None
    challenger: Sequence[str] | None = None
    seed: int | None = None
    notes: bool = True
    watch: bool = False
    max_idle: float | None = None

    workers: int | None = None
    device: str = "auto"
    ray: str | None = None
    float32: bool = False
    gpu_memory: float = 2.0
    move_timeout: float = 60.0
    engine_games: int | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            if (value := getattr(self, field.name)) is not None:
                require_kind(field.name, value, _TYPES.get(field.name, str))
        for name, (low, high) in (RANGES | (_CLUSTER_RANGES if self.ray else {})).items():
            require_range(name, getattr(self, name), low, high)
        if self.ray is not None and not _ADDRESS.fullmatch(self.ray):
            raise LeagueError(
                f"ray must be local, auto or the HOST:PORT of a cluster's head, not {self.ray!r}."
            )
        if self.ray and self.device not in ("auto", "cpu", "cuda"):
            raise LeagueError(f"With --ray, --device is auto, cpu or cuda, not {self.device!r}.")
        if self.schedule is not None:
            require_choice("schedule", self.schedule, SCHEDULE_NAMES)
        if self.challenger and self.schedule not in (None, "gauntlet"):
            raise LeagueError("--challenger is for --schedule gauntlet. Leave one of them out.")
        if self.book_moves and self.book is None:
            raise LeagueError("--book-moves needs the openings too: --book FILE.sgf.")
        if self.opening and self.book:
            raise LeagueError("Give either --opening or --book: each says how games begin.")
        if self.max_idle is not None and not self.watch:
            raise LeagueError("--max-idle ends a watch. Add --watch, or leave it out.")
        for name, command in (self.engine or {}).items():
            if not (isinstance(name, str) and name.isprintable() and name.strip()):
                raise LeagueError(f"--engine needs a name, as in mine={command!r}.")
        if re.search("visits|seconds", self.search or ""):
            raise LeagueError("Give the budget with --visits or --seconds, not inside --search.")
        if self.steps_regex is not None:
            compile_steps_regex(self.steps_regex)
        if self.loader and self.engine_template:
            raise LeagueError("Give either --loader or --engine-template: each opens the pool.")
        if self.engine_template and "{checkpoint}" not in self.engine_template:
            raise LeagueError(
                "--engine-template must say where the file goes, as in 'mine -w {checkpoint}'."
            )
        Go(MAX_SIZE if self.size is None else self.size, self.komi or 0, self.ko or "simple")
        SearchParams(self.visits, self.seconds)

    def rules_for(self, size: int, trained: Go | None = None) -> Go:
        return Go.with_rules(trained, size=size, komi=self.komi, ko=self.ko, suicide=self.suicide)

    def require_unset(self, names: Sequence[str], job: str) -> None:
        for name in names:
            if getattr(self, name):
                raise LeagueError(f"{job} has no use for the setting {name}. Leave it out.")


def league_folder(settings: Settings) -> Path:
    if settings.out is not None:
        return Path(settings.out).expanduser()
    return LEAGUES / (Path(settings.pool or "baselines").expanduser().resolve().name or "pool")


def folder_named_after(player: str, purpose: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", player).strip("-")
    return LEAGUES / f"{stem[:100]}-{purpose}"


def read_toml(path: Path) -> dict[str, Any]:
    """The settings of play in a file, checked. Its paths are relative to the file."""
    options, _ = read_tables(path)
    with blaming(path):
        replace(Settings(watch=True, book=""), **options)  # The command line may add those two.
    for key in options.keys() & {"pool", "out", "book"}:
        options[key] = path.parent / Path(options[key]).expanduser()
    return options


def read_tables(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The top of a settings file and its `[train]` table, spelt as in Python."""
    try:
        top = respelt(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise LeagueError(f"{path} is not valid TOML: {error}.") from error
    with blaming(path):
        require_known(top, ["train", *(field.name for field in fields(Settings))], "league run")
    if not isinstance(training := top.pop("train", {}), dict):
        raise LeagueError(f"{path}: train must be a table. Begin it with a line [train].")
    return top, respelt(training)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except LeagueError as error:
        raise LeagueError(f"{path}: {error}") from error


def respelt(written: Mapping[str, Any]) -> dict[str, Any]:
    options = {}
    for key, value in written.items():
        name = key.replace("-", "_").lower()
        if name.startswith("no_") and isinstance(value, bool):
            name, value = name.removeprefix("no_"), not value
        options[name] = [value] if name in _REPEATABLE and isinstance(value, str) else value
    return options
