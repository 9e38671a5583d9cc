"""`league scale`: measure what more search is worth, for several players on one Elo scale."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from goleague.league.config import (
    ENGINE_GAMES,
    RUN_ONLY,
    Settings,
    folder_named_after,
)
from goleague.league.display.live import show_progress
from goleague.league.io.result_set import from_league
from goleague.league.players.notation import with_budget
from goleague.league.progress import ProgressListener
from goleague.league.standings.standings import Standings, fit_source, rate
from goleague.league.store.reader import read_league
from goleague.league.tournament.game_choice import game_to_play
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    RequiredPlayer,
    baseline_texts,
)
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_setup import parse_players
from goleague.ratings.group import GroupFit
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.validation import check
from goleague.selfplay.search.params import SearchParams

_VISITS = (2, 8, 32, 128)
_MAX_POINTS = 200
_SLOPES = pl.Schema({"player": pl.String, "elo_per_doubling": pl.Float64, "se": pl.Float64})


@dataclass(frozen=True, kw_only=True)
class Scaling:
    """The result of `league scale`."""

    unit: str
    """What the budgets count for each move: `visits` or `seconds`."""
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
    entries = [(player, budget) for player in players for budget in budgets]
    engines, game = settings.engine or {}, _game_of(players, settings)
    required, commands = _at_each_budget(entries, unit, engines, game)
    other_engines = [name for name in engines if name not in players]
    requested = RequestedPlayers(
        required=required,
        baselines=baseline_texts(settings.baseline or (), other_engines, settings.referee),
        engines=commands,
        # Engines that shared a core would get less search from each second.
        engine_games=1 if commands and unit == "seconds" else ENGINE_GAMES,
    )
    if settings.out:
        folder = Path(settings.out).expanduser()
    else:
        first_name = parse_players(settings, requested)[0].name
        folder = folder_named_after(first_name.rpartition(unit)[0], f"by-{unit}")
    with show_progress(quiet) as listener:
        names, left_out = play_series(settings, requested, listener, folder)
    standings = replace(rate(folder), left_out=left_out)
    points = _points(dict(zip(names, entries, strict=True)), standings)
    slopes = _slopes(points, fit_source(from_league(folder))[1])
    return Scaling(unit=unit, points=points, slopes=slopes, standings=standings)


def play_series(
    settings: Settings, players: RequestedPlayers, listener: ProgressListener, folder: Path
) -> tuple[list[str], dict[str, str]]:
    """Play a league. Return the required players' names in it, and why any player was left out."""
    with Tournament.open(settings, players, listener, folder) as tournament:
        loop = tournament.play(tournament.participants)
        loop.require_two_players()
    names = {member.identity: member.name for member in tournament.participants.members}
    required = tournament.players[: len(players.required)]
    return [names[player.identity] for player in required], {**tournament.left_out, **loop.retired}


def _game_of(players: Sequence[str], settings: Settings) -> type[Game]:
    """Return the game that the tournament will choose, which says what the players' names mean."""
    requested = RequestedPlayers(required=list(map(RequiredPlayer, players)))
    if settings.out:
        # The league may be new. If it is unreadable, the tournament will say so.
        with (
            suppress(LeagueError),
            read_league(Path(settings.out).expanduser().resolve()) as league,
        ):
            return game_to_play(settings.game, requested, league)
    return game_to_play(settings.game, requested)


def _budgets(visits: Any, seconds: Any, players: int) -> tuple[str, list[float]]:
    if visits and seconds:
        raise LeagueError("Give either --visits or --seconds: a curve has one axis.")
    unit = "seconds" if seconds else "visits"
    for budget in (budgets := seconds or visits or _VISITS):
        check(unit, budget, float if seconds else int)
        SearchParams(**{unit: budget})  # This checks the range.
    if not players or len(set(budgets)) < 2:
        raise LeagueError("A curve needs a player and two budgets, as in NET --visits 8,32,128.")
    if len(budgets) * players > _MAX_POINTS:
        raise LeagueError(
            f"The curves may have at most {_MAX_POINTS} points. Give fewer players or budgets."
        )
    return unit, sorted(set(budgets))


def _at_each_budget(
    entries: Sequence[tuple[str, float]], unit: str, engines: Mapping[str, str], game: type[Game]
) -> tuple[list[RequiredPlayer], dict[str, str]]:
    """Return a PLAYER for each player and budget, and the commands of those that are engines."""
    players, commands, placeholder = [], {}, f"{{{unit}}}"
    for player, budget in entries:
        if (command := engines.get(player)) is None:
            text = with_budget(player, unit, budget, game)
        elif placeholder in command:
            text = f"{player}@{unit}={budget:g}"
            commands[text] = command.replace(placeholder, f"{budget:g}")
        else:
            raise LeagueError(
                f"The command of {player} must say where its budget goes: {placeholder}."
            )
        players.append(RequiredPlayer(text, series=player))
    return players, commands


def _points(entries: Mapping[str, tuple[str, float]], standings: Standings) -> pl.DataFrame:
    rows = [(*entry, name) for name, entry in entries.items()]
    points = pl.DataFrame(
        rows, ["player", "budget", "name"], orient="row", infer_schema_length=None
    )
    points = points.join(standings.players, "name", "left", maintain_order="left")
    gain = pl.col("elo").diff() / pl.col("budget").log(2).diff()
    return points.select(
        *("player", "budget", "name", "elo", "se", "low", "high", "games"),
        elo_per_doubling=pl.when(pl.col("group").diff() == 0).then(gain).over("player"),
    )


def _slopes(points: pl.DataFrame, groups: Sequence[GroupFit]) -> pl.DataFrame:
    """Fit a line to each player's Elo against its doublings, if one group holds all its points."""
    rows = []
    for series in points.partition_by("player", maintain_order=True):
        names, slope, error = series["name"].to_list(), None, None
        for group in groups:
            if len(names) > 1 and all(name in group.number for name in names):
                members = np.array([group.number[name] for name in names])
                doublings = np.log2(series["budget"].to_numpy())
                weights = (doublings - doublings.mean()) / (len(names) * doublings.var())
                slope = weights @ group.elo[members]
                error = math.sqrt(weights @ group.covariance(members) @ weights)
        rows.append((series["player"][0], slope, error))
    return pl.DataFrame(rows, _SLOPES, orient="row")
