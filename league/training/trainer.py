"""`league train`, from settings to a folder of checkpoints."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from goleague.league.crew import Crew
from goleague.league.display.live import observing
from goleague.league.observer import Observer
from goleague.league.settings import Settings
from goleague.league.store.writer import write_league
from goleague.league.training.host import CrewHost
from goleague.league.training.machine import Machine, plan_machine
from goleague.league.training.record import Record, as_table
from goleague.league.training.settings import Course, check, new_course, resumed_course
from goleague.league.training.teaching import Syllabus, read_syllabus
from goleague.selfplay.checks import PATH, require_kind, require_range
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.training import folder as folders
from goleague.selfplay.training.hosting import Limits
from goleague.selfplay.training.loop import Loop
from goleague.selfplay.training.self_play import SelfPlay
from goleague.selfplay.training.sources import Source, Teacher


@dataclass(frozen=True, kw_only=True)
class Training:
    """A run as it stands. The totals include those before any resume."""

    out: Path
    record: Path
    recipe: str
    checkpoint: Path
    """The last."""
    steps: int
    games: int
    hours: float
    cpu_hours: float
    history: pl.DataFrame
    """A row for each checkpoint after the first: its losses, and the throughput before it."""


def train(
    out: str | os.PathLike[str],
    *,
    games: int | None = None,
    hours: float | None = None,
    cpu_hours: float | None = None,
    source: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    record_every: int = 1,
    workers: int | None = None,
    device: str = "auto",
    quiet: bool = False,
    **settings: Any,
) -> Training:
    """Train until one of the totals, or else for an hour. The same call resumes a stopped run.

    `settings` are the other flags of `league train`, such as `recipe="alphazero", size=7`.
    """
    given = {name: value for name, value in settings.items() if value is not None}
    check(given)
    is_open = games is None and hours is None and cpu_hours is None
    limits, folder = Limits(games, 1 if is_open else hours, cpu_hours), _path("out", out)
    league = folder / folders.RECORD if record is None else _path("record", record)
    Settings(workers=workers, device=device)  # Checks them.
    require_kind("record_every", record_every, int)
    require_range("record_every", record_every, 1, 1_000_000_000)
    machine = plan_machine(device, workers, plays=source is None)
    course, syllabus = _choose_course(folder, given, source, machine)

    with (
        observing(quiet) as observer,
        folders.claimed(folder),
        write_league(league) as store,
        Crew(observer.compiling) as crew,
        machine.sharing_cores(),
    ):
        host = CrewHost(crew, Record(store, folder, course, record_every), course, limits, observer)
        folders.write_settings(folder, course.flat())
        _announce(course, syllabus, folder, limits, observer)
        observer.choice("Machine", str(machine))
        host.hire(machine)
        games_from = _source(course, syllabus, folder, host)
        loop = Loop(
            folder, course.recipe, course.rules, course.seed, games_from, host, machine.device
        )
        if limits.share_used(loop.clock) >= 1:
            observer.note("That is reached already, so there is nothing to train.")
        elif loop.clock.steps:
            observer.note(f"Going on from {loop.clock.checkpoint}.")
        loop.run(limits)
    return Training(
        out=folder,
        record=league,
        recipe=course.name,
        checkpoint=folders.checkpoint_file(folder, loop.clock),
        history=as_table(loop.history),
        **vars(loop.clock),
    )


def _choose_course(
    folder: Path, given: Mapping[str, Any], source: str | os.PathLike[str] | None, machine: Machine
) -> tuple[Course, Syllabus | None]:
    if saved := folders.read_settings(folder):
        with folders.readable(folder / folders.HIDDEN):
            course = Course.from_flat(saved)
        course = resumed_course(course, given, folder)
    else:
        course = new_course(given)
    recipe = course.recipe
    if bool(recipe.search) == (source is not None):
        raise LeagueError(
            f"The recipe {course.name} plays its own games. Leave out --source, or give --recipe "
            "supervised."
            if recipe.search
            else "The recipe supervised needs a league's games: --source LEAGUE."
        )
    if source is not None:
        size = course.rules.size if saved else given.get("size")
        syllabus = read_syllabus(_path("source", source), course.teacher, size)
        return course if saved else new_course(given, syllabus.rules), syllabus
    if not saved and "generation" not in given:
        generation = min(max(recipe.generation, machine.generation), recipe.window)
        course = replace(course, recipe=replace(recipe, generation=generation))
    return course, None


def _source(course: Course, syllabus: Syllabus | None, folder: Path, host: CrewHost) -> Source:
    if syllabus:
        return Teacher(syllabus.lessons, syllabus.held_out, course.recipe.generation, course.seed)
    return SelfPlay(course.recipe, course.rules, course.seed, folder, host)


def _announce(
    course: Course, syllabus: Syllabus | None, folder: Path, limits: Limits, observer: Observer
) -> None:
    recipe, design = course.recipe, course.recipe.design
    observer.choice("Run", f"{folder}, by the recipe {course.name}, with seed {course.seed}")
    observer.choice("Board", str(course.rules))
    shape = f"{design.blocks} blocks of {design.channels} channels"
    observer.choice("Network", f"{design.architecture}, {shape}, {design.inputs} inputs")
    if syllabus:
        games = f"{len(syllabus.lessons):,} to learn and {len(syllabus.held_out):,} held out"
    else:
        games = f"self-play at {recipe.search and recipe.search.budget}"
    observer.choice("Games", f"{games}, with a checkpoint every {recipe.generation:,}")
    observer.choice("Stop", f"at {limits}")


def _path(name: str, path: str | os.PathLike[str]) -> Path:
    require_kind(name, path, PATH)
    return Path(path).expanduser()
