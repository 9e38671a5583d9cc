"""The flags that several commands share, and how they become `Settings`."""

import inspect
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from goleague.league.cli.help import general, group, output, with_section
from goleague.league.cli.output_files import OUT_FILE_HELP
from goleague.league.config import (
    DEFAULT_PRECISION,
    ENGINE_GAMES,
    MATCH_VISITS,
    Settings,
    read_toml,
)
from goleague.selfplay.core.clock import TIME_MARGIN
from goleague.selfplay.core.errors import LeagueError

_SETTINGS_FILE = Path("league.toml")
ONLY_FOR_RUN = ("out", "games", "precision", "schedule", "baseline")
"""The keys of a settings file that `match`, `scale` and `tune` ignore."""
_ALTERNATIVES = {
    "visits": ["seconds", "tc", "byoyomi"],
    "seconds": ["visits", "tc", "byoyomi"],
    "tc": ["visits", "seconds"],
    "byoyomi": ["visits", "seconds"],
    "games": ["precision"],
    "precision": ["games"],
    "book": ["opening"],
    "opening": ["book", "book_moves", "book_order", "book_start"],
    "loader": ["engine_template"],
    "encoding": ["engine_template"],
    "engine_template": ["loader", "encoding", "heads"],
    "challenger": ["schedule"],
    "schedule": ["challenger"],
}
"""For each flag, the other keys of a settings file that it overrides."""

pool, players, rules = group("The pool"), group("Players"), group("Game and rules")
search, openings = group("Search"), group("Openings")
adjudication = group("Adjudication, in chess and shogi")
schedule, machine = group("Which games are played"), group("The machine")

explains_players = with_section(
    "A PLAYER is one of these",
    {
        "FILE": "A checkpoint. Search options may follow @, as in net.bin.gz@visits=64,cpuct=1.5.",
        "random": "Random legal moves. In Go, it does not fill its own eyes.",
        "rollout@visits=N": "Tree search with random playouts. Default: 1,000 visits per move.",
        "alphabeta@depth=N": "Alpha-beta search, for Go. Default: a depth of 3 moves.",
        "gnugo@level=N": "GNU Go, at a level from 0 to 10. Default: 10.",
        "katago@model=FILE": "KataGo itself. It also takes threads. Default: 32 visits per move.",
        "leelaz@model=FILE": "Leela Zero. It also takes threads. Default: 32 visits per move.",
        "stockfish@nodes=N": "Stockfish. Like any UCI or USI --engine, it also takes depth, "
        "seconds, tc, byoyomi, elo, skill, threads, hash and option.NAME. Default: 10,000 nodes "
        "per move.",
        "lc0@weights=FILE": "Lc0 itself. It also takes nodes. Default: --visits as nodes.",
        "gnuchess@depth=N": "GNU Chess itself. Default: a depth of 4.",
        "fairy-stockfish@nodes=N": "Fairy-Stockfish, for shogi. Its skill is from -20 to 20. "
        "Default: 10,000 nodes per move.",
        "gpsshogi@depth=N": "GPS Shogi. It also takes seconds, tc and byoyomi. Default: depth 4.",
        "yaneuraou@nodes=N": "YaneuraOu, with one thread and no book. Default: 10,000 nodes.",
    },
)

Pattern = Annotated[
    str | None,
    pool(
        "GLOB",
        "Use only the files or folders that match, as in '*000.pt'. Default: all checkpoints.",
    ),
]
StepsRegex = Annotated[
    str | None,
    pool(
        "REGEX",
        "Read each checkpoint's training steps from its name, as the first group of REGEX. "
        "Default: from its metadata, a checkpoints.csv or the number in its name.",
    ),
]

Every = Annotated[
    int | None,
    pool("N", "Use only every Nth checkpoint of each run, and its last. Default: 1."),
]
EngineTemplate = Annotated[
    str | None,
    pool(
        "COMMAND",
        "Play each checkpoint through your own engine, as in 'mine -w {checkpoint}'. "
        "Default: the built-in search.",
    ),
]

