"""The run loop: hand out games, take in results, commit them."""

import time
from collections import Counter
from collections.abc import Callable

from goleague.league.crew import Crew
from goleague.league.fixtures import Fixtures
from goleague.league.lineup import Lineup
from goleague.league.messages import Report
from goleague.league.observer import Observer, Progress
from goleague.league.standings import Standings
from goleague.league.store.writer import Writer
from goleague.selfplay.games import Result
from goleague.selfplay.players.kinds import EnginePlayer

_COMMIT_SECONDS = 0.25
_ENGINE_FAILURES = 3  # In a row. A network is retired at its first: it would only repeat it.


class Play:
    def __init__(
        self,
        lineup: Lineup,
        fixtures: Fixtures,
        crew: Crew,
        store: Writer,
        observer: Observer,
        standings: Callable[[], Standings],
    ) -> None:
        self.retired: dict[str, str] = {}
        self._lineup, self._fixtures, self._crew, self._store = lineup, fixtures, crew, store
        self._observer, self._standings = observer, standings
        self._failures: Counter[int] = Counter()
        self._reports: dict[int, Report] = {}
        self._finished_games = self._finished_engine_games = self._finished_moves = 0
        self._counted_before, self._started = store.counted, time.monotonic()

    def to_the_end(self) -> None:
        """Whatever stops it, the games that have arrived are committed first."""
        self._store.be_impatient()
        try:
            self._dispatch()
            while self._fixtures.in_play:
                self._observer.playing(self._progress())
                self._receive_until(time.monotonic() + _COMMIT_SECONDS)
                self._store.commit()
        finally:
            if not self._store.commit():
                self._observer.warn("Another program holds the league's file. Waiting for it.")
                while not self._store.commit():
                    time.sleep(_COMMIT_SECONDS)
        self._observer.playing(self._progress())

    def _dispatch(self) -> None:
        for fixture in self._fixtures.assign():
            self._crew.send(fixture.worker, fixture.order)

    def _receive_until(self, deadline: float) -> None:
        while self._fixtures.in_play and (patience := deadline - time.monotonic()) > 0:
            for worker, report in self._crew.receive(patience):
                assert isinstance(report, Report)
                self._reports[worker] = report
                for result in report.results:
                    self._take(result)
                if report.results:
                    self._dispatch()

    def _take(self, result: Result) -> None:
        fixture = self._fixtures.settle(result.ticket, void=result.winner is None)
        black, white = (self._lineup.ids[place] for place in fixture.pair)
        seed, rules = fixture.order.seed, self._lineup.rules
        self._store.add((black, white), fixture.round, seed, rules, result)
        self._finished_moves += len(result.moves)
        if result.winner:
            self._finished_games += 1
            self._finished_engine_games += self._fixtures.has_engine(fixture.pair)
            for place in fixture.pair:
                self._failures[place] = 0
        else:
            assert result.at_fault is not None and result.cause
            self._blame(fixture.pair[result.at_fault], result.cause)

    def _blame(self, place: int, cause: str) -> None:
        entrant = self._lineup.line[place]
        if place in self._fixtures.retired:
            return
        self._failures[place] += 1
        if isinstance(entrant.player, EnginePlayer) and self._failures[place] < _ENGINE_FAILURES:
            self._observer.warn(f"{entrant.name} voided a game and is restarted: {cause}")
        else:
            self._observer.warn(f"{entrant.name} is retired from this run: {cause}")
            self.retired[entrant.name] = cause
            self._fixtures.retire(place)

    def _progress(self) -> Progress:
        seconds = time.monotonic() - self._started
        moves = sum(report.moves for report in self._reports.values())
        return Progress(
            counted=self._store.counted,
            total=self._lineup.games,
            played=self._store.counted - self._counted_before,
            in_play=len(self._fixtures.in_play),
            moves=moves,
            seconds=seconds,
            seconds_left=self._seconds_left(moves, seconds),
            meters=[report.meter for report in self._reports.values()],
            standings=self._standings,
        )

    def _seconds_left(self, moves: int, seconds: float) -> float | None:
        """Reckoned in moves, since games that start together also end together."""
        if seconds < 2 or not moves:
            return None
        guess = 0.8 * self._lineup.rules.size**2
        weight = len(self._fixtures.in_play)  # The first games to end are the short ones.
        length = (self._finished_moves + weight * guess) / max(1, self._finished_games + weight)
        games = self._lineup.games - self._counted_before
        left_over_done = max(games * length - moves, weight * length / 10) / moves
        if done := self._finished_engine_games:  # They queue apart, and often end last.
            left_over_done = max(left_over_done, games * self._fixtures.engine_share / done - 1)
        return left_over_done * seconds
