"""`league train`: its flags, its settings file and its closing summary."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goleague import league
from goleague.league.cli import options
from goleague.league.cli.help import general, group, output
from goleague.league.cli.output import Json, print_json, stopped, to_json
from goleague.league.config import DEFAULT_POOL, errors_naming, read_tables, rule_flags
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.core.validation import require_known

if TYPE_CHECKING:
    from goleague.league.training.trainer import Training

_run, _network = group("The run"), group("The network")
_games, _learning = group("Games to learn from"), group("Learning")

_LIMITS = {"games", "hours", "cpu_hours"}
_PATHS = {"out", "record", "source", "start", "finisher", "tensorboard"}


@options.with_flags(options.RULE_FLAGS | options.WORKER_FLAGS)
def train(
    context: typer.Context,
    recipe: Annotated[
        str | None,
        _run(
            "NAME",
            "The set of defaults: fast, alphago-zero, alphazero, supervised, or one of AlphaGo's "
            "stages: alphago-policy, alphago-reinforce or alphago-value. Default: fast.",
        ),
    ] = None,
    start: Annotated[
        Path | None,
        _run(
            "FILE",
            "Start from this checkpoint's weights, shape and rules. Default: random weights.",
        ),
    ] = None,
    hours: Annotated[
        float | None,
        _run(
            "H",
            "Stop after H hours in all, earlier ones included. "
            "Default: 1, if no other total is given.",
        ),
    ] = None,
    cpu_hours: Annotated[
        float | None, _run("H", "Stop after H CPU hours of all processes. Default: no limit.")
    ] = None,
    games: Annotated[int | None, _run("N", "Stop after N games in all. Default: no limit.")] = None,
    seed: Annotated[
        int | None,
        _run("N", "Seed of all random choices. Default: a random one, which the run keeps."),
    ] = None,
    architecture: Annotated[
        str | None,
        _network(
            "NAME",
            "One of dual-res, sep-res, dual-conv and sep-conv: policy and value share a tower "
            "(dual) "
            "or not (sep), with skip connections (res) or without (conv). Default: dual-res.",
        ),
    ] = None,
    blocks: Annotated[
        int | None, _network("N", "How many blocks of two convolutions a tower has. Default: 4.")
    ] = None,
    channels: Annotated[
        int | None, _network("N", "How many channels each convolution has. Default: 32.")
    ] = None,
    inputs: Annotated[
        str | None,
        _network(
            "NAME",
            "The input planes. Go has alphago-zero, katago and alphago. Chess and shogi have "
            "alphazero and attacks, and chess also lc0. Default: katago, or attacks.",
        ),
    ] = None,
    pooling: Annotated[
        bool | None, _network(None, "Use global pooling in the tower and the heads. Default: on.")
    ] = None,
    auxiliary: Annotated[
        bool | None,
        _network(
            None,
            "Also predict the margin and ownership, or in chess and shogi material. Default: on.",
        ),
    ] = None,
    generation: Annotated[
        int | None,
        _games(
            "N",
            "How many games lie between two checkpoints. In self-play the default rises to 32 per "
            "worker, or 256 per GPU worker. Default: 64.",
        ),
    ] = None,
    visits: Annotated[
        int | None, _games("N", "Search visits per move of self-play. Default: 16.")
    ] = None,
    search: Annotated[
        str | None,
        _games(
            "OPTIONS",
            "Change the search options of self-play, as in gumbel=0,noise=0.25. "
            "Default: the recipe's.",
        ),
    ] = None,
    gate: Annotated[
        float | None,
        _games(
            "SHARE",
            "The share of points that a checkpoint needs against the best so far to take over "
            "self-play. With 0 the latest always plays. Default: 0.",
        ),
    ] = None,
    gate_games: Annotated[
        int | None, _games("N", "How many games each match of --gate has. Default: 40.")
    ] = None,
    false_resignations: Annotated[
        float | None,
        _games(
            "SHARE",
            "Resign lost games, at a threshold that keeps the share of wrong resignations under "
            "this. With 0 every game is played out. Default: 0.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        _games(
            "GAMES", "The league or records that a supervised recipe learns from. Default: none."
        ),
    ] = None,
    teacher: Annotated[
        list[str] | None,
        _games("NAME", "Learn only this player's moves from --source. Default: all players."),
    ] = None,
    finisher: Annotated[
        Path | None,
        _games(
            "FILE",
            "The checkpoint that plays out the games of alphago-value. Default: that of --start.",
        ),
    ] = None,
    window: Annotated[
        int | None, _learning("N", "Learn from at most the N most recent games. Default: 4,096.")
    ] = None,
    recency: Annotated[
        float | None,
        _learning(
            "SHARE",
            "Learn from at most this share of all games so far, the most recent. Default: 0.3.",
        ),
    ] = None,
    reuse: Annotated[
        float | None,
        _learning("X", "How many times each position is learnt, on average. Default: 4."),
    ] = None,
    augment: Annotated[
        bool | None, _learning(None, "Apply a random symmetry to each position. Default: on.")
    ] = None,
    draws: Annotated[
        bool | None, _learning(None, "Train the value on drawn games too. Default: on.")
    ] = None,
    bootstrap: Annotated[
        float | None,
        _learning(
            "SHARE",
            "How far each move's search pulls the value target away from the game's result: "
            "1 − λ of TD(λ). Default: 0.05.",
        ),
    ] = None,
    optimiser: Annotated[
        str | None, _learning("NAME", "The optimiser: sgd or muon. Default: muon.")
    ] = None,
    batch: Annotated[
        int | None, _learning("N", "How many positions each training step takes. Default: 128.")
    ] = None,
    learning_rate: Annotated[
        float | None,
        _learning(
            "X", "The learning rate, which falls over the last 40% of the run. Default: 0.003."
        ),
    ] = None,
    weight_decay: Annotated[
        float | None,
        _learning("X", "The weight decay. With sgd it is 2c for the penalty c‖θ‖². Default: 0.05."),
    ] = None,
    average: Annotated[
        int | None,
        _learning(
            "N",
            "Checkpoints hold a moving average of the weights over N training steps. Default: 100.",
        ),
    ] = None,
    game: Annotated[
        str | None,
        options.rules(
            "NAME",
            "The game to learn: go, chess or shogi. Default: that of --start or --source, or else "
            "go.",
        ),
    ] = None,
    size: Annotated[
        int | None,
        options.rules(
            "N",
            "Board size, from 5 to 19 in Go. "
            "Default: that of --start or --source, or else 9 in Go.",
        ),
    ] = None,
    out: Annotated[
        Path | None, output("DIR", f"The folder to write checkpoints to. Default: {DEFAULT_POOL}.")
    ] = None,
    record: Annotated[
        Path | None,
        output("LEAGUE", "The league that keeps the self-play games. Default: DIR/record."),
    ] = None,
    record_every: Annotated[
        int | None, output("N", "Keep only every Nth self-play game in that league. Default: 1.")
    ] = None,
    tensorboard: Annotated[
        Path | None,
        output(
            "DIR",
            "Rate the checkpoints as they come, and write their Elo, its bounds and the losses by "
            "step for TensorBoard. Default: none.",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        general(
            "FILE",
            "Read the rules and the [train] table of this TOML file. Flags override it. "
            "Default: ./league.toml, if it exists.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a network by self-play, or on a league's games.

    The defaults below are those of the recipe fast, and other recipes have their own. Repeat the
    command to resume, or with a higher total to train further.
    """
    from goleague.selfplay.core.machine import keep_freed_memory

    keep_freed_memory()
    flags = options.given_flags(context)
    del flags["as_json"]
    config = options.settings_file(flags.pop("config", None))
    in_file = _read_settings(config, context, flags) if config else {}
    asked: dict[str, Any] = {"out": DEFAULT_POOL} | in_file | flags
    try:
        result = league.train(**asked)
    except LeagueError as error:
        if str(error).split()[0] in in_file:  # A refusal begins with its setting's name.
            raise LeagueError(f"{config}: {error}") from error
        raise
    except KeyboardInterrupt:
        stopped("Every checkpoint is kept: repeat the command to go on from the last.")
    if as_json:
        print_json(to_json(result))
    else:
        print_training(result)


