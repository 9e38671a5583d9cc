"""A league on a schedule that takes no notice of results."""

from collections.abc import Collection, Iterator
from itertools import filterfalse, islice

from goleague.league.config import StopRule
from goleague.league.players.participant import pairings
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Scheduler, forecast_for, games_allowed
from goleague.league.store.repeats import Played
from goleague.ratings.schedules import plan
from goleague.ratings.units import Pair

_STRETCH = 512
_FIRST_LEG = 8  # Games for each player.


class FixedScheduler(Scheduler):
    """A precision is approached in *legs*, each of which at most doubles the games."""

    def __init__(
        self, lineup: ParticipantList, ledger: PairingHistory, stop: StopRule, schedule: str
    ) -> None:
        self._lineup, self._ledger = lineup, ledger
        self._pairings = pairings(lineup.members, schedule)
        self._precision = stop.precision
        self._with_engines: Iterator[Pair] = iter(())
        self._others: Iterator[Pair] = iter(())
        self._in_leg = self._unfinished = self._after_leg = 0
        self._allowed = games_allowed(stop, ledger) if self._pairings else 0
        self.engine_share = sum(map(self._has_engine, self._pairings)) / max(1, len(self._pairings))
        if stop.precision is None:
            self._start_leg(int(self._allowed))
        self._unfinished += ledger.in_play.total()
        self._is_over = stop.precision is None

    def games_left(self) -> int:
        if not (self._unfinished or self._is_over):
            self._take_stock()
        return self._in_leg + self._after_leg

    def next_pairings(self) -> list[Pair]:
        return self._give_out(list(islice(self._others, _STRETCH)))

    def next_engine_pairing(self) -> Pair | None:
        return next(iter(self._give_out(list(islice(self._with_engines, 1)))), None)

    def record(self, game: Played) -> None:
        self._unfinished -= 1

    def _take_stock(self) -> None:
        assert self._precision
        forecast = forecast_for(self._lineup, self._ledger)
        forecast.refresh()
        is_unplayed = forecast.played == 0
        needed = forecast.games_needed(self._precision) or 2 * int(is_unplayed.sum())
        needed = int(min(needed, self._allowed))
        leg = min(needed, max(_FIRST_LEG * forecast.size, int(forecast.played.sum()) // 4 * 2))
        self._after_leg, self._is_over = needed - leg, not needed
        self._start_leg(leg)

    def _start_leg(self, games: int) -> None:
        lineup = self._lineup
        taken = {lineup.places(p): n for p, n in self._ledger.taken().items() if lineup.has(p)}
        # The plan is made twice, so that neither queue has to store what it skips.
        first, second = (plan(self._pairings, taken, games) for _ in range(2))
        self._with_engines = filter(self._has_engine, first if self.engine_share > 0 else ())
        self._others = filterfalse(self._has_engine, second if self.engine_share < 1 else ())
        self._in_leg = self._unfinished = games
        self._allowed -= games

    def _give_out(self, games: Collection[Pair]) -> list[Pair]:
        self._in_leg -= len(games)
        return list(map(self._lineup.ids_of, games))

    def _has_engine(self, places: Pair) -> bool:
        return any(self._lineup.members[place].is_engine for place in places)
