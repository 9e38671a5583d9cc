"""Decide what becomes of a player whose games end void."""

from collections import Counter

from goleague.league.players.participant_list import ParticipantList
from goleague.league.progress import ProgressListener
from goleague.league.scheduling.dispatcher import ScheduledGame
from goleague.league.scheduling.league_dispatcher import LeagueDispatcher
from goleague.league.workers.workers import Workers
from goleague.ratings.units import Pair
from goleague.selfplay.arena.requests import GameResult

# An engine may fail so often in a row. A network may not fail once, since it would only repeat it.
_MAX_ENGINE_FAILURES = 3
_MAX_UNSCORED = 10  # An engine is retired after this many games in a row without a sure winner.


class FailingPlayers:
    """Bars a player from a node where it keeps failing, and retires one with no node left."""

    def __init__(
        self, dispatcher: LeagueDispatcher, workers: Workers, listener: ProgressListener
    ) -> None:
        self._dispatcher, self._workers, self._listener = dispatcher, workers, listener
        self._failures: Counter[tuple[int, str]] = Counter()
        """The failures in a row, by player and node."""
        self._unscored: Counter[int] = Counter()
        """The games in a row without a sure winner, by player."""
        self._barred: dict[int, dict[str, str]] = {}
        """Why a player gets no more games on a node, by player and then by node."""
        self._retired: dict[int, str] = {}

    @property
    def retired(self) -> dict[str, str]:
        """Why each retired player gets no more games, by name."""
        return {self._name_of(player): cause for player, cause in self._retired.items()}

    def without_retired(self, participants: ParticipantList) -> ParticipantList:
        """Return those who may play. A retired player who is no longer listed is forgotten."""
        self._retired = {i: cause for i, cause in self._retired.items() if i in participants.ids}
        return participants.without(self._retired)

    def record(self, game: ScheduledGame, result: GameResult) -> None:
        node = self._workers.node_of(game.worker)
        if result.winner:
            for player in game.pair:
                self._failures[player, node] = self._unscored[player] = 0
        elif result.at_fault is None:
            self._count_unscored(game.pair, str(result.cause))
        else:
            self._count_failure(game.pair[result.at_fault], node, str(result.cause))

    def apply_bars(self) -> None:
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

    def _count_unscored(self, pair: Pair, cause: str) -> None:
        for player in pair:
            self._unscored[player] += self._dispatcher.participants[player].is_engine
            if self._unscored[player] >= _MAX_UNSCORED:
                self._retire(
                    player,
                    f"{_MAX_UNSCORED} of its games in a row have no sure winner. In the last, "
                    f"{cause} Have it play each game out (in Go, capture dead stones), or give "
                    "another --referee.",
                )

    def _count_failure(self, player: int, node: str, cause: str) -> None:
        if not self._is_playing(player) or node in self._barred.get(player, ()):
            return
        participant = self._dispatcher.participants[player]
        self._failures[player, node] += 1
        if participant.is_engine and self._failures[player, node] < _MAX_ENGINE_FAILURES:
            self._listener.warn(f"{participant.name} voided a game and is restarted: {cause}")
            return
        self._barred.setdefault(player, {})[node] = cause
        self.apply_bars()
        if player in self._barred:
            self._listener.warn(f"{participant.name} goes on playing on other nodes only: {cause}")

    def _retire(self, player: int, cause: str) -> None:
        if self._is_playing(player):
            self._listener.warn(f"{self._name_of(player)} is retired from this run: {cause}")
            self._retired[player] = cause
            self._dispatcher.change(self._dispatcher.participant_list.without([player]))

    def _is_playing(self, player: int) -> bool:
        return player in self._dispatcher.participant_list.ids

    def _name_of(self, player: int) -> str:
        return self._dispatcher.participants[player].name
