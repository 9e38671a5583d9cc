"""`league train`, from settings to a folder of checkpoints."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from goleague.analysis.words import counted
from goleague.league.config import Settings
from goleague.league.display.live import show_progress
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import write_league
from goleague.league.training import initial_weights
from goleague.league.training.config import TrainingConfig, check, new_config, resumed_config
from goleague.league.training.core_split import fullest_generation, split_cores
from goleague.league.training.dataset import Dataset, read_dataset
from goleague.league.training.run_options import RunOptions, as_path
from goleague.league.training.training_log import TrainingLog, as_table
from goleague.league.training.worker_game_runner import WorkerGameRunner
from goleague.league.workers.local_workers import open_workers
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.formats import network_in
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.networks.threads import torch_threads
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.training import folder as folders
from goleague.selfplay.training.game_runner import TrainingLimits
from goleague.selfplay.training.loop import Loop
from goleague.selfplay.training.past_opponents import PastOpponents
from goleague.selfplay.training.self_play import SelfPlay
from goleague.selfplay.training.sources import DatasetSource, DataSource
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
    """`size`, `komi`, `ko` and `suicide`, as `Settings` takes them."""
    checkpoint: Path
    """The last."""
    steps: int
    games: int
    hours: float
    cpu_hours: float
    gpu_hours: float
    history: pl.DataFrame
    """A row for each checkpoint after the first: its losses, and the throughput before it."""


def train(
    out: str | os.PathLike[str],
    *,
    games: int | None = None,
    hours: float | None = None,
    cpu_hours: float | None = None,
    source: str | os.PathLike[str] | None = None,
    start: str | os.PathLike[str] | None = None,
    finisher: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    record_every: int | None = None,
    workers: int | None = None,
    device: str = "auto",
    ray: str | None = None,
    quiet: bool = False,
    **settings: Any,
) -> Training:
    """Train until one of the totals, or else for an hour. The same call resumes a stopped run.

    `settings` are the other flags of `league train`, such as `recipe="alphazero", size=7`.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    check(given)
    Settings(workers=workers, device=device, ray=ray)  # Checks them.
    folder = as_path("out", out)
    saved, arranged = _recall(folder)
    arranged = arranged.changed(
        TrainingLimits(games, hours, cpu_hours),
        record=record,
        record_every=record_every,
        source=source,
    )
    limits, league = arranged.limits, arranged.record or folder / folders.RECORD
    machine = split_cores(device, workers, plays=not arranged.source)
    start = network_in(as_path("start", start)) if start else None
    finisher = network_in(as_path("finisher", finisher)) if finisher else None
    network = initial_weights.read_start(start) if start else None
    given = initial_weights.shaped_by(network, given) if network else given
    if start and not (saved or arranged.source) and (rules := trained_rules(start)):
        given = asdict(rules) | given
    given |= initial_weights.digests(start=start, finisher=finisher)
    course = resumed_config(saved, given, folder) if saved else new_config(given)
    course, syllabus = _with_games(course, given, arranged.source, is_new=not saved)
    initial_weights.require_fitting(course, finisher)
    if ray and syllabus:
        raise LeagueError("ray has no use in a supervised run, which plays no games. Leave it out.")

    with (
        show_progress(quiet) as listener,
        open_workers(ray, listener) as crew,
        folders.claimed(folder),
        write_league(league, flag="--record") as store,
        torch_threads(machine.threads),
        reporting_memory(f"training on {machine.device}", _MEMORY_ADVICE),
    ):
        if not syllabus:
            plays_on = "cpu" if machine.device.type == "cpu" and not ray else device
            crew.start(WorkerConfig(plays_on, workers=workers if ray else machine.workers))
            if not saved and "generation" not in given:
                course = _fitted_to(crew, course)
        kept = TrainingLog(store, folder, course, arranged.record_every)
        host = WorkerGameRunner(crew, kept, course, limits, listener)
        folders.write_settings(folder, course.flat() | arranged.stored(folder))
        _announce(course, syllabus, folder, listener)
        listener.choice("Record", str(league))
        listener.choice("Stop", f"at {limits}")
        listener.choice("Machine", str(replace(machine, workers=len(crew))))
        host.open_arenas(machine)
        player = initial_weights.engage_finisher(course, finisher, folder, machine.device)
        games_from = _source(course, syllabus, folder, host, player)
        basis = course.recipe, course.rules, course.seed
        loop = Loop(folder, *basis, games_from, host, machine.device, network)
        if limits.share_used(loop.clock) >= 1:
            listener.note("That is reached already, so there is nothing to train.")
        elif loop.clock.steps:
            listener.note(f"Going on from {loop.clock.checkpoint}.")
        try:
            loop.run(limits)
        except KeyboardInterrupt:
            listener.note(f"The last checkpoint is {folders.checkpoint_file(folder, loop.clock)}.")
            raise
    return Training(
        out=folder,
        record=league,
        recipe=course.name,
        rules=asdict(course.rules),
        checkpoint=folders.checkpoint_file(folder, loop.clock),
        history=as_table(loop.history),
        **vars(loop.clock),
    )


