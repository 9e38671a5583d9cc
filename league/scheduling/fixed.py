"""The scheduler of the round-robin, offset and gauntlet schedules."""

from collections.abc import Collection, Iterator, Sequence
from itertools import filterfalse, groupby, islice

from goleague.league.config import StopRule
from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Scheduler, expected_errors, games_allowed
from goleague.league.store.repeats import CountedGame
from goleague.ratings import schedules
from goleague.ratings.units import Pair

_BLOCK_GAMES = 512
_FIRST_STAGE = 8  # The first stage has this many games for each player.


class FixedScheduler(Scheduler):
    """Plays pairings that do not depend on results.

    It approaches a precision in *stages*, each of which at most doubles the league's games.
    """

    def __init__(
        self, participants: ParticipantList, history: PairingHistory, stop: StopRule, schedule: str
    ) -> None:
        self._participants, self._history = participants, history
        self._pairings = pairings(participants.members, schedule)
        self._precision = stop.precision
        self._with_engines: Iterator[Pair] = iter(())
        self._others: Iterator[Pair] = iter(())
        self._in_stage = self._unfinished = self._after_stage = 0
        self._allowed = games_allowed(stop, history) if self._pairings else 0
        self.engine_share = sum(map(self._has_engine, self._pairings)) / max(1, len(self._pairings))
        if stop.precision is None:
            self._start_stage(int(self._allowed))
        self._unfinished += history.in_play.total()
        self._is_over = stop.precision is None

    def games_left(self) -> int:
        if not (self._unfinished or self._is_over):
            self._check_precision()
        return self._in_stage + self._after_stage

    def next_pairings(self) -> list[Pair]:
        return self._give_out(list(islice(self._others, _BLOCK_GAMES)))

    def next_engine_pairing(self) -> Pair | None:
        return next(iter(self._give_out(list(islice(self._with_engines, 1)))), None)

    def record(self, game: CountedGame) -> None:
        self._unfinished -= 1

    def _check_precision(self) -> None:
        """Start another stage, unless the precision is reached. This is the stopping rule."""
        assert self._precision
        errors = expected_errors(self._participants, self._history)
        errors.refresh()
        is_unplayed = errors.played == 0
        needed = errors.games_needed(self._precision) or 2 * int(is_unplayed.sum())
        needed = int(min(needed, self._allowed))
        stage = min(needed, max(_FIRST_STAGE * errors.size, int(errors.played.sum()) // 4 * 2))
        self._after_stage, self._is_over = needed - stage, not needed
        self._start_stage(stage)

    def _start_stage(self, games: int) -> None:
        participants = self._participants
        taken = {
            participants.places(p): n
            for p, n in self._history.taken().items()
            if participants.has(p)
        }
        # The games are listed twice, so that neither queue has to store what it skips.
        first, second = (schedules.next_games(self._pairings, taken, games) for _ in range(2))
        self._with_engines = filter(self._has_engine, first if self.engine_share > 0 else ())
        self._others = filterfalse(self._has_engine, second if self.engine_share < 1 else ())
        self._in_stage = self._unfinished = games
        self._allowed -= games

    def _give_out(self, games: Collection[Pair]) -> list[Pair]:
        self._in_stage -= len(games)
        return list(map(self._participants.ids_of, games))

    def _has_engine(self, places: Pair) -> bool:
        return any(self._participants.members[place].is_engine for place in places)


def pairings(members: Sequence[Participant], schedule: str) -> list[Pair]:
    """Return the pairings of a fixed schedule, as indices into `members`."""
    everyone = range(len(members))
    baselines = [index for index in everyone if members[index].run is None]
    in_runs = [index for index in everyone if members[index].run is not None]
    runs = [list(run) for _, run in groupby(in_runs, lambda index: members[index].run)]
    if schedule == "gauntlet":
        challengers = [index for index in everyone if members[index].is_challenger]
        return schedules.gauntlet(challengers or [run[-1] for run in runs] or [0], everyone)
    return (schedules.offset if schedule == "offset" else schedules.round_robin)(baselines, runs)
