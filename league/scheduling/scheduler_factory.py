"""Choose a league's scheduler by the name that `--schedule` gives."""

from goleague.league.config import StopRule
from goleague.league.scheduling.adaptive import AdaptiveScheduler
from goleague.league.scheduling.fixed import FixedScheduler
from goleague.league.scheduling.league_dispatcher import SchedulerFactory
from goleague.selfplay.core.game import Game


def league_scheduler(schedule: str, stop: StopRule, game: Game) -> SchedulerFactory:
    """Return a function that makes the scheduler of this name for a list of participants."""
    if schedule == "adaptive":
        return lambda participants, history, concurrency: AdaptiveScheduler(
            participants, history, concurrency, stop, game
        )
    return lambda participants, history, _: FixedScheduler(participants, history, stop, schedule)
