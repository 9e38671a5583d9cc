"""`league scale`: measure what more search is worth, for several players on one Elo scale."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from goleague.league.config import RUN_ONLY, Settings, folder_named_after
from goleague.league.display.live import show_progress
from goleague.league.io.result_set import from_league
from goleague.league.players.notation import head_of
from goleague.league.progress import ProgressListener
from goleague.league.standings.scaling import Scaling as Scaling
from goleague.league.standings.scaling import scaling_of
from goleague.league.standings.standings import rate
from goleague.league.store.reader import read_league
from goleague.league.tournament.game_choice import game_to_play
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    RequiredPlayer,
    baseline_texts,
)
from goleague.league.tournament.scale_points import Budgets, scale_points
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_setup import parse_players
from goleague.league.workers.local_workers import default_workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.machine import cores
from goleague.selfplay.networks.live_modules import TorchModule, player_text, takes_modules


@takes_modules
def scale(
    players: Sequence[str | TorchModule],
    settings: Settings | None = None,
    *,
    visits: Sequence[int] | int | None = None,
    seconds: Sequence[float] | float | None = None,
    threads: Sequence[int] | int | None = None,
    quiet: bool = False,
) -> Scaling:
    """Rate each PLAYER at each budget in one league. Baselines join only if they are asked for.

    Several `threads` are the budgets, unless there are several `visits` or `seconds` too. Each
    number of threads then has its own curve.
    """
    several = isinstance(players, Iterable) and not isinstance(players, str)
    texts = [*dict.fromkeys(map(player_text, players if several else [players]))]
    budgets, settings = Budgets.of(visits, seconds, threads), settings or Settings()
    settings.require_unset(RUN_ONLY, "A scaling curve")
    engines, unit = settings.engine or {}, budgets.unit
    points = scale_points(texts, budgets, engines, _game_of(texts, settings))
    other_engines = [name for name in engines if name not in {*texts, *map(head_of, texts)}]
    requested = RequestedPlayers(
        required=[RequiredPlayer(point.text, point.series) for point in points],
        baselines=baseline_texts(settings.baseline or (), other_engines, settings.referee),
        engines={point.text: point.command for point in points if point.command},
        engine_games=1,  # Engines that shared a core would search fewer positions a second.
    )
    if settings.out:
        folder = Path(settings.out).expanduser()
    else:
        first_name = parse_players(settings, requested)[0].name
        stem = re.split(rf"(?:{unit}|nodes)=(?!.*{unit}=)", first_name)[0]
        folder = folder_named_after(stem, f"by-{unit}")
    with show_progress(quiet) as listener:
        settings = _with_cores_for(budgets.most_threads, settings, listener)
        names, left_out = play_series(settings, requested, listener, folder)
    rows = {name: (it.series, it.budget, name) for name, it in zip(names, points, strict=True)}
    entries = pl.DataFrame(
        [*rows.values()], ["player", "budget", "name"], orient="row", infer_schema_length=None
    )
    standings = replace(rate(folder), left_out=left_out)
    return scaling_of(unit, entries, standings, from_league(folder, with_costs=False))


def play_series(
    settings: Settings, players: RequestedPlayers, listener: ProgressListener, folder: Path
) -> tuple[list[str], dict[str, str]]:
    """Play a league. Return the required players' names in it, and why any player was left out."""
    with Tournament.open(settings, players, listener, folder) as tournament:
        loop = tournament.play(tournament.participants)
        loop.require_two_players()
        names = tournament.store.names()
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
            return game_to_play(settings, requested, league)
    return game_to_play(settings, requested)


def _with_cores_for(threads: int, settings: Settings, listener: ProgressListener) -> Settings:
    """Start few enough workers that each game's engine has a core for every thread."""
    if threads == 1 or settings.ray:
        return settings
    workers = settings.workers or max(1, min(default_workers(), cores() // threads))
    if (wanted := workers * threads) > cores():
        listener.warn(
            f"Up to {wanted} threads will search on {cores()} cores, so they will wait for each "
            "other. Give fewer --threads or --workers."
        )
    return replace(settings, workers=workers)
