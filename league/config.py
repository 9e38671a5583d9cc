"""What the user asks of a command that plays, from flags, a `league.toml` or Python."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Self

from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.core.text_files import read_text
from goleague.selfplay.core.validation import (
    FilePath,
    OneOf,
    Range,
    check,
    require_known,
    validated,
)
from goleague.selfplay.networks.live_modules import TorchModule
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.search.params import SearchParams

LEAGUES, DEFAULT_POOL = Path("data/games"), Path("checkpoints")
DEMO_LEAGUE, DEMO_GAMES = LEAGUES / "demo", 1000
SCHEDULE_NAMES = ("adaptive", "round-robin", "offset", "gauntlet")
BOOK_ORDERS = ("random", "sequential")
DEFAULT_PRECISION = 100.0
ENGINE_GAMES = 4
MATCH_VISITS = 32
"""The default in a match and for a referee. A verdict must not depend on the machine's speed."""
RULE_NAMES = ("size", "komi", "ko", "suicide")
RUN_ONLY = (
    *("pool", "pattern", "steps_regex", "every", "engine_template"),
    *("challenger", "watch", "tensorboard"),
)
NOT_FOR_MATCH = (*RUN_ONLY, "baseline", "precision", "schedule")
SEED_RANGE = Range(0, 2**63 - 1)

_REPEATABLE = ("baseline", "challenger", "opening", "teacher")
_BUDGETS = ("visits", "seconds", "tc")
_MAX_LOCAL_WORKERS, _MAX_CLUSTER_WORKERS = 512, 100_000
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
class PlayOptions:
    """The settings that a league remembers, and that a later command may change."""

    visits: int | None = None
    seconds: float | None = None
    tc: str | None = None
    time_margin: float | None = None
    search: str | None = None
    resign: bool | None = None
    adjudicate_draw: str | None = None
    adjudicate_resign: str | None = None
    max_moves: int | None = None
    schedule: str | None = None
    seed: int | None = None

    @property
    def adjudication(self) -> Adjudication:
        return Adjudication.parse(self.adjudicate_draw, self.adjudicate_resign, self.max_moves)

    def overridden_by(self, asked: "PlayOptions") -> Self:
        """Take every option that is asked for. A budget of one kind replaces every kind."""
        given = {name: value for name, value in vars(asked).items() if value is not None}
        if given.keys() & _BUDGETS:
            given = dict.fromkeys(_BUDGETS) | given
        return replace(self, **given)


