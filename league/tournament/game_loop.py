"""The run loop: hand out games, take in results, commit them."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from goleague.league.config import StopRule
from goleague.league.players.participant_list import ParticipantList
from goleague.league.progress import LiveSummary, Progress, ProgressListener
from goleague.league.scheduling.dispatcher import ScheduledGame
from goleague.league.scheduling.league_dispatcher import LeagueDispatcher
from goleague.league.scheduling.throughput import Throughput
from goleague.league.store.writer import Writer
from goleague.league.workers.messages import WorkerReport
from goleague.league.workers.workers import Joined, Left, Workers
from goleague.ratings.units import Pair
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go

_COMMIT_SECONDS = 0.25
_ENGINE_FAILURES = 3  # In a row. A network is retired at its first: it would only repeat it.
_DOUBTS = 10  # In a row, before an engine is retired.
_NAMED_PAIRINGS = 3


class GameLoop:
    def __init__(
        self,
        fixtures: LeagueDispatcher,
        crew: Workers,
        store: Writer,
        listener: ProgressListener,
        scoreboard: LiveSummary,
        game: Go,
        stop: StopRule,
    ) -> None:
        self._game, self.stop = game, stop
        self._fixtures, self._crew, self._store = fixtures, crew, store
        self._listener, self._scoreboard = listener, scoreboard
        self._failures: Counter[tuple[int, str]] = Counter()
        """In a row, by player and node."""
        self._bars: dict[int, dict[str, str]] = {}
        """Why a player gets no more games on a node, by player and then by node."""
        self._retired: dict[int, str] = {}
        self._doubts: Counter[int] = Counter()
        """In a row, by player."""
        self._varied: set[frozenset[int]] = set()
        self._pace = Throughput(self._game.typical_moves, 0)

    @property
    def lineup(self) -> ParticipantList:
        """Those who can still play."""
        return self._fixtures.participant_list

    @property
    def retired(self) -> dict[str, str]:
        """Causes by name."""
        return {self._fixtures.participants[i].name: cause for i, cause in self._retired.items()}

    @property
    def _total(self) -> int | None:
        return self.stop.games

    def change(self, lineup: ParticipantList) -> None:
        """A retired player stays out for as long as it is offered."""
        self._retired = {i: cause for i, cause in self._retired.items() if i in lineup.ids}
        self._fixtures.change(lineup.without(self._retired))

    def to_the_end(self, news: Callable[[], ParticipantList | None] = lambda: None) -> None:
        """Whatever stops it, the games that have arrived are committed first."""
        self._pace = Throughput(self._game.typical_moves, self._moves())
        try:
            self._dispatch()
            while self._fixtures.is_busy:
                self._listener.playing(progress := self._progress())
                self._receive_until(time.monotonic() + _COMMIT_SECONDS)
                self._store.outlook = self._outlook(progress)
                self._store.commit()
                if lineup := news():
                    self.change(lineup)
                    self._dispatch()
        finally:
            if not self._store.commit():
                self._listener.warn("Another program holds the league's file. Waiting for it.")
                self._store.commit_at_last()
        self._listener.finished(self._progress())

    def require_two_left(self) -> None:
        if len(self.lineup.members) < 2:
            counted = self._store.counted - self.stop.superseded_games
            total = f" of {self._total:,}" if self._total else ""
            raise LeagueError(
                f"Fewer than two players are left, after {counted:,}{total} games. "
                "Mend the faults above, and repeat the command to go on."
            )

    def _dispatch(self) -> None:
        orders: dict[int, list[GameRequest]] = defaultdict(list)
        for fixture in self._fixtures.assign():
            orders[fixture.worker].append(fixture.request)
            if fixture.request.varied_moves and frozenset(fixture.pair) not in self._varied:
                self._tell_of_varying(fixture)
        for worker, its_orders in orders.items():
            self._crew.play(worker, its_orders)

    def _tell_of_varying(self, fixture: ScheduledGame) -> None:
        self._varied.add(frozenset(fixture.pair))
        if len(self._varied) <= _NAMED_PAIRINGS:
            names = " and ".join(
                self._fixtures.participants[player].name for player in fixture.pair
            )
            self._listener.note(
                f"{names} repeat their games, so their next pairs start from varied openings."
                + " So will those of any others who do." * (len(self._varied) == _NAMED_PAIRINGS)
            )

    def _receive_until(self, deadline: float) -> None:
        while self._fixtures.is_busy and (patience := deadline - time.monotonic()) > 0:
            has_changed = False
            for worker, event in self._crew.receive(patience):
                match event:
                    case WorkerReport(results):
                        for result in results:
                            self._take(result)
                    case Joined(capacity):
                        self._fixtures.join(worker, capacity)
                        self._apply_bars()
                    case Left(orders):
                        self._fixtures.leave(worker, orders)
                        self._apply_bars()
                has_changed |= not isinstance(event, WorkerReport) or bool(event.results)
            if has_changed:
                self._dispatch()

    def _take(self, result: GameResult) -> None:
        fixture = self._fixtures.finish(result)
        pair = fixture.pair
        self._store.add(pair, fixture.round, self._game, fixture.request, result)
        self._pace.count(len(result.moves), bool(result.winner), self._fixtures.has_engine(pair))
        node = self._crew.node_of(fixture.worker)
        if result.winner:
            for player in pair:
                self._failures[player, node] = self._doubts[player] = 0
        elif result.at_fault is None:
            self._doubt(pair, str(result.cause))
        else:
            self._blame(pair[result.at_fault], node, str(result.cause))

    def _doubt(self, pair: Pair, cause: str) -> None:
        for player in pair:
            self._doubts[player] += self._fixtures.participants[player].is_engine
            if self._doubts[player] >= _DOUBTS:
                self._retire(
                    player,
                    f"{_DOUBTS} of its games in a row have no sure winner. In the last, {cause} "
                    "Have it capture dead stones, or give another --referee.",
                )

    def _blame(self, player: int, node: str, cause: str) -> None:
        if player not in self.lineup.ids or node in self._bars.get(player, ()):
            return
        participant = self._fixtures.participants[player]
        self._failures[player, node] += 1
        if participant.is_engine and self._failures[player, node] < _ENGINE_FAILURES:
            self._listener.warn(f"{participant.name} voided a game and is restarted: {cause}")
            return
        self._bars.setdefault(player, {})[node] = cause
        self._apply_bars()
        if player in self._bars:
            self._listener.warn(f"{participant.name} goes on playing on other nodes only: {cause}")

    def _apply_bars(self) -> None:
        """A player is retired once no node is left on which it could meet each of the others."""
        nodes = {worker: self._crew.node_of(worker) for worker in self._fixtures.workers}
        everywhere = set(nodes.values())
        if not everywhere:
            return
        open_to_others = [everywhere]
        for player, causes in list(self._bars.items()):
            open_to_it = everywhere - causes.keys()
            if all(open_to_it & theirs for theirs in open_to_others):
                open_to_others.append(open_to_it)
            else:
                latest_cause = [*self._bars.pop(player).values()][-1]
                self._retire(player, latest_cause)
        for worker, node in nodes.items():
            self._fixtures.bar(worker, [p for p, causes in self._bars.items() if node in causes])

    def _retire(self, player: int, cause: str) -> None:
        if player in self.lineup.ids:
            name = self._fixtures.participants[player].name
            self._listener.warn(f"{name} is retired from this run: {cause}")
            self._retired[player] = cause
            self._fixtures.change(self.lineup.without([player]))

    def _moves(self) -> int:
        return sum(report.moves for report in self._crew.reports.values())

    def _outlook(self, progress: Progress) -> dict[str, Any] | None:
        """The `progress` is from before the games that are about to be committed."""
        if progress.total is None or not self._fixtures.is_busy:
            return None
        figures = {"total": progress.total, "is_estimate": progress.is_estimate}
        counted = progress.counted + self._pace.games - progress.played
        return figures | {"counted": counted, "seconds_left": progress.seconds_left}

    def _progress(self) -> Progress:
        fixtures, pace = self._fixtures, self._pace
        moves, left = self._moves() - pace.moves_before, fixtures.games_left()
        in_play = len(fixtures.in_play) if fixtures.is_busy else 0
        plan = fixtures.scheduler
        counted = (
            self._store.counted - (plan.other_games if plan else 0) - self.stop.superseded_games
        )
        total = None if plan and plan.is_open_ended else counted + (left if fixtures.is_busy else 0)
        seconds_left = pace.seconds_left(moves, in_play, left, plan.engine_share if plan else 0)
        return Progress(
            counted=counted,
            total=total,
            is_estimate=self.stop.precision is not None and total != self._total,
            played=pace.games,
            in_play=in_play,
            moves=moves,
            seconds=pace.seconds,
            seconds_left=seconds_left if total else None,
            inference_stats=[report.stats for report in self._crew.reports.values()],
            scoreboard=self._scoreboard,
        )
