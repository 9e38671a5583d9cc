"""`league compare`: is one training method better than another, over seeds?"""

import os
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated

from goleague.analysis.comparison import Comparison
from goleague.analysis.formatting import counted, some_of
from goleague.league.config import Settings, league_folder
from goleague.league.display.live import show_progress
from goleague.league.players.pool import Checkpoint, Pool, discover
from goleague.league.scheduling.comparing import comparing_scheduler
from goleague.league.scheduling.league_dispatcher import SchedulerFactory
from goleague.league.standings.comparison import NEEDS_CURVES, Anchor, compare_league, stored_group
from goleague.league.standings.method_runs import COLUMNS, GROUP_SETTING, LAST, Entry, MethodRuns
from goleague.league.store.locations import find_league
from goleague.league.store.schema import FILE
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    chosen_baselines,
    pool_filter,
)
from goleague.league.tournament.tournament import Tournament
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import OneOf, Range, check
from goleague.selfplay.networks.live_modules import takes_modules


@takes_modules
def compare(
    source: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    group: str | None = None,
    by: str | None = None,
    at: float | None = None,
    reach: float | str | None = None,
    anchor: Anchor = None,
    quiet: bool = False,
) -> Comparison:
    """Compare the methods of a pool, after playing its missing games, or those of a league.

    Runs are laid out as `METHOD/SEED/`, unless the regular expression `group` finds the method in
    their folder's path. They are compared `at` a number of the steps, games or hours that `by`
    names. `reach` is an Elo or a player, and asks when each method gets that strong.
    """
    path, settings = Path(source).expanduser(), settings or Settings()
    check("by", by, Annotated[str | None, OneOf([*COLUMNS, LAST])])
    check("at", at, Annotated[float | None, Range(0, 2**62)])
    if not isinstance(reach, str):
        check("reach", reach, Annotated[float | None, Range(-100_000, 100_000)])
    if by == LAST and reach is not None:
        raise LeagueError(NEEDS_CURVES)
    notes: list[str] = []
    if is_pool(path):
        settings = replace(settings, pool=path)
        path = league_folder(settings)
        try:
            notes = _play(settings, group, by, at, quiet)
        except LeagueError as error:
            if not find_league(path):
                raise
            hint = f"To compare the stored games, give the league {path} in place of the pool."
            raise LeagueError(f"{error}\n{hint}") from error
    elif not find_league(path):
        raise LeagueError(f"{path} is neither a folder of training runs nor a league.")
    elif asked := [it.name for it in fields(Settings) if getattr(settings, it.name) != it.default]:
        raise LeagueError(
            f"{path} is a league, whose games are compared as they are, so the setting {asked[0]} "
            f"has no use. To play more, give its pool, with --out {path}."
        )
    result = compare_league(path, group=group, by=by, at=at, reach=reach, anchor=anchor)
    return replace(result, warnings=(*notes, *result.warnings))


def is_pool(path: Path) -> bool:
    return path.is_dir() and not (path / FILE).exists()


def scheduler_for(methods: MethodRuns, tournament: Tournament) -> SchedulerFactory | None:
    """Return a scheduler that aims at the methods' differences, unless another was asked for."""
    if (config := tournament.config).schedule != "adaptive":
        return None
    return comparing_scheduler(methods.means(), config.stop, config.game)


def _play(
    settings: Settings, group: str | None, by: str | None, at: float | None, quiet: bool
) -> list[str]:
    """Play the pool's league, and say why any players were left out or retired."""
    assert settings.pool
    settings.require_unset(["watch", "tensorboard"], "A comparison")
    folder = league_folder(settings)
    pool = discover(Path(settings.pool), pool_filter(settings), settings.every or 1)
    if group is None and find_league(folder):
        group = stored_group(folder)
    planned = MethodRuns.of(_entries((it.name, it) for it in pool.checkpoints), group, by, at)
    part, untimed = _part_of(pool, planned)
    players = RequestedPlayers(pool=part, baselines=chosen_baselines(settings))
    with (
        show_progress(quiet) as listener,
        Tournament.open(settings, players, listener, folder) as tournament,
    ):
        tournament.store.save_settings({GROUP_SETTING: group})
        names = {member.identity: member.name for member in tournament.participants.members}
        playing = [it for it in tournament.players if it.identity in names]
        named = [(names[it.identity], it.checkpoint) for it in playing if it.checkpoint]
        methods = MethodRuns.of(_entries(named), group, by, at)
        seeds = (f"{name} ({counted(len(runs), 'seed')})" for name, runs in methods.runs.items())
        listener.choice("Methods", ", ".join(seeds))
        loop = tournament.play(tournament.participants, scheduler_for(methods, tournament))
        loop.require_two_players()
    left_out = {**tournament.left_out, **loop.retired}
    notes = [f"{name} is left out: {cause}" for name, cause in left_out.items()]
    return notes + [f"Left out for lack of {planned.axis}: {some_of(untimed)}."] * bool(untimed)


def _entries(checkpoints: Iterable[tuple[str, Checkpoint]]) -> list[Entry]:
    return [
        {"name": name, "run": it.run}
        | {"steps": it.time.steps, "training_games": it.time.games, "hours": it.time.hours}
        for name, it in checkpoints
    ]


def _part_of(pool: Pool, methods: MethodRuns) -> tuple[Pool, list[str]]:
    """Spend no games on the folders of no method, or on checkpoints that lie on no curve.

    The names of the latter are returned too.
    """
    players = set(methods.players)
    folders = {checkpoint.run for checkpoint in pool.checkpoints if checkpoint.name in players}
    kept = [checkpoint for checkpoint in pool.checkpoints if checkpoint.run in folders]
    untimed = [
        it.name
        for it in kept
        if it.name not in players
        and {it.time.steps, it.time.games, it.time.hours} == {None}
        and methods.axis != LAST
    ]
    return replace(pool, checkpoints=[it for it in kept if it.name not in untimed]), untimed
