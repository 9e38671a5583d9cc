"""`league train`, from its settings to a folder of checkpoints."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from goleague.analysis.formatting import counted
from goleague.league.config import check_worker_options
from goleague.league.display.live import show_progress
from goleague.league.display.tensorboard_log import require_tensorboard
from goleague.league.progress import ProgressListener, announce_game
from goleague.league.store.writer import write_league
from goleague.league.training import initial_weights
from goleague.league.training.config import RunOptions, TrainingConfig, as_path, check_settings
from goleague.league.training.core_split import smallest_full_generation, split_cores
from goleague.league.training.curves import logging_curves
from goleague.league.training.dataset import Dataset, game_of_source, read_dataset
from goleague.league.training.training_log import TrainingLog, as_table
from goleague.league.training.worker_game_runner import WorkerGameRunner
from goleague.league.workers.local_workers import open_workers
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME
from goleague.selfplay.networks.formats import network_in
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.networks.threads import torch_threads
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training import folder as folders
from goleague.selfplay.training.game_runner import GameRunner, TrainingLimits
from goleague.selfplay.training.past_opponents import PastOpponents
from goleague.selfplay.training.self_play import SelfPlay
from goleague.selfplay.training.sources import DatasetSource, DataSource
from goleague.selfplay.training.training_loop import TrainingLoop
from goleague.selfplay.training.value_games import ValueGames

_MEMORY_ADVICE = (
    "Its checkpoints are safe. Free some memory or give fewer --workers, and repeat the command to "
    "go on; or start a run with a smaller --batch or network."
)


@dataclass(frozen=True, kw_only=True)
class Training:
    """A run as it stands. The totals include those before any resume."""

    out: Path
    record: Path
    recipe: str
    rules: dict[str, Any]
    """The rules as `Settings` takes them. For any game but the default, `game` is among them."""
    checkpoint: Path
    """The last checkpoint."""
    steps: int
    games: int
    hours: float
    cpu_hours: float
    gpu_hours: float
    history: pl.DataFrame
    """A row for each checkpoint after the first: its losses, and the throughput before it."""


@takes_modules
def train(
    out: str | os.PathLike[str],
    *,
    games: int | None = None,
    hours: float | None = None,
    cpu_hours: float | None = None,
    source: str | os.PathLike[str] | None = None,
    start: str | os.PathLike[str] | TorchModule | None = None,
    finisher: str | os.PathLike[str] | TorchModule | None = None,
    record: str | os.PathLike[str] | None = None,
    record_every: int | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Training:
    """Train until one of the totals, or else for an hour. The same call resumes a stopped run.

    `settings` are the other flags of `league train`, such as `recipe="alphazero", size=7`. Without
    a `game`, the game is that of the run, of the `start` or of the `source`, or else Go.
    """
    check_worker_options(workers, device, ray)
    folder = as_path("out", out)
    logs = None if tensorboard is None else as_path("tensorboard", tensorboard)
    if logs:
        require_tensorboard(logs)
    initial_weights.require_own_networks()
    saved, options = _read_saved(folder)
    limits = TrainingLimits(games, hours, cpu_hours)
    options = options.changed(limits, record=record, record_every=record_every, source=source)
    start = network_in(as_path("start", start)) if start else None
    finisher = network_in(as_path("finisher", finisher)) if finisher else None
    network = initial_weights.read_start(start) if start else None

    given = {name: value for name, value in settings.items() if value is not None}
    given = check_settings({"game": _implied_game(saved, network, options.source)} | given)
    given = initial_weights.with_shape_of(network, given) if network else given
    if start and not (saved or options.source) and (trained_under := trained_rules(start)):
        given = trained_under.rules | given
    given |= initial_weights.hashes(start=start, finisher=finisher)
    config = saved.resumed(given, folder) if saved else TrainingConfig.new(given)
    config, dataset = _with_dataset(config, given, options.source, is_new=not saved)
    initial_weights.require_right_checkpoints(config, finisher)
    if ray and dataset:
        raise LeagueError("ray has no use in a supervised run, which plays no games. Leave it out.")
    split = split_cores(device, workers, plays=not dataset)
    league = options.record or folder / folders.RECORD

    with (
        show_progress(quiet) as listener,
        open_workers(ray, listener) as self_play,
        folders.claimed(folder),
        write_league(league, flag="--record") as store,
        torch_threads(split.threads),
        reporting_memory(f"training on {split.device}", _MEMORY_ADVICE),
        logging_curves(logs, folder, listener) as log_curves,
    ):
        store.set_game(type(config.game))
        for warning in dataset.warnings if dataset else ():
            listener.warn(warning)
        if not dataset:
            plays_on = "cpu" if split.device.type == "cpu" and not ray else device
            count = workers if ray else split.workers
            self_play.start(WorkerConfig(plays_on, workers=count, game_name=config.game.name))
            if not saved and "generation" not in given:
                config = _with_full_generations(config, self_play)
        log = TrainingLog(store, folder, config, options.record_every)
        folders.write_settings(folder, config.to_flat() | options.to_flat(folder))
        _show_choices(config, dataset, folder, listener)
        listener.choice("Record", str(league))
        listener.choice("Stop", f"at {options.limits}")
        listener.choice("Machine", str(replace(split, workers=len(self_play))))

        runner = WorkerGameRunner(
            self_play, log, config, options.limits, split.device, listener, log_curves
        )
        if not dataset:
            runner.open_arenas()
        player = initial_weights.prepare_finisher(config, finisher, folder, split.device)
        data = _data_source(config, dataset, folder, runner, player)
        loop = TrainingLoop(
            folder, config.recipe, config.game, config.seed, data, runner, split.device, network
        )
        _run(loop, options.limits, folder, listener)
    game = config.game
    return Training(
        out=folder,
        record=league,
        recipe=config.recipe_name,
        rules=game.rules if game.name == DEFAULT_GAME else {"game": game.name} | game.rules,
        checkpoint=folders.checkpoint_file(folder, loop.counters),
        history=as_table(loop.history),
        **vars(loop.counters),
    )


def _read_saved(folder: Path) -> tuple[TrainingConfig | None, RunOptions]:
    if not (flat := folders.read_settings(folder)):
        return None, RunOptions()
    with folders.readable(folder / folders.HIDDEN):
        return TrainingConfig.from_flat(flat), RunOptions.from_flat(flat, folder)


def _implied_game(saved: TrainingConfig | None, start: ResNet | None, source: Path | None) -> str:
    if saved:
        return saved.game.name
    if start:
        return start.game_name
    return game_of_source(source) if source else DEFAULT_GAME


def _with_dataset(
    config: TrainingConfig, given: Mapping[str, Any], source: Path | None, is_new: bool
) -> tuple[TrainingConfig, Dataset | None]:
    """Read the games of a supervised run, which decide its rules."""
    name = config.recipe_name
    if config.recipe.search:
        if source:
            raise LeagueError(
                f"The recipe {name} plays its own games. Leave out --source, or give --recipe "
                "supervised."
            )
        return config, None
    if not source:
        raise LeagueError(f"The recipe {name} needs a league's games: --source LEAGUE.")
    size = given.get("size") if is_new else config.game.size
    dataset = read_dataset(source, config.teacher, size, config.dataset)
    if (found := dataset.game.name) != config.game.name:
        raise LeagueError(
            f"{source} is a league of {found}, not of {config.game.name}. Give another --source."
        )
    for rule, value in dataset.game.rules.items():
        if given.get(rule, value) != value:
            raise LeagueError(
                f"{source} was played with {rule} {value}, not {given[rule]}. Leave {rule} out."
            )
    return replace(config, game=dataset.game, dataset=dataset.version), dataset


def _with_full_generations(config: TrainingConfig, workers: Workers) -> TrainingConfig:
    """Lengthen the generations until they fill the batches of all the workers."""
    recipe, full = config.recipe, smallest_full_generation(workers.hardware.values())
    generation = min(max(recipe.generation, full), recipe.window)
    return replace(config, recipe=replace(recipe, generation=generation))


def _data_source(
    config: TrainingConfig,
    dataset: Dataset | None,
    folder: Path,
    runner: GameRunner,
    finisher: NetworkPlayer | None,
) -> DataSource:
    recipe = config.recipe
    if dataset:
        return DatasetSource(dataset.training, dataset.held_out, recipe.generation, config.seed)
    if recipe.objective == "value":
        return ValueGames(recipe, config.game, config.seed, folder, runner, finisher)
    if recipe.objective == "reinforce":
        return PastOpponents(recipe, config.game, config.seed, folder, runner)
    return SelfPlay(recipe, config.game, config.seed, folder, runner)


def _show_choices(
    config: TrainingConfig, dataset: Dataset | None, folder: Path, listener: ProgressListener
) -> None:
    recipe, design = config.recipe, config.recipe.design
    listener.choice("Run", f"{folder}, by the recipe {config.recipe_name}, with seed {config.seed}")
    announce_game(config.game, listener)
    shape = f"{counted(design.blocks, 'block')} of {counted(design.channels, 'channel')}"
    listener.choice("Network", f"{design.architecture}, {shape}, {design.inputs} inputs")
    if dataset:
        games = f"{len(dataset.training):,} to learn and {len(dataset.held_out):,} held out"
    else:
        games = f"self-play at {recipe.search and recipe.search.budget}"
    listener.choice("Games", f"{games}, with a checkpoint every {recipe.generation:,}")


def _run(
    loop: TrainingLoop, limits: TrainingLimits, folder: Path, listener: ProgressListener
) -> None:
    if limits.share_used(loop.counters) >= 1:
        listener.note("The run has already reached its total, so there is nothing to train.")
    elif loop.counters.steps:
        listener.note(f"Going on from {loop.counters.checkpoint}.")
    try:
        loop.run(limits)
    except KeyboardInterrupt:
        listener.note(f"The last checkpoint is {folders.checkpoint_file(folder, loop.counters)}.")
        raise
