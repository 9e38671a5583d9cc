"""Which scheduler chooses the pairings of a league."""

from goleague.league.config import StopRule
from goleague.league.scheduling.adaptive import AdaptiveScheduler
from goleague.league.scheduling.fixed import FixedScheduler
from goleague.league.scheduling.league_dispatcher import SchedulerFactory
from goleague.selfplay.core.game import Game


def league_scheduler(schedule: str, stop: StopRule, game: Game) -> SchedulerFactory:
    """Return a function that makes the scheduler of this name for a list of participants."""
    if schedule == "adaptive":
        return lambda players, history, room: AdaptiveScheduler(players, history, room, stop, game)
    return lambda players, history, _: FixedScheduler(players, history, stop, schedule)
