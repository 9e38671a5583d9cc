"""The adaptive schedule of `league compare`, which aims at the differences between methods."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from goleague.league.config import StopRule
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.adaptive import AdaptiveScheduler
from goleague.league.scheduling.league_dispatcher import SchedulerFactory
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency, Scheduler
from goleague.ratings.contrast_errors import ContrastErrors
from goleague.selfplay.core.game import Game


def comparing_scheduler(
    methods: Sequence[Mapping[str, float]], stop: StopRule, game: Game
) -> SchedulerFactory:
    """Each method's rating is a weighted mean of players, whom it gives by name."""

    def new_scheduler(
        participants: ParticipantList, history: PairingHistory, concurrency: Concurrency
    ) -> Scheduler:
        names = [member.name for member in participants.members]
        weights = np.array([[method.get(name, 0.0) for name in names] for method in methods])
        weights = weights[weights.any(axis=1)]  # Players may have been retired.
        if len(weights) < 2:
            return AdaptiveScheduler(participants, history, concurrency, stop, game)
        means = weights / weights.sum(axis=1, keepdims=True)
        first, second = np.triu_indices(len(means), 1)
        errors = partial(ContrastErrors, contrasts=means[first] - means[second])
        return AdaptiveScheduler(participants, history, concurrency, stop, game, errors)

    return new_scheduler
