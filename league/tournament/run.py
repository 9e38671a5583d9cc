"""`league run`: rate a pool of checkpoints and baselines, once or while the pool grows."""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from goleague.league.config import Settings, league_folder
from goleague.league.display.elo_log import EloLog
from goleague.league.display.live import show_progress
from goleague.league.players.pool import Pool, discover
from goleague.league.players.pool_scanner import PoolScanner
from goleague.league.progress import ProgressListener
from goleague.league.standings.standings import Standings, rate
from goleague.league.tournament.pool_watcher import PoolWatcher
from goleague.league.tournament.requested_players import (
    RequestedPlayers,
    chosen_baselines,
    pool_filter,
)
from goleague.league.tournament.tournament import Tournament
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.live_modules import takes_modules


@takes_modules
def run(settings: Settings, *, quiet: bool = False) -> Standings:
    """Play the games that a league is missing, and rate it.

    Progress goes to stderr unless `quiet`. After Ctrl-C or any error, the games that were counted
    are kept, and the same call plays the rest.
    """
    with show_progress(quiet) as listener:
        return run_with_listener(settings, listener)


def run_with_listener(settings: Settings, listener: ProgressListener) -> Standings:
    folder, pool = league_folder(settings), _open_pool(settings, listener)
    players = RequestedPlayers(pool=pool, baselines=chosen_baselines(settings))
    cpu_before, curves = time.process_time(), EloLog(settings.tensorboard, folder)
    with Tournament.open(settings, players, listener, folder) as tournament, ExitStack() as stack:
        stack.callback(curves.write)  # After Ctrl-C too.
        if isinstance(pool, PoolWatcher):
            # The watcher's worker stays on this machine, which may lack a cluster's device.
            device = "auto" if settings.ray else settings.device
            retired = _play_and_watch(tournament, pool, device, curves)
            retired = pool.faults | retired
        else:
            retired = _play_once(tournament, curves)
        workers = tournament.workers
        cpu_seconds, gpu_seconds = workers.cpu_seconds(), workers.gpu_seconds()
    return replace(
        rate(folder),
        left_out={**tournament.left_out, **retired},
        cpu_hours=(cpu_seconds + time.process_time() - cpu_before) / 3600,
        gpu_hours=gpu_seconds / 3600,
    )


def _open_pool(settings: Settings, listener: ProgressListener) -> Pool | PoolWatcher | None:
    if settings.pool is None:
        if settings.watch:
            raise LeagueError("--watch needs the folder that training writes to: --pool DIR.")
        if not settings.baseline and not settings.engine:
            raise LeagueError(
                "Nobody is to play. Give a folder of checkpoints: --pool checkpoints/"
            )
        return None
    folder, every = Path(settings.pool).expanduser(), settings.every or 1
    wanted = pool_filter(settings)
    if settings.watch:
        return PoolWatcher(PoolScanner(folder, wanted, every), settings.max_idle, listener)
    return discover(folder, wanted, every)


def _play_once(tournament: Tournament, curves: EloLog) -> dict[str, str]:
    """Play to the stop rule, and return why any players were retired."""

    def write_curves() -> bool:
        curves.write_if_due()
        return False  # The players have not changed.

    games_before = tournament.store.counted
    loop = tournament.game_loop(tournament.participants)
    loop.run(write_curves)
    loop.require_two_players()
    if tournament.store.counted == games_before:
        tournament.listener.note("The stopping rule is already met, so there is nothing to play.")
    return loop.retired


def _play_and_watch(
    tournament: Tournament, watcher: PoolWatcher, device: str, curves: EloLog
) -> dict[str, str]:
    """Play, idle until the pool changes, and play again. Return why any players were retired."""
    config, loop = tournament.config, tournament.game_loop(tournament.participants)
    own_worker = replace(config.workers, device=device, workers=1)

    def add_new_players() -> bool:
        curves.write_if_due()
        if (checkpoints := watcher.poll()) is not None:
            loop.change(tournament.add_players(checkpoints))
        return checkpoints is not None

    with watcher.in_background(tournament.checker, config.player_defaults, own_worker):
        while True:
            loop.run(add_new_players)
            curves.write()
            if tournament.store.counted >= (config.stop.stored_games or math.inf):
                return loop.retired
            newest = {it.run: it.name for it in loop.participants.members if it.checkpoint}
            if (checkpoints := watcher.wait_for_change([*newest.values()])) is None:
                return loop.retired
            loop.change(tournament.add_players(checkpoints))