def _recall(folder: Path) -> tuple[TrainingConfig | None, RunOptions]:
    if not (saved := folders.read_settings(folder)):
        return None, RunOptions()
    with folders.readable(folder / folders.HIDDEN):
        return TrainingConfig.from_flat(saved), RunOptions.restored(saved, folder)


def _with_games(
    course: TrainingConfig, given: Mapping[str, Any], source: Path | None, is_new: bool
) -> tuple[TrainingConfig, Dataset | None]:
    """A new run's teacher decides its rules."""
    recipe = course.recipe
    if bool(recipe.search) == bool(source):
        raise LeagueError(
            f"The recipe {course.name} plays its own games. Leave out --source, or give --recipe "
            "supervised."
            if recipe.search
            else f"The recipe {course.name} needs a league's games: --source LEAGUE."
        )
    if source:
        size = given.get("size") if is_new else course.rules.size
        syllabus = read_dataset(source, course.teacher, size, course.edition)
        for name, value in asdict(syllabus.rules).items():
            if given.get(name, value) != value:
                raise LeagueError(
                    f"{source} was played with {name} {value}, not {given[name]}. Leave {name} out."
                )
        return replace(course, rules=syllabus.rules, edition=syllabus.edition), syllabus
    return course, None


def _fitted_to(crew: Workers, course: TrainingConfig) -> TrainingConfig:
    recipe, fullest = course.recipe, fullest_generation(crew.hardware.values())
    generation = min(max(recipe.generation, fullest), recipe.window)
    return replace(course, recipe=replace(recipe, generation=generation))


def _source(
    course: TrainingConfig,
    syllabus: Dataset | None,
    folder: Path,
    host: WorkerGameRunner,
    finisher: NetworkPlayer | None,
) -> DataSource:
    if syllabus:
        return DatasetSource(
            syllabus.lessons, syllabus.held_out, course.recipe.generation, course.seed
        )
    parts = course.recipe, course.rules, course.seed, folder, host
    if course.recipe.objective == "value":
        return ValueGames(*parts, finisher)
    return PastOpponents(*parts) if course.recipe.objective == "reinforce" else SelfPlay(*parts)


def _announce(
    course: TrainingConfig, syllabus: Dataset | None, folder: Path, listener: ProgressListener
) -> None:
    recipe, design = course.recipe, course.recipe.design
    listener.choice("Run", f"{folder}, by the recipe {course.name}, with seed {course.seed}")
    listener.choice("Board", str(course.rules))
    shape = f"{counted(design.blocks, 'block')} of {counted(design.channels, 'channel')}"
    listener.choice("Network", f"{design.architecture}, {shape}, {design.inputs} inputs")
    if syllabus:
        games = f"{len(syllabus.lessons):,} to learn and {len(syllabus.held_out):,} held out"
    else:
        games = f"self-play at {recipe.search and recipe.search.budget}"
    listener.choice("Games", f"{games}, with a checkpoint every {recipe.generation:,}")