_Baseline = Annotated[
    list[str] | None,
    players(
        "PLAYER",
        "Add a player from outside the pool, or give none for no baselines. Default: random, "
        "rollout@visits=200 (100 in chess, none in shogi) and, if it is installed, gnugo@level=1, "
        "stockfish@skill=0,nodes=1000, or fairy-stockfish at 1,000 nodes with skills -20 and 0; "
        "with --engine, none.",
    ),
]
LOADER_HELP = (
    "Load checkpoints with your own function, which takes a path and returns a model and its "
    "input encoding. Default: the built-in readers."
)
Loader = Annotated[str | None, players("MODULE:FUNCTION", LOADER_HELP)]
ENCODING_HELP = (
    "The inputs of ONNX, TorchScript and torch.export files: alphago-zero, pgx, signed, "
    "own-opposing-empty, alphago or katago for Go; alphazero or lc0 for chess; alphazero for "
    "shogi; or your own MODULE:FUNCTION. The last two kinds of file are programs, which this flag "
    "allows to run. Default: none, or what --loader returns."
)
Encoding = Annotated[str | None, players("NAME", ENCODING_HELP)]
HEADS_HELP = (
    "What your model's outputs mean, in order as in policy,wdl,_,lead or by name as in "
    "policy=pi,value=v. Default: as their names and shapes show, if that is unambiguous."
)
Heads = Annotated[str | None, players("HEADS", HEADS_HELP)]
_Check = Annotated[
    bool | None,
    players(None, "Refuse a network in which `league check` finds a problem. Default: on."),
]
_Engine = Annotated[
    list[str] | None,
    players(
        "NAME=COMMAND",
        "Add an external engine, as in 'mine=./go --gtp'. It speaks GTP for Go, UCI for chess and "
        "USI for shogi. Default: none.",
    ),
]
_Referee = Annotated[
    str | None,
    players(
        "PLAYER",
        "The player that says which stones are dead when a game of Go with an engine ends in "
        "doubt. Default: random playouts decide.",
    ),
]

_GameName = Annotated[
    str | None,
    rules(
        "NAME",
        "The game to play: go, chess or shogi. Default: that of the league, of the checkpoints or "
        "of the engines, or else go.",
    ),
]
Size = Annotated[
    int | None,
    rules("N", "Board size, from 5 to 19 in Go. Default: the checkpoints' size, or else 19 in Go."),
]
Komi = Annotated[
    float | None,
    rules(
        "POINTS",
        "Go's komi, in points for White. Default: as the checkpoints were trained, or else 7 on "
        "9×9 and 7.5 on other boards.",
    ),
]
Ko = Annotated[
    str | None,
    rules(
        "RULE",
        "Go's ko rule: positional, situational or simple. Default: as the checkpoints were "
        "trained, or else positional.",
    ),
]
Suicide = Annotated[
    bool | None,
    rules(
        None,
        "Allow the suicide of two or more stones in Go. Default: as the checkpoints were trained, "
        "or else off.",
    ),
]

_Visits = Annotated[int | None, search("N", f"Search visits per move. Default: {MATCH_VISITS}.")]
_PoolVisits = Annotated[
    int | None,
    search(
        "N", "Search visits per move. Default: 8 to 400, so that the run takes about three minutes."
    ),
]
_Seconds = Annotated[
    float | None,
    search("S", "Search for S seconds per move, in place of --visits. Default: no time limit."),
]
_TimeControl = Annotated[
    str | None,
    search(
        "CLOCK",
        "Play on a clock, in place of --visits: [MOVES/]SECONDS[+INCREMENT], as in 10+0.1. For "
        "time odds, give one PLAYER its own, as in stockfish@tc=1+0.01. Default: no clock.",
    ),
]
_Byoyomi = Annotated[
    float | None,
    search(
        "S",
        "Allow S seconds for each move once any time of --tc is spent, as in shogi. --tc 600 "
        "--byoyomi 10 is also written --tc 600+10b. Default: no byoyomi.",
    ),
]
_TimeMargin = Annotated[
    float | None,
    search("S", f"A clock that is over S seconds overdrawn loses. Default: {TIME_MARGIN:g}."),
]
_Search = Annotated[
    str | None,
    search(
        "OPTIONS",
        "Change search options, as in temperature=1,noise=0.25. Default: the standard search.",
    ),
]
_Resign = Annotated[
    bool | None,
    search(None, "Let players resign lost games. Default: on in Go, and otherwise off."),
]

_AdjudicateDraw = Annotated[
    str | None,
    adjudication(
        "OPTIONS",
        "Call a draw when both sides' scores stay near 0, as in "
        "movenumber=40,movecount=8,score=10, in centipawns. Default: none.",
    ),
]
_AdjudicateResign = Annotated[
    str | None,
    adjudication(
        "OPTIONS",
        "Call a loss when a side's score stays low, as in movecount=3,score=600,twosided=true. "
        "Default: none.",
    ),
]
_MaxMoves = Annotated[
    int | None,
    adjudication(
        "N", "Call a draw after N moves of each side beyond the opening. Default: 0, for no limit."
    ),
]

