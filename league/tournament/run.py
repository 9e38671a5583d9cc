"""`league run`, from settings to standings."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from goleague.league.config import Settings, league_folder
from goleague.league.display.live import show_progress
from goleague.league.players.participant import (
    Participant,
    baseline_texts,
    check_notation,
    from_pool,
    pool_filter,
)
from goleague.league.players.pool import Pool, discover
from goleague.league.players.pool_watcher import PoolScanner, PoolWatcher
from goleague.league.progress import ProgressListener
from goleague.league.standings.standings import Standings, quick_standings, rate
from goleague.league.tournament.game_loop import GameLoop
from goleague.league.tournament.player_checks import choose_rules
from goleague.league.tournament.pool_run import PoolRun
from goleague.league.tournament.stored_settings import recall
from goleague.league.tournament.tournament import Tournament, open_tournament
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.games.go.game import Go

_NAP_SECONDS = 0.5


def run(settings: Settings, *, quiet: bool = False) -> Standings:
    """Play the games that a league is missing, and rate it.

    Progress goes to stderr unless `quiet`. After Ctrl-C or any error, the games that were counted
    are kept, and the same call plays the rest.
    """
    with show_progress(quiet) as listener:
        return run_with_listener(settings, listener)


def run_with_listener(settings: Settings, listener: ProgressListener) -> Standings:
    folder, watch = league_folder(settings), PoolScanner(settings) if settings.watch else None
    pool = watch.pool if watch else _find_pool(settings)
    check_notation(baseline_texts(settings), settings)
    cpu_before = time.process_time()
    with open_tournament(folder, settings.ray, listener) as tournament:
        settings = recall(settings, pool, tournament.store)
        listener.choice("League", str(folder))
        if pool.side_files:
            listener.choice("Side files", _passed_over(pool.side_files))
        tournament.hire(settings)
        rules, checkpoints = (
            _first_arrivals(watch, settings, tournament)
            if watch
            else _audition(pool, settings, tournament)
        )
        pool_run = PoolRun(settings, rules, checkpoints, tournament)
        play = tournament.stage(
            pool_run.opening_lineup,
            pool_run.settings,
            partial(quick_standings, folder),
            pool_run.setup,
            superseded_games=pool_run.set_apart,
        )
        if watch:
            with PoolWatcher(watch, rules, pool_run.settings, tournament.inspector) as lookout:
                _follow(lookout, pool_run, play, tournament)
        else:
            before = tournament.store.counted
            play.to_the_end()
            play.require_two_left()
            if tournament.store.counted == before:
                listener.note("That is reached already, so there is nothing to play.")
        cpu_seconds, gpu_seconds = tournament.crew.cpu_seconds(), tournament.crew.gpu_seconds()
    return replace(
        rate(folder),
        left_out=tournament.left_out | play.retired,
        cpu_hours=(cpu_seconds + time.process_time() - cpu_before) / 3600,
        gpu_hours=gpu_seconds / 3600,
    )


def _find_pool(settings: Settings) -> Pool:
    if settings.pool is not None:
        folder = Path(settings.pool).expanduser()
        return discover(folder, pool_filter(settings), settings.every or 1)
    if not settings.baseline and not settings.engine:
        raise LeagueError("Nobody is to play. Give a folder of checkpoints: --pool checkpoints/")
    return Pool([], {})


def _passed_over(files: Sequence[Path]) -> str:
    others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
    return f"passed over {printable(str(files[0]))}{others}; --pattern chooses files outright"


def _audition(
    pool: Pool, settings: Settings, tournament: Tournament
) -> tuple[Go, list[Participant]]:
    for name, cause in pool.unreadable.items():
        tournament.leave_out(name, cause)
    rules = choose_rules(settings, pool.checkpoints, baseline_texts(settings), tournament.crew)
    ready = tournament.rehearse(from_pool(pool.checkpoints, settings, rules), rules, settings)
    if settings.pool is not None and not ready:
        raise LeagueError("No checkpoint in the pool can play. The causes are above.")
    return rules, ready


def _first_arrivals(
    watch: PoolScanner, settings: Settings, tournament: Tournament
) -> tuple[Go, list[Participant]]:
    """The board is not fixed until a checkpoint can play on it."""
    deadline, has_changed = _idle_deadline(settings), True
    while True:
        if has_changed:
            rules = choose_rules(settings, watch.pool.checkpoints, [], tournament.crew)
            news = watch.audition(rules, tournament.crew)
            tournament.hold_back(news.faults)
            if news.ready:
                return rules, tournament.accept(news.ready, rules, settings)
        if time.monotonic() > deadline and not watch.has_unsettled:
            raise LeagueError(
                f"No checkpoint that can play came to {settings.pool} in {settings.max_idle:g} s. "
                "Check --pool, or give a longer --max-idle."
            )
        tournament.listener.waiting(f"for a first checkpoint in {settings.pool}")
        time.sleep(watch.pause)
        has_changed = watch.look()


def _follow(
    lookout: PoolWatcher, pool_run: PoolRun, play: GameLoop, tournament: Tournament
) -> None:
    """Play, idle until the pool changes, and again."""
    settings = pool_run.settings
    while True:
        play.to_the_end(lambda: pool_run.admit(news) if (news := lookout.news()) else None)
        if tournament.store.counted >= (play.stop.stored_games or math.inf):
            return
        deadline = _idle_deadline(settings)
        newest = {e.run: e.name for e in play.lineup.members if e.checkpoint}
        while not (news := lookout.news(_NAP_SECONDS)):
            if lookout.quiet_until > deadline:
                return
            tournament.listener.waiting(
                f"for new checkpoints in {settings.pool}", [*newest.values()]
            )
        play.change(pool_run.admit(news))


def _idle_deadline(settings: Settings) -> float:
    return time.monotonic() + (math.inf if settings.max_idle is None else settings.max_idle)
