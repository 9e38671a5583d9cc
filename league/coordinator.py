"""`league run`, from settings to standings."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

from goleague.league import lineup as lineups
from goleague.league.budget import most_visits
from goleague.league.crew import Crew, default_workers
from goleague.league.display import watching
from goleague.league.fixtures import Fixtures
from goleague.league.observer import Observer
from goleague.league.play import Play
from goleague.league.pool import Pool, discover
from goleague.league.recollection import recall
from goleague.league.settings import Settings, league_folder
from goleague.league.standings import Standings, rate
from goleague.league.store.writer import write_league
from goleague.selfplay.capacity import plan_capacity
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import MAX_SIZE, Rules

_GPU_WORKERS = 2


def run(settings: Settings, *, quiet: bool = False) -> Standings:
    """Play the games that a league is missing, and rate it.

    Progress goes to stderr unless `quiet`. After Ctrl-C or any error, the games that were counted
    are kept, and the same call plays the rest.
    """
    if quiet:
        return run_observed(settings, Observer())
    with watching() as observer:
        return run_observed(settings, observer)


def run_observed(settings: Settings, observer: Observer) -> Standings:
    left_out: dict[str, str] = {}

    def leave_out(name: str, cause: str) -> None:
        left_out[name] = cause
        observer.warn(f"{name} is left out: {cause}")

    pool, folder = _find_pool(settings), league_folder(settings)
    # Mistakes in the players' notation should not wait for the workers, or leave a folder behind.
    lineups.list_candidates(settings, pool, Rules(MAX_SIZE, 0))
    with write_league(folder) as store, Crew(observer.compiling) as crew:
        settings = recall(settings, pool, store)
        observer.choice("League", str(folder))
        for name, cause in pool.unreadable.items():
            leave_out(name, cause)
        device = _hire(crew, settings)
        observer.choice("Workers", f"{len(crew)} on {device}")
        rules = lineups.choose_rules(settings, pool, crew)
        entrants = lineups.list_candidates(settings, pool, rules)
        ready = lineups.rehearse(entrants, rules, settings.float32, crew, observer, leave_out)
        lineup = lineups.line_up(ready, settings, rules, len(crew), store, observer)

        visits = max(map(most_visits, lineup.line))
        capacity = plan_capacity(rules.size, visits, on_gpu=device != "cpu")
        crew.tell_all("open_arena", rules, capacity)
        missing = max(0, lineup.games - store.counted)
        fixtures = Fixtures(
            lineup, store.rounds(), missing, capacity, len(crew), settings.engine_games
        )
        play = Play(lineup, fixtures, crew, store, observer, partial(rate, folder))
        play.to_the_end()
        if store.counted < lineup.games:
            raise LeagueError(
                f"Fewer than two players are left, after {store.counted:,} of {lineup.games:,} "
                "games. Mend the faults above, and repeat the command to go on."
            )
    return replace(rate(folder), left_out=left_out | play.retired)


def _find_pool(settings: Settings) -> Pool:
    if settings.pool is not None:
        any_format = bool(settings.loader or settings.engine_template)
        return discover(Path(settings.pool).expanduser(), settings.pattern, any_format)
    if not settings.baseline and not settings.engine:
        raise LeagueError("Nobody is to play. Give a folder of checkpoints: --pool checkpoints/")
    return Pool([], {})


def _hire(crew: Crew, settings: Settings) -> str:
    """Start the workers, and return the kind of device that they use."""
    wanted = settings.workers or default_workers()
    wanted = min(wanted, math.ceil((settings.games or 2 * wanted) / 2))
    # Workers that share a GPU each take some of its memory, so only a CPU gets the full number.
    first = wanted if settings.workers else min(wanted, _GPU_WORKERS)
    device = crew.hire(first, settings.device, settings.loader)
    if device == "cpu" and first < wanted:
        crew.hire(wanted, settings.device, settings.loader)
    return device
