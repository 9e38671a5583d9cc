"""`league train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.output import Json, print_json, stopped
from goleague.league.config import DEFAULT_POOL, blaming, read_tables
from goleague.selfplay.core.checks import require_known
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi

if TYPE_CHECKING:
    from goleague.league.training.trainer import Training

_run, _network = options.group("The run"), options.group("The network")
_games, _learning = options.group("Games to learn from"), options.group("Learning")

_LIMITS, _PATHS = {"games", "hours", "cpu_hours"}, {"out", "record", "source", "start", "finisher"}
_RULES = {"size", "komi", "ko", "suicide"}


def train(
    context: typer.Context,
    out: Annotated[Path | None, _run("DIR", "For the checkpoints. Default: checkpoints.")] = None,
    recipe: Annotated[
        str | None,
        _run(
            "NAME",
            "fast (default), alphago-zero, alphazero, supervised; or AlphaGo's stages: "
            "alphago-policy, alphago-reinforce, alphago-value.",
        ),
    ] = None,
    start: Annotated[Path | None, _run("FILE", "A checkpoint to begin with.")] = None,
    hours: Annotated[float | None, _run("H", "Stop at this total. Default: 1.")] = None,
    cpu_hours: Annotated[float | None, _run("H", "Stop at this total, of all processes.")] = None,
    games: Annotated[int | None, _run("N", "Stop at this total.")] = None,
    record: Annotated[Path | None, _run("LEAGUE", "For the games. Default: DIR/record.")] = None,
    record_every: Annotated[int | None, _run("N", "Keep only every Nth game.")] = None,
    seed: Annotated[int | None, _run("N", "Default: drawn once for the run.")] = None,
    config: Annotated[Path | None, _run("FILE", "Its train table. Default: ./league.toml.")] = None,
    size: Annotated[int | None, options.rules("N", "5 to 19. Default: 9.")] = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    architecture: Annotated[
        str | None, _network("NAME", "dual-res, sep-res, dual-conv or sep-conv.")
    ] = None,
    blocks: Annotated[int | None, _network("N", "Of two convolutions each.")] = None,
    channels: Annotated[int | None, _network("N", "Of each convolution.")] = None,
    inputs: Annotated[str | None, _network("NAME", "alphago-zero, katago or alphago.")] = None,
    pooling: Annotated[bool | None, _network(None, "Global pooling.")] = None,
    auxiliary: Annotated[bool | None, _network(None, "Ownership and score targets.")] = None,
    generation: Annotated[int | None, _games("N", "Games between checkpoints.")] = None,
    visits: Annotated[int | None, _games("N", "A move of self-play.")] = None,
    search: Annotated[str | None, _games("OPTIONS", "Such as gumbel=0,noise=0.25.")] = None,
    gate: Annotated[float | None, _games("SHARE", "Needed to replace the best; or 0.")] = None,
    gate_games: Annotated[int | None, _games("N", "Of each match against the best.")] = None,
    false_resignations: Annotated[
        float | None, _games("SHARE", "Resign, and keep errors under this; or 0.")
    ] = None,
    source: Annotated[Path | None, _games("LEAGUE", "The games of a supervised run.")] = None,
    teacher: Annotated[
        list[str] | None, _games("NAME", "Whose moves to learn. Repeatable. Default: all.")
    ] = None,
    finisher: Annotated[
        Path | None, _games("FILE", "Who plays out alphago-value's games. Default: the start.")
    ] = None,
    window: Annotated[int | None, _learning("N", "The most recent games to draw on.")] = None,
    recency: Annotated[float | None, _learning("SHARE", "The same, of all games so far.")] = None,
    reuse: Annotated[float | None, _learning("X", "Times that a position is learnt.")] = None,
    augment: Annotated[bool | None, _learning(None, "Turn and mirror positions.")] = None,
    draws: Annotated[bool | None, _learning(None, "Whether a draw teaches a value.")] = None,
    bootstrap: Annotated[
        float | None, _learning("SHARE", "Of each search's value in the target.")
    ] = None,
    optimiser: Annotated[str | None, _learning("NAME", "sgd or muon.")] = None,
    batch: Annotated[int | None, _learning("N", "Positions a step.")] = None,
    learning_rate: Annotated[float | None, _learning("X", "Before it is lowered.")] = None,
    weight_decay: Annotated[
        float | None, _learning("X", "Under sgd, twice the c of c‖θ‖².")
    ] = None,
    average: Annotated[int | None, _learning("N", "Steps to average the weights over.")] = None,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    as_json: Json = False,
) -> None:
    """Train a network. The recipe sets every default; repeat the command to resume."""

    from goleague.selfplay.core.machine import keep_freed_memory

    keep_freed_memory()
    flags = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    del flags["as_json"]
    config = options.settings_file(flags.pop("config", None))
    written = _written(config, context, flags) if config else {}
    asked: dict[str, Any] = {"out": DEFAULT_POOL} | written | flags
    try:
        result = league.train(**asked)
    except LeagueError as error:
        if str(error).split()[0] in written:  # A refusal begins with its setting's name.
            raise LeagueError(f"{config}: {error}") from error
        raise
    except KeyboardInterrupt:
        stopped("Every checkpoint is kept: repeat the command to go on from the last.")
    if as_json:
        paths = {key: str(value) for key, value in vars(result).items() if isinstance(value, Path)}
        print_json(vars(result) | paths | {"history": result.history.to_dicts()})
    else:
        conclude(result)


def _written(config: Path, context: typer.Context, flags: dict[str, Any]) -> dict[str, Any]:
    """What the flags leave standing of the file's rules and its `[train]` table."""
    top, table = read_tables(config)
    with blaming(config):
        require_known(table, context.params.keys() - {"config", "as_json"}, "league train")
    written = {key: top[key] for key in top.keys() & _RULES} | table
    for key in written.keys() & _PATHS:
        if isinstance(written[key], str):
            written[key] = config.parent / Path(written[key]).expanduser()
    overruled = flags.keys() | (_LIMITS if _LIMITS & flags.keys() else set())
    return {key: value for key, value in written.items() if key not in overruled}


def conclude(result: "Training") -> None:
    from goleague.analysis.words import cost, counted

    rules, command = Go(**result.rules), ["league", "run", "--pool", str(result.out)]
    usual = Go(rules.size, default_komi(rules.size))
    command += [f"--komi={rules.komi:g}"] * (rules.komi != usual.komi)
    command += [f"--ko={rules.ko}"] * (rules.ko != usual.ko) + ["--suicide"] * rules.suicide
    if (every := len(result.history) // 15) > 1:
        command += ["--every", str(every)]
    print(
        f"{result.checkpoint}: {counted(result.steps, 'step')} on {counted(result.games, 'game')}, "
        f"in {result.hours:.2f} hours ({cost(result.cpu_hours, result.gpu_hours)}).\n\nNext\n"
        f"  Rate the run:        {shlex.join(command)}\n"
        "  Train on:            repeat the command with a higher total"
    )
