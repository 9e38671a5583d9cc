"""`league train`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.output import Json, print_json, stopped
from goleague.league.settings import DEFAULT_POOL, read_options
from goleague.selfplay.checks import require_known
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.machine import keep_freed_memory

_run, _network = options.group("The run"), options.group("The network")
_games, _learning = options.group("Games to learn from"), options.group("Learning")

_LIMITS, _PATHS = {"games", "hours", "cpu_hours"}, {"out", "record", "source"}


def train(
    context: typer.Context,
    out: Annotated[Path | None, _run("DIR", "For the checkpoints. Default: checkpoints.")] = None,
    recipe: Annotated[
        str | None, _run("NAME", "fast (default), alphago-zero, alphazero or supervised.")
    ] = None,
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
    inputs: Annotated[str | None, _network("NAME", "alphago-zero or katago.")] = None,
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
    as_json: Json = False,
) -> None:
    """Train a network from nothing. The recipe sets every default; repeat the command to resume."""
    keep_freed_memory()
    asked: dict[str, Any] = {"out": DEFAULT_POOL} | _settings_from(context)
    try:
        result = league.train(**asked)
    except KeyboardInterrupt:
        stopped("Every checkpoint is kept: repeat the command to go on from the last.")
    if as_json:
        paths = {key: str(value) for key, value in vars(result).items() if isinstance(value, Path)}
        print_json(vars(result) | paths | {"history": result.history.to_dicts()})
        return
    print(
        f"{result.checkpoint}: {result.steps:,} steps on {result.games:,} games, in "
        f"{result.hours:.2f} hours ({result.cpu_hours:.2f} of CPU).\n\nNext\n"
        f"  Rate the run:        league run --pool {shlex.quote(str(result.out))}"
        + (f" --every {every}" if (every := len(result.history) // 15) > 1 else "")
        + "\n  Train on:            repeat the command with a higher total"
    )


def _settings_from(context: typer.Context) -> dict[str, Any]:
    """The flags, over the `[train]` table of the settings file."""
    flags = {key: value for key, value in context.params.items() if value not in (None, (), [])}
    config = options.settings_file(flags.pop("config", None))
    del flags["as_json"]
    written = read_options(config, "train") if config else {}
    if _LIMITS & flags.keys():  # One on the command line replaces the file's, of any kind.
        written = {key: value for key, value in written.items() if key not in _LIMITS}
    if config:
        try:
            require_known(written, context.params.keys() - {"config", "as_json"}, "league train")
        except LeagueError as error:
            raise LeagueError(f"{config}: {error}") from error
        for key in written.keys() & _PATHS:
            written[key] = config.parent / Path(str(written[key])).expanduser()
    return written | flags
