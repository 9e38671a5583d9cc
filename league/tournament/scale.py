"""`league scale`: what more search is worth, for several players on one scale."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goleague.league.config import RUN_ONLY, Settings, folder_named_after, league_folder
from goleague.league.display.live import show_progress
from goleague.league.io.result_set import from_league
from goleague.league.players.notation import with_budget
from goleague.league.players.participant import Participant, baseline_texts, check_notation
from goleague.league.players.pool import Pool
from goleague.league.progress import ProgressListener
from goleague.league.standings.standings import Standings, fit_source, quick_standings, rate
from goleague.league.tournament.defaults import with_budgets
from goleague.league.tournament.pool_run import PoolRun
from goleague.league.tournament.stored_settings import recall
from goleague.league.tournament.tournament import open_tournament
from goleague.ratings.group import Group
from goleague.selfplay.core.errors import LeagueError

_VISITS = (2, 8, 32, 128)
_MOST_RUNGS = 200
_SLOPES = pl.Schema({"player": pl.String, "elo_per_doubling": pl.Float64, "se": pl.Float64})


@dataclass(frozen=True, kw_only=True)
class Scaling:
    unit: str
    """`visits` or `seconds`, a move."""
    points: pl.DataFrame
    """`player`, `budget`, `name`, `elo`, `se`, `low`, `high`, `games`, and `elo_per_doubling`
    since the budget before."""
    slopes: pl.DataFrame
    """`player`, the `elo_per_doubling` of the best straight line through its points, and `se`."""
    standings: Standings


def scale(
    players: Sequence[str],
    settings: Settings | None = None,
    *,
    visits: Sequence[int] | None = None,
    seconds: Sequence[float] | None = None,
    quiet: bool = False,
) -> Scaling:
    """Rate each PLAYER at each budget in one league. Baselines join only if they are asked for."""
    players = (
        [str(players)] if isinstance(players, str | Path) else [*dict.fromkeys(map(str, players))]
    )
    unit, budgets = _budgets(visits, seconds, len(players))
    settings = settings or Settings()
    settings.require_unset(RUN_ONLY, "A scaling curve")
    rungs = [(player, budget) for player in players for budget in budgets]
    texts, engines = _ladders(rungs, unit, settings.engine or {})
    others = {name: text for name, text in (settings.engine or {}).items() if name not in players}
    settings = replace(settings, baseline=settings.baseline or ["none"], engine=others)
    if engines and unit == "seconds":  # On a shared core, a second would buy them less.
        settings = replace(settings, engine_games=settings.engine_games or 1)
    names = [e.name for e in check_notation(texts, replace(settings, engine=engines))]
    check_notation(baseline_texts(settings), settings)
    usual = folder_named_after(names[0].rpartition(unit)[0], f"by-{unit}")
    folder = Path(settings.out or usual).expanduser()

    def on_its_ladder(index: int, participant: Participant) -> Participant:
        return replace(participant, series=rungs[index][0])

    with show_progress(quiet) as listener:
        settings = replace(settings, out=folder)
        names, left_out = play_ladders(texts, engines, on_its_ladder, settings, listener)
    standings = replace(rate(folder), left_out=left_out)
    points = _points(dict(zip(names, rungs, strict=True)), standings)
    slopes = _slopes(points, fit_source(from_league(folder))[1])
    return Scaling(unit=unit, points=points, slopes=slopes, standings=standings)


def play_ladders(
    texts: Sequence[str],
    engines: Mapping[str, str],
    placed: Callable[[int, Participant], Participant],
    settings: Settings,
    listener: ProgressListener,
) -> tuple[list[str], dict[str, str]]:
    """A league of PLAYERs, each `placed` on a ladder. Returns their names, and who was left out."""
    with open_tournament(folder := league_folder(settings), settings.ray, listener) as tournament:
        settings = recall(settings, Pool([], {}), tournament.store)
        listener.choice("League", str(folder))
        tournament.hire(settings)
        rules, ready = tournament.cast(texts, replace(settings, engine=engines))
        ready = list(starmap(placed, enumerate(ready)))
        pool_run = PoolRun(settings, rules, ready, tournament)
        play = tournament.stage(
            pool_run.opening_lineup,
            pool_run.settings,
            partial(quick_standings, folder),
            pool_run.setup,
            superseded_games=pool_run.set_apart,
        )
        play.to_the_end()
        play.require_two_left()
    names = {
        participant.identity: participant.name for participant in pool_run.opening_lineup.members
    }
    identities = (participant.identity for participant in with_budgets(ready, pool_run.settings))
    return [names[identity] for identity in identities], tournament.left_out | play.retired


def _budgets(visits: Any, seconds: Any, players: int) -> tuple[str, list[float]]:
    if visits and seconds:
        raise LeagueError("Give either --visits or --seconds: a curve has one axis.")
    unit = "seconds" if seconds else "visits"
    for budget in (budgets := seconds or visits or _VISITS):
        Settings(**{unit: budget})  # type: ignore[arg-type]
    if not players or len(set(budgets)) < 2:
        raise LeagueError("A curve needs a player and two budgets, as in NET --visits 8,32,128.")
    if len(budgets) * players > _MOST_RUNGS:
        raise LeagueError(f"Players times budgets may be {_MOST_RUNGS} at most. Give fewer.")
    return unit, sorted(set(budgets))


def _ladders(
    rungs: Sequence[tuple[str, float]], unit: str, engines: Mapping[str, str]
) -> tuple[list[str], dict[str, str]]:
    """Each rung as a PLAYER, and the commands of those that are engines."""
    texts, commands = [], {}
    for player, budget in rungs:
        if (command := engines.get(player)) is None:
            texts.append(with_budget(player, unit, budget))
            continue
        if f"{{{unit}}}" not in command:
            raise LeagueError(
                f"The command of {player} must say where its budget goes: {{{unit}}}."
            )
        texts.append(f"{player}@{unit}={budget:g}")
        commands[texts[-1]] = command.replace(f"{{{unit}}}", f"{budget:g}")
    return texts, commands


def _points(rungs: Mapping[str, tuple[str, float]], standings: Standings) -> pl.DataFrame:
    rows = [(*rung, name) for name, rung in rungs.items()]
    points = pl.DataFrame(
        rows, ["player", "budget", "name"], orient="row", infer_schema_length=None
    )
    points = points.join(standings.players, "name", "left", maintain_order="left")
    gain = pl.col("elo").diff() / pl.col("budget").log(2).diff()
    return points.select(
        *("player", "budget", "name", "elo", "se", "low", "high", "games"),
        elo_per_doubling=pl.when(pl.col("group").diff() == 0).then(gain).over("player"),
    )


def _slopes(points: pl.DataFrame, groups: Sequence[Group]) -> pl.DataFrame:
    rows = []
    for ladder in points.partition_by("player", maintain_order=True):
        names, slope, error = ladder["name"].to_list(), None, None
        for group in groups:
            if len(names) > 1 and all(name in group.number for name in names):
                members = np.array([group.number[name] for name in names])
                doublings = np.log2(ladder["budget"].to_numpy())
                weights = (doublings - doublings.mean()) / (len(names) * doublings.var())
                slope = weights @ group.elo[members]
                error = math.sqrt(weights @ group.covariance(members) @ weights)
        rows.append((ladder["player"][0], slope, error))
    return pl.DataFrame(rows, _SLOPES, orient="row")