@validated(kw_only=True)
class Settings:
    """What the user asked for, under the names of the flags of `league run`.

    None means that the user said nothing. The league's stored choice then holds, or else a default.
    """

    pool: FilePath | None = None
    out: FilePath | None = None
    tensorboard: FilePath | None = None
    pattern: str | None = None
    steps_regex: str | None = None
    every: Annotated[int | None, Range(1, 1_000_000)] = None
    loader: str | Callable[..., Any] | None = None
    encoding: str | Callable[..., Any] | None = None
    heads: str | None = None
    engine_template: str | None = None
    baseline: Sequence[str | TorchModule] | None = None
    engine: Mapping[str, str] | None = None
    referee: str | TorchModule | None = None
    check: bool = True

    game: str | None = None
    size: int | None = None
    komi: float | None = None
    ko: str | None = None
    suicide: bool | None = None

    visits: int | None = None
    seconds: float | None = None
    tc: str | None = None
    byoyomi: float | None = None
    time_margin: Annotated[float | None, Range(0, 3600)] = None
    search: str | None = None
    resign: bool | None = None
    adjudicate_draw: str | None = None
    adjudicate_resign: str | None = None
    max_moves: Annotated[int | None, Range(0, 10_000)] = None
    book: FilePath | None = None
    book_moves: Annotated[int | None, Range(1, 10_000)] = None
    book_order: Annotated[str | None, OneOf(BOOK_ORDERS)] = None
    book_start: Annotated[int | None, Range(1, 10**9)] = None
    opening: Sequence[str] | None = None

    games: Annotated[int | None, Range(1, 100_000_000)] = None
    precision: Annotated[float | None, Range(1, 1000)] = None
    schedule: Annotated[str | None, OneOf(SCHEDULE_NAMES)] = None
    challenger: Sequence[str] | None = None
    seed: Annotated[int | None, SEED_RANGE] = None
    notes: bool = True
    watch: bool = False
    max_idle: Annotated[float | None, Range(0, 10**8)] = None

    workers: int | None = None
    device: str = "auto"
    ray: str | None = None
    float32: bool = False
    gpu_memory: Annotated[float, Range(0.1, 10_000)] = 2.0
    move_timeout: Annotated[float, Range(0.01, 86_400)] = 60.0
    engine_games: Annotated[int | None, Range(1, 64)] = None
    watts: Annotated[float | None, Range(0.1, 10**7)] = None

    def __post_init__(self) -> None:
        self._check_players()
        self._check_rules()
        self._check_play()
        check_worker_options(self.workers, self.device, self.ray)

    @property
    def rules(self) -> dict[str, Any]:
        """The rules that the user gave, as `Game.with_rules` takes them."""
        return {name: value for name in RULE_NAMES if (value := getattr(self, name)) is not None}

    @property
    def play_options(self) -> PlayOptions:
        options = PlayOptions(**{it.name: getattr(self, it.name) for it in fields(PlayOptions)})
        if self.byoyomi is not None:  # A league stores it as a part of its time control.
            options = replace(options, tc=str(TimeControl.of(self.tc, self.byoyomi)))
        return replace(options, schedule="gauntlet") if self.challenger else options

    @property
    def steps_pattern(self) -> re.Pattern[str] | None:
        return None if self.steps_regex is None else _compile_steps_regex(self.steps_regex)

    @property
    def checkpoint_loader(self) -> Loader | None:
        """How to open the checkpoints that are in no built-in format."""
        return Loader.of(self.loader, self.encoding, self.heads)

    @property
    def opens_any_format(self) -> bool:
        """Whether the user's own loader or engine opens the checkpoints."""
        return bool(self.loader or self.engine_template)

    def require_unset(self, names: Sequence[str], job: str) -> None:
        """Refuse the settings that a command would ignore. `job` begins the message."""
        for name in names:
            if getattr(self, name):
                raise LeagueError(f"{job} has no use for the setting {name}. Leave it out.")

    def _check_players(self) -> None:
        for name, command in (self.engine or {}).items():
            if not (name.isprintable() and name.strip()):
                raise LeagueError(f"--engine needs a name, as in mine={command!r}.")
        if self.steps_regex is not None:
            _compile_steps_regex(self.steps_regex)
        if (loader := self.checkpoint_loader) and loader.flags and self.engine_template:
            flag = loader.flags[0].partition("=")[0]
            raise LeagueError(f"Give either {flag} or --engine-template: each opens the pool.")
        if self.engine_template and "{checkpoint}" not in self.engine_template:
            raise LeagueError(
                "--engine-template must say where the file goes, as in 'mine -w {checkpoint}'."
            )

    def _check_rules(self) -> None:
        """A size alone may be for the league's or the checkpoints' game. Other rules are Go's."""
        if self.game is not None or self.rules.keys() - {"size"}:
            load_game(DEFAULT_GAME if self.game is None else self.game).with_rules(**self.rules)
        elif self.size is not None and self.size < 1:
            raise LeagueError(f"size must be positive, not {self.size}.")

    def _check_play(self) -> None:
        SearchParams(self.visits, self.seconds)  # This checks their ranges.
        TimeControl.of(self.tc, self.byoyomi)
        Adjudication.parse(self.adjudicate_draw, self.adjudicate_resign, self.max_moves)
        if re.search(r"visits|seconds|clock|increment|byoyomi|\btc\b", self.search or ""):
            raise LeagueError(
                "Give the budget with --visits or --seconds, or with --tc; not inside --search."
            )
        if self.challenger and self.schedule not in (None, "gauntlet"):
            raise LeagueError("--challenger is for --schedule gauntlet. Leave one of them out.")
        for name in ("moves", "order", "start"):
            if getattr(self, f"book_{name}") and self.book is None:
                raise LeagueError(f"--book-{name} needs the openings too. Add --book FILE.")
        if self.opening and self.book:
            raise LeagueError("Give either --opening or --book: each says how games begin.")
        if self.max_idle is not None and not self.watch:
            raise LeagueError("--max-idle ends a watch. Add --watch, or leave it out.")


