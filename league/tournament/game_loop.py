"""Send games to the workers, receive their results, and commit them."""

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
from goleague.selfplay.core.game import Game

_COMMIT_SECONDS = 0.25
# An engine may fail so often in a row. A network may not fail once, since it would only repeat it.
_MAX_ENGINE_FAILURES = 3
_MAX_DOUBTS = 10  # An engine is retired after so many games in a row without a sure winner.
_NAMED_PAIRINGS = 3  # Only the first few pairings that repeat their games are reported.


class GameLoop:
    """Plays the dispatcher's games, and retires the players who keep failing."""

    def __init__(
        self,
        dispatcher: LeagueDispatcher,
        workers: Workers,
        store: Writer,
        listener: ProgressListener,
        game: Game,
        stop: StopRule,
        summary: LiveSummary | None,
    ) -> None:
        self._dispatcher, self._workers, self._store = dispatcher, workers, store
        self._listener, self._summary = listener, summary
        self._game, self._stop = game, stop
        self._failures: Counter[tuple[int, str]] = Counter()
        """The failures in a row, by player and node."""
        self._barred: dict[int, dict[str, str]] = {}
        """Why a player gets no more games on a node, by player and then by node."""
        self._retired: dict[int, str] = {}
        self._doubts: Counter[int] = Counter()
        """The games in a row without a sure winner, by player."""
        self._varied: set[frozenset[int]] = set()
        self._throughput = Throughput(game.typical_moves, 0)

    @property
    def participants(self) -> ParticipantList:
        """Those who can still play."""
        return self._dispatcher.participant_list

    @property
    def retired(self) -> dict[str, str]:
        """Why each retired player gets no more games, by name."""
        return {self._name_of(player): cause for player, cause in self._retired.items()}

    def change(self, participants: ParticipantList) -> None:
        """Replace the participants. A retired player stays retired for as long as it is listed."""
        self._retired = {i: cause for i, cause in self._retired.items() if i in participants.ids}
        self._dispatcher.change(participants.without(self._retired))

    def run(self, update_players: Callable[[], bool] | None = None) -> None:
        """Play until no game is due. Whatever ends it, the results so far are committed first.

        `update_players` is called after each commit, and says whether it has called `change`.
        """
        self._throughput = Throughput(self._game.typical_moves, self._moves())
        try:
            self._dispatch()
            while self._dispatcher.is_busy:
                self._listener.playing(progress := self._progress())
                self._receive_until(time.monotonic() + _COMMIT_SECONDS)
                self._store.outlook = self._outlook(progress)
                self._store.commit()
                if update_players and update_players():
                    self._dispatch()
        finally:
            if not self._store.commit():
                self._listener.warn("Another program holds the league's file. Waiting for it.")
                self._store.commit_blocking()
        self._listener.finished(self._progress())

    def require_two_players(self) -> None:
        """Raise a LeagueError if play ended because too many players were retired."""
        if len(self.participants.members) < 2:
            counted = self._store.counted - self._stop.superseded_games
            total = f" of {self._stop.games:,}" if self._stop.games else ""
            raise LeagueError(
                f"Fewer than two players are left, after {counted:,}{total} games. "
                "Mend the faults above, and repeat the command to go on."
            )

    def _name_of(self, player: int) -> str:
        return self._dispatcher.participants[player].name

    def _dispatch(self) -> None:
        requests: dict[int, list[GameRequest]] = defaultdict(list)
        for scheduled in self._dispatcher.assign():
            requests[scheduled.worker].append(scheduled.request)
            if scheduled.request.varied_moves and frozenset(scheduled.pair) not in self._varied:
                self._report_varied_openings(scheduled)
        for worker, its_requests in requests.items():
            self._workers.play(worker, its_requests)

    def _report_varied_openings(self, scheduled: ScheduledGame) -> None:
        self._varied.add(frozenset(scheduled.pair))
        if len(self._varied) <= _NAMED_PAIRINGS:
            names = " and ".join(map(self._name_of, scheduled.pair))
            text = f"{names} repeat their games, so their next pairs start from varied openings."
            if len(self._varied) == _NAMED_PAIRINGS:
                text += " So will those of any others who do."
            self._listener.note(text)

    def _receive_until(self, deadline: float) -> None:
        while self._dispatcher.is_busy and (timeout := deadline - time.monotonic()) > 0:
            has_changed = False
            for worker, event in self._workers.receive(timeout):
                match event:
                    case WorkerReport(results):
                        for result in results:
                            self._record(result)
                    case Joined(capacity):
                        self._dispatcher.join(worker, capacity)
                        self._apply_bars()
                    case Left(requests):
                        self._dispatcher.leave(worker, requests)
                        self._apply_bars()
                has_changed |= not isinstance(event, WorkerReport) or bool(event.results)
            if has_changed:
                self._dispatch()

    def _record(self, result: GameResult) -> None:
        scheduled = self._dispatcher.finish(result)
        pair, node = scheduled.pair, self._workers.node_of(scheduled.worker)
        self._store.add(pair, scheduled.round, self._game, scheduled.request, result)
        has_engine = self._dispatcher.has_engine(pair)
        self._throughput.count(len(result.moves), bool(result.winner), has_engine)
        if result.winner:
            for player in pair:
                self._failures[player, node] = self._doubts[player] = 0
        elif result.at_fault is None:
            self._count_doubt(pair, str(result.cause))
        else:
            self._count_failure(pair[result.at_fault], node, str(result.cause))

    def _count_doubt(self, pair: Pair, cause: str) -> None:
        for player in pair:
            self._doubts[player] += self._dispatcher.participants[player].is_engine
            if self._doubts[player] >= _MAX_DOUBTS:
                self._retire(
                    player,
                    f"{_MAX_DOUBTS} of its games in a row have no sure winner. In the last, "
                    f"{cause} Have it play each game out (in Go, capture dead stones), or give "
                    "another --referee.",
                )

    def _count_failure(self, player: int, node: str, cause: str) -> None:
        if player not in self.participants.ids or node in self._barred.get(player, ()):
            return
        participant = self._dispatcher.participants[player]
        self._failures[player, node] += 1
        if participant.is_engine and self._failures[player, node] < _MAX_ENGINE_FAILURES:
            self._listener.warn(f"{participant.name} voided a game and is restarted: {cause}")
            return
        self._barred.setdefault(player, {})[node] = cause
        self._apply_bars()
        if player in self._barred:
            self._listener.warn(f"{participant.name} goes on playing on other nodes only: {cause}")

    def _apply_bars(self) -> None:
        """Keep players off the nodes where they failed. Retire one that cannot meet every other."""
        nodes = {worker: self._workers.node_of(worker) for worker in self._dispatcher.workers}
        all_nodes = set(nodes.values())
        if not all_nodes:
            return
        nodes_of_others = [all_nodes]
        for player, causes in list(self._barred.items()):
            allowed = all_nodes - causes.keys()
            if all(allowed & theirs for theirs in nodes_of_others):
                nodes_of_others.append(allowed)
            else:
                latest_cause = [*self._barred.pop(player).values()][-1]
                self._retire(player, latest_cause)
        for worker, node in nodes.items():
            barred = [player for player, causes in self._barred.items() if node in causes]
            self._dispatcher.bar(worker, barred)

    def _retire(self, player: int, cause: str) -> None:
        if player in self.participants.ids:
            self._listener.warn(f"{self._name_of(player)} is retired from this run: {cause}")
            self._retired[player] = cause
            self._dispatcher.change(self.participants.without([player]))

    def _moves(self) -> int:
        return sum(report.moves for report in self._workers.reports.values())

    def _outlook(self, progress: Progress) -> dict[str, Any] | None:
        """Return what the dashboard shows of the run. `progress` is from before the new results."""
        if progress.total is None or not self._dispatcher.is_busy:
            return None
        return {
            "total": progress.total,
            "is_estimate": progress.is_estimate,
            "counted": progress.counted + self._throughput.games - progress.played,
            "seconds_left": progress.seconds_left,
        }

    def _progress(self) -> Progress:
        dispatcher, throughput = self._dispatcher, self._throughput
        moves, left = self._moves() - throughput.moves_before, dispatcher.games_left()
        in_play = len(dispatcher.in_play) if dispatcher.is_busy else 0
        scheduler = dispatcher.scheduler
        other_games = (scheduler.other_games if scheduler else 0) + self._stop.superseded_games
        counted = self._store.counted - other_games
        total: int | None = counted + (left if dispatcher.is_busy else 0)
        if scheduler and scheduler.is_open_ended:
            total = None
        engine_share = scheduler.engine_share if scheduler else 0
        seconds_left = throughput.seconds_left(moves, in_play, left, engine_share)
        return Progress(
            counted=counted,
            total=total,
            is_estimate=self._stop.precision is not None and total != self._stop.games,
            played=throughput.games,
            in_play=in_play,
            moves=moves,
            seconds=throughput.seconds,
            seconds_left=seconds_left if total else None,
            inference_stats=[report.stats for report in self._workers.reports.values()],
            league=self._store.folder,
            summary=self._summary,
        )