def _read_settings(config: Path, context: typer.Context, flags: dict[str, Any]) -> dict[str, Any]:
    """Return the file's rules and `[train]` table, without the keys that the flags override."""
    top, table = read_tables(config)
    with errors_naming(config):
        require_known(table, context.params.keys() - {"config", "as_json"}, "league train")
    in_file = {key: top[key] for key in top.keys() & options.GAME_FLAGS} | table
    for key in in_file.keys() & _PATHS:
        if isinstance(in_file[key], str):
            in_file[key] = config.parent / Path(in_file[key]).expanduser()
    overridden = flags.keys() | (_LIMITS if _LIMITS & flags.keys() else set())
    return {key: value for key, value in in_file.items() if key not in overridden}


def print_training(result: "Training") -> None:
    """Print what the run has done, and the commands that may follow it."""
    from goleague.analysis.formatting import cost, counted

    command = ["league", "run", "--pool", str(result.out), *_unusual_rules(result.rules)]
    if (every := len(result.history) // 15) > 1:
        command += ["--every", str(every)]
    print(
        f"{result.checkpoint}: {counted(result.steps, 'step')} on {counted(result.games, 'game')}, "
        f"in {result.hours:.2f} hours ({cost(result.cpu_hours, result.gpu_hours)}).\n\nNext\n"
        f"  Rate the run:        {shlex.join(command)}\n"
        "  Train further:       repeat the command with a higher total"
    )


def _unusual_rules(stored: dict[str, Any]) -> list[str]:
    """Return a flag for each rule that differs from the game's default on that board."""
    usual = load_game(stored.get("game", DEFAULT_GAME)).with_rules(size=stored["size"]).rules
    return rule_flags({name: stored.get(name) for name in options.RULE_FLAGS}, usual)