_Book = Annotated[
    Path | None,
    openings(
        "FILE",
        "Start each pair of games from an opening in this file: SGF for Go, PGN or EPD for "
        "chess, and SFEN, CSA or KIF for shogi. The name chess960 gives its 960 positions, and a "
        "name such as two-piece gives a handicap of shogi. Default: no book.",
    ),
]
_BookMoves = Annotated[
    int | None,
    openings(
        "N",
        "Use at most N moves of each book opening, counting both sides'. Default: in Go a quarter "
        "of the board's points, which is 20 on 9×9; in chess and shogi 40.",
    ),
]
_BookOrder = Annotated[
    str | None,
    openings("ORDER", "Play the book in sequential order, or random by --seed. Default: random."),
]
_BookStart = Annotated[
    int | None, openings("N", "Begin with the Nth opening of that order. Default: 1.")
]
_Opening = Annotated[
    list[str] | None,
    openings(
        "MOVES",
        "Start pairs of games with these moves, as in 'E5 C3', '1. e4 e5' or '7g7f 3c3d', or "
        "from this FEN or SFEN. Default: none.",
    ),
]

Games = Annotated[
    int | None,
    schedule(
        "N",
        "Stop when the league has N games, earlier ones included. Default: about three minutes of "
        "play, or no limit with --precision.",
    ),
]
Precision = Annotated[
    float | None,
    schedule(
        "ELO",
        "Stop when every checkpoint's 95% interval about the mean is within ±ELO. "
        f"Default: {DEFAULT_PRECISION:g}, unless you give --games.",
    ),
]
Schedule = Annotated[
    str | None,
    schedule(
        "NAME",
        "How players are paired: adaptive, round-robin, offset or gauntlet. Default: adaptive.",
    ),
]
_Seed = Annotated[
    int | None,
    schedule("N", "Seed of all random choices. Default: a random one, which the league keeps."),
]
ServedSeed = Annotated[
    int | None, search("N", "Seed of all random choices. Default: a new one at each start.")
]

Workers = Annotated[
    int | None,
    machine(
        "N",
        "How many worker processes play. Default: one per core, as memory allows; on GPUs, one "
        "per GPU and at least 2.",
    ),
]
DEVICE_HELP = (
    "Where networks run: cpu, cuda, cuda:N or mps. Default: auto, which takes a GPU if one works."
)
Device = Annotated[str | None, machine("NAME", DEVICE_HELP)]
Ray = Annotated[
    str | None,
    machine(
        "ADDRESS",
        "Play on a Ray cluster: HOST:PORT of its head, auto to find a running one, or local to "
        "start one. Default: this machine, without Ray.",
    ),
]
FLOAT32_HELP = "Run networks in 32 bits, even where 16 are faster."
Float32 = Annotated[bool | None, machine(None, FLOAT32_HELP, "--float32")]
_GpuMemory = Annotated[
    float | None,
    machine("GB", "Use at most this many gigabytes of each CUDA GPU's memory. Default: 2."),
]
_MoveTimeout = Annotated[
    float | None,
    machine("S", "How many seconds an external engine may take for one move. Default: 60."),
]
_EngineGames = Annotated[
    int | None,
    machine(
        "N",
        "How many games with an external engine each worker plays at once. "
        f"Default: {ENGINE_GAMES} if memory allows, or 1 in `league scale`.",
    ),
]
Watts = Annotated[
    float | None,
    machine(
        "W",
        "The machine's power at full load, from which joules are estimated where no energy counter "
        "can be read. The league keeps it. Default: no estimate.",
    ),
]
PoolLeague = Annotated[
    Path | None,
    output(
        "LEAGUE",
        f"The folder that keeps the games. {OUT_FILE_HELP} Default: data/games/<name of the pool>.",
    ),
]
_Notes = Annotated[
    bool | None, output(None, "Store each move's win rate, lead and prior. Default: on.")
]
Config = Annotated[
    Path | None,
    general(
        "FILE",
        "Read settings from this TOML file. Flags override it. Default: ./league.toml, if it "
        "exists.",
    ),
]

