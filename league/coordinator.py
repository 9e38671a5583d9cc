"""`league run`, from settings to standings."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from goleague.league.casting import choose_rules
from goleague.league.display.live import observing
from goleague.league.observer import Observer
from goleague.league.play import Play
from goleague.league.pool import Pool, discover
from goleague.league.rating.standings import Standings, glance, rate
from goleague.league.recollection import recall
from goleague.league.roster import Entrant, baseline_texts, check_notation, from_pool, pool_filter
from goleague.league.season import Season
from goleague.league.settings import Settings, league_folder
from goleague.league.text_files import printable
from goleague.league.venue import Venue, open_venue
from goleague.league.watch import Lookout, PoolWatch
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import Rules

_NAP_SECONDS = 0.5


def run(settings: Settings, *, quiet: bool = False) -> Standings:
    """Play the games that a league is missing, and rate it.

    Progress goes to stderr unless `quiet`. After Ctrl-C or any error, the games that were counted
    are kept, and the same call plays the rest.
    """
    with observing(quiet) as observer:
        return run_observed(settings, observer)


def run_observed(settings: Settings, observer: Observer) -> Standings:
    folder, watch = league_folder(settings), PoolWatch(settings) if settings.watch else None
    pool = watch.pool if watch else _find_pool(settings)
    check_notation(baseline_texts(settings), settings)
    cpu_before = time.process_time()
    with open_venue(folder, settings.ray, observer) as venue:
        settings = recall(settings, pool, venue.store)
        observer.choice("League", str(folder))
        if pool.side_files:
            observer.choice("Side files", _passed_over(pool.side_files))
        venue.hire(settings)
        rules, checkpoints = (
            _first_arrivals(watch, settings, venue) if watch else _audition(pool, settings, venue)
        )
        season = Season(settings, rules, checkpoints, venue)
        play = venue.stage(season.opening_lineup, season.settings, partial(glance, folder))
        if watch:
            with Lookout(watch, rules, season.settings, venue.inspector) as lookout:
                _follow(lookout, season, play, venue)
        else:
            before = venue.store.counted
            play.to_the_end()
            play.require_two_left()
            if venue.store.counted == before:
                observer.note("That is reached already, so there is nothing to play.")
        cpu_seconds, gpu_seconds = venue.crew.cpu_seconds(), venue.crew.gpu_seconds()
    return replace(
        rate(folder),
        left_out=venue.left_out | play.retired,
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


def _audition(pool: Pool, settings: Settings, venue: Venue) -> tuple[Rules, list[Entrant]]:
    for name, cause in pool.unreadable.items():
        venue.leave_out(name, cause)
    rules = choose_rules(settings, pool.checkpoints, baseline_texts(settings), venue.crew)
    ready = venue.rehearse(from_pool(pool.checkpoints, settings, rules), rules, settings)
    if settings.pool is not None and not ready:
        raise LeagueError("No checkpoint in the pool can play. The causes are above.")
    return rules, ready


def _first_arrivals(
    watch: PoolWatch, settings: Settings, venue: Venue
) -> tuple[Rules, list[Entrant]]:
    """The board is not fixed until a checkpoint can play on it."""
    deadline, has_changed = _idle_deadline(settings), True
    while True:
        if has_changed:
            rules = choose_rules(settings, watch.pool.checkpoints, [], venue.crew)
            news = watch.audition(rules, venue.crew)
            venue.hold_back(news.faults)
            if news.ready:
                return rules, venue.accept(news.ready, rules, settings)
        if time.monotonic() > deadline and not watch.has_unsettled:
            raise LeagueError(
                f"No checkpoint that can play came to {settings.pool} in {settings.max_idle:g} s. "
                "Check --pool, or give a longer --max-idle."
            )
        venue.observer.waiting(f"for a first checkpoint in {settings.pool}")
        time.sleep(watch.pause)
        has_changed = watch.look()


def _follow(lookout: Lookout, season: Season, play: Play, venue: Venue) -> None:
    """Play, idle until the pool changes, and again."""
    settings = season.settings
    while True:
        play.to_the_end(lambda: season.admit(news) if (news := lookout.news()) else None)
        if venue.store.counted >= (play.lineup.games or math.inf):
            return
        deadline = _idle_deadline(settings)
        newest = {e.run: e.name for e in play.lineup.line if e.checkpoint}
        while not (news := lookout.news(_NAP_SECONDS)):
            if lookout.quiet_until > deadline:
                return
            venue.observer.waiting(f"for new checkpoints in {settings.pool}", [*newest.values()])
        play.change(season.admit(news))


def _idle_deadline(settings: Settings) -> float:
    return time.monotonic() + (math.inf if settings.max_idle is None else settings.max_idle)
