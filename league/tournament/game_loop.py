"""Send games to the workers, receive their results, and commit them."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from goleague.league.config import StopRule
from goleague.league.players.participant_list import ParticipantList
from goleague.league.progress import LiveSummary, Progress, ProgressListener
from goleague.league.scheduling.dispatcher import ScheduledGame
from goleague.league.scheduling.league_dispatcher import LeagueDispatcher
from goleague.league.scheduling.throughput import Throughput
from goleague.league.store.writer import Writer
from goleague.league.tournament.failing_players import FailingPlayers
from goleague.league.workers.messages import WorkerReport
from goleague.league.workers.workers import WorkerJoined, WorkerLeft, Workers
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.termination import TIME

_COMMIT_SECONDS = 0.25
_NAMED_PAIRINGS = 3  # Only the first few pairings that get varied openings are reported.


class GameLoop:
    """Plays the dispatcher's games, and stores their results."""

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
        self._failures = FailingPlayers(dispatcher, workers, listener)
        self._varied: set[tuple[frozenset[int], bool]] = set()
        self._losers_on_time: set[int] = set()
        self._throughput = Throughput(game.typical_moves, 0)

    @property
    def participants(self) -> ParticipantList:
        """Those who can still play."""
        return self._dispatcher.participant_list

    @property
    def retired(self) -> dict[str, str]:
        """Why each retired player gets no more games, by name."""
        return self._failures.retired

    def change(self, participants: ParticipantList) -> None:
        """Replace the participants. A retired player stays retired for as long as it is listed."""
        self._dispatcher.change(self._failures.without_retired(participants))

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
            counted = self._counted() - self._stop.superseded_games
            total = f" of {self._stop.games:,}" if self._stop.games else ""
            raise LeagueError(
                f"Fewer than two players are left, after {counted:,}{total} games. "
                "Mend the faults above, and repeat the command to go on."
            )

    def _dispatch(self) -> None:
        requests: dict[int, list[GameRequest]] = defaultdict(list)
        for scheduled in self._dispatcher.assign():
            requests[scheduled.worker].append(scheduled.request)
            if scheduled.request.varied_moves:
                self._report_varied_openings(scheduled)
        for worker, its_requests in requests.items():
            self._workers.play(worker, its_requests)

    def _report_varied_openings(self, scheduled: ScheduledGame) -> None:
        """Report once for each pairing and cause: repeats, or a winner that was twice in doubt."""
        is_repeating = self._dispatcher.is_repeating(scheduled.pair)
        if (case := (frozenset(scheduled.pair), is_repeating)) in self._varied:
            return
        self._varied.add(case)
        if len(self._varied) <= _NAMED_PAIRINGS:
            names = " and ".join(self._dispatcher.participants[it].name for it in scheduled.pair)
            text = (
                f"{names} repeat their games, so their next pairs start from varied openings."
                if is_repeating
                else f"{names} twice left the winner in doubt, so they get a varied opening."
            )
            if len(self._varied) == _NAMED_PAIRINGS:
                text += " Further such cases are not reported."
            self._listener.note(text)

    def _receive_until(self, deadline: float) -> None:
        while self._dispatcher.is_busy and (timeout := deadline - time.monotonic()) > 0:
            has_changed = False
            for worker, event in self._workers.receive(timeout):
                match event:
                    case WorkerReport(results):
                        for result in results:
                            self._record(result)
                    case WorkerJoined(capacity):
                        self._dispatcher.join(worker, capacity)
                        self._failures.apply_bars()
                    case WorkerLeft(requests):
                        self._dispatcher.leave(worker, requests)
                        self._failures.apply_bars()
                has_changed |= not isinstance(event, WorkerReport) or bool(event.results)
            if has_changed:
                self._dispatch()

    def _record(self, result: GameResult) -> None:
        scheduled = self._dispatcher.finish(result)
        pair = scheduled.pair
        self._store.add(pair, scheduled.round, self._game, scheduled.request, result)
        has_engine = self._dispatcher.has_engine(pair)
        self._throughput.count(len(result.moves), bool(result.winner), has_engine)
        self._failures.record(scheduled, result)
        if result.ending == TIME and result.winner != "draw":
            self._report_loss_on_time(pair[result.winner == "B"])

    def _report_loss_on_time(self, player: int) -> None:
        if player not in self._losers_on_time:
            self._losers_on_time.add(player)
            self._listener.warn(
                f"{self._dispatcher.participants[player].name} lost a game on time. If the machine "
                "is busy with other work, give fewer --workers or a larger --time-margin."
            )

    def _counted(self) -> int:
        """The store counts only the games that are rated, which handicap games are not."""
        return self._dispatcher.games_played if self._game.handicap else self._store.counted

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
        counted = self._counted() - other_games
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