def check_worker_options(workers: int | None, device: str, ray: str | None) -> None:
    """Refuse bad values of the three settings that say where games are played."""
    check("device", device, str)
    if ray is not None and not _ADDRESS.fullmatch(check("ray", ray, str)):
        raise LeagueError(
            f"ray must be local, auto or the HOST:PORT of a cluster's head, not {ray!r}."
        )
    if ray and device not in ("auto", "cpu", "cuda"):
        raise LeagueError(f"With --ray, --device is auto, cpu or cuda, not {device!r}.")
    if workers is not None:
        most = _MAX_CLUSTER_WORKERS if ray else _MAX_LOCAL_WORKERS
        check("workers", workers, Annotated[int, Range(1, most)])


def rule_flags(rules: Mapping[str, Any], usual: Mapping[str, Any]) -> list[str]:
    """Return the words of a command line that change the `usual` rules into these."""
    words: list[str] = []
    for name, value in rules.items():
        if value == usual.get(name):
            continue
        if isinstance(value, bool):
            words.append(f"--{name}" if value else f"--no-{name}")
        else:
            words += f"--{name}", rule_text(value)
    return words


def rule_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def league_folder(settings: Settings) -> Path:
    """Return the league of `league run`: its `out`, or else a folder named after the pool."""
    if settings.out is not None:
        return Path(settings.out).expanduser()
    return LEAGUES / (Path(settings.pool or "baselines").expanduser().resolve().name or "pool")


def demo_folders(game: str = DEFAULT_GAME) -> tuple[Path, Path]:
    """Return the pool and the league of a game's demo."""
    if game == DEFAULT_GAME:
        return DEFAULT_POOL, DEMO_LEAGUE
    return Path(f"{DEFAULT_POOL}-{game}"), Path(f"{DEMO_LEAGUE}-{game}")


def folder_named_after(player: str, purpose: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", player).strip("-")
    return LEAGUES / f"{stem[:100]}-{purpose}"


def read_toml(path: Path) -> dict[str, Any]:
    """Return the checked settings of play in a file. Its paths are relative to the file."""
    options, _ = read_tables(path)
    with errors_naming(path):
        # The command line may add the --watch or the --book that another setting needs.
        replace(Settings(watch=True, book=""), **options)
    for key in options.keys() & {"pool", "out", "book", "tensorboard"}:
        place = path.parent / Path(options[key]).expanduser()
        is_built_in = (
            key == "book" and options[key].replace("-", "").isalnum() and not place.exists()
        )
        options[key] = options[key] if is_built_in else place
    return options


def read_tables(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the top level of a settings file and its `[train]` table, both as keywords."""
    top = as_keywords(parse_toml(path))
    with errors_naming(path):
        require_known(top, ["train", *(field.name for field in fields(Settings))], "league run")
    if not isinstance(training := top.pop("train", {}), dict):
        raise LeagueError(f"{path}: train must be a table. Begin it with a line [train].")
    return top, as_keywords(training)


def parse_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise LeagueError(f"{path} is not valid TOML: {error}.") from error


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Put the file's path before the message of any LeagueError."""
    try:
        yield
    except LeagueError as error:
        raise LeagueError(f"{path}: {error}") from error


def as_keywords(table: Mapping[str, Any]) -> dict[str, Any]:
    """Turn keys that are written like flags, such as `no-resign = true`, into Python's keywords."""
    options = {}
    for key, value in table.items():
        name = key.replace("-", "_").lower()
        if name.startswith("no_") and isinstance(value, bool):
            name, value = name.removeprefix("no_"), not value
        options[name] = [value] if name in _REPEATABLE and isinstance(value, str) else value
    return options


def _compile_steps_regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise LeagueError(
            f"--steps-regex {text!r} is not a regular expression ({error}). Write one whose first "
            r"group is the steps, as in '_(\d+)_'."
        ) from error