LOADER_FLAGS = {"loader": Loader, "encoding": Encoding, "heads": Heads}
RULE_FLAGS = {"size": Size, "komi": Komi, "ko": Ko, "suicide": Suicide}
GAME_FLAGS = {"game": _GameName, **RULE_FLAGS}
SEARCH_FLAGS = {"visits": _Visits, "seconds": _Seconds, "search": _Search, "resign": _Resign}
WORKER_FLAGS = {"workers": Workers, "device": Device, "ray": Ray}
PLAY_FLAGS = {
    "seed": _Seed,
    **LOADER_FLAGS,
    "check": _Check,
    "engine": _Engine,
    "referee": _Referee,
    **GAME_FLAGS,
    **SEARCH_FLAGS,
    "tc": _TimeControl,
    "byoyomi": _Byoyomi,
    "time_margin": _TimeMargin,
    "adjudicate_draw": _AdjudicateDraw,
    "adjudicate_resign": _AdjudicateResign,
    "max_moves": _MaxMoves,
    "book": _Book,
    "book_moves": _BookMoves,
    "book_order": _BookOrder,
    "book_start": _BookStart,
    "opening": _Opening,
    **WORKER_FLAGS,
    "float32": Float32,
    "gpu_memory": _GpuMemory,
    "move_timeout": _MoveTimeout,
    "engine_games": _EngineGames,
    "watts": Watts,
    "config": Config,
}
"""What `run`, `match`, `scale` and `tune` all take."""
POOL_FLAGS = {
    "pattern": Pattern,
    "steps_regex": StepsRegex,
    "every": Every,
    "engine_template": EngineTemplate,
    "baseline": _Baseline,
    "games": Games,
    "precision": Precision,
    "schedule": Schedule,
    "notes": _Notes,
    **PLAY_FLAGS,
    "visits": _PoolVisits,
}
"""What `run` and `compare` both take."""


def with_flags(
    flags: Mapping[str, Any], without: Collection[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add flags to a command, which reads their values from its `typer.Context`.

    `flags` maps each name to its annotation. A parameter of the command's own takes precedence.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(command).parameters
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=flag)
            for name, flag in flags.items()
            if name not in own and name not in without
        ]

        @wraps(command)
        def with_own_arguments(**values: Any) -> None:
            command(**{name: values[name] for name in own})

        vars(with_own_arguments)["__signature__"] = inspect.Signature([*own.values(), *added])
        return with_own_arguments

    return decorate


def settings_from(context: typer.Context, ignored: Collection[str] = ()) -> Settings:
    """Lay the command's flags over the settings file, whose `ignored` keys are left out."""
    flags = given_settings(context)
    in_file = read_toml(config) if (config := settings_file(context.params["config"])) else {}
    kept = context.params.keys() - {*ignored, *_replaced_keys(flags)}
    return Settings(**{key: value for key, value in in_file.items() if key in kept} | flags)


def _replaced_keys(flags: Mapping[str, Any]) -> set[str]:
    """Return the keys of a settings file that are alternatives to these flags."""
    replaced = {key for flag in flags for key in _ALTERNATIVES.get(flag, ())}
    return replaced - {"challenger"} if flags.get("schedule") == "gauntlet" else replaced


def given_flags(context: typer.Context) -> dict[str, Any]:
    """Return the command's parameters that have a value."""
    return {key: value for key, value in context.params.items() if value not in (None, (), [])}


def given_settings(context: typer.Context) -> dict[str, Any]:
    """Return the fields of `Settings` that the command line gives."""
    given = given_flags(context)
    flags = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    if "engine" in flags:
        flags["engine"] = _parse_engines(flags["engine"])
    return flags


def settings_file(given: str | None) -> Path | None:
    """Return the settings file that applies, if any, and name it on stderr."""
    if not (given or _SETTINGS_FILE.is_file()):
        return None
    print(f"Settings    {given or _SETTINGS_FILE}", file=sys.stderr)
    return Path(given or _SETTINGS_FILE)


def _parse_engines(texts: list[str]) -> dict[str, str]:
    engines: dict[str, str] = {}
    for text in texts:
        name, _, command = (part.strip() for part in text.partition("="))
        if not (name and command):
            raise LeagueError(f"--engine {text!r} must be NAME=COMMAND, as in 'mine=./go --gtp'.")
        if engines.setdefault(name, command) != command:
            raise LeagueError(f"Two engines are named {name!r}. Give each its own name.")
    return engines
