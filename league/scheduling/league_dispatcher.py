"""Turns a scheduler's pairings into games, each with its round, seed and opening."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import ParticipantList
from goleague.league.scheduling.dispatcher import Dispatcher, ScheduledGame, WorkerLoad
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency, Scheduler
from goleague.league.scheduling.varied_openings import VariedOpenings
from goleague.league.store.repeats import CountedGame, OpeningKind
from goleague.ratings.units import Pair
from goleague.selfplay.arena.requests import GameRequest, GameResult
from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.clock import TIME_MARGIN
from goleague.selfplay.core.game import Game, Opening
from goleague.selfplay.players.specs import Player

SchedulerFactory: TypeAlias = Callable[[ParticipantList, PairingHistory, Concurrency], Scheduler]


@dataclass(frozen=True)
class GameSetup:
    """What all the games of a tournament have in common."""

    game: Game
    seed: int
    book: Sequence[BookLine] = ()
    referee: Player | None = None
    begins_book_at_top: bool = False
    """Otherwise each pairing begins at a line of its own."""
    adjudication: Adjudication = field(default_factory=Adjudication)
    time_margin: float = TIME_MARGIN


class LeagueDispatcher(Dispatcher):
    """A dispatcher whose games come from a scheduler. It keeps the history up to date.

    Only the games of lost workers are queued. The scheduler is made anew after a void game, and
    when the participants change.
    """

    def __init__(
        self,
        participants: ParticipantList,
        history: PairingHistory,
        concurrency: Concurrency,
        new_scheduler: SchedulerFactory,
        setup: GameSetup,
        request_ids: Iterator[int],
    ) -> None:
        super().__init__(concurrency)
        self.participants: dict[int, Participant] = {}
        """By id. This includes those who have left the list, who may still have games in play."""
        self._history, self._new_scheduler = history, new_scheduler
        self._scheduler: Scheduler | None = None
        self._setup, self._ids = setup, request_ids
        self._varied = VariedOpenings(setup.game, setup.seed)
        self._after_unscored = VariedOpenings(setup.game, setup.seed + 2**63)
        self.change(participants)

    @property
    def scheduler(self) -> Scheduler | None:
        """None while there are fewer than two participants."""
        if self._scheduler is None and len(self.participant_list.members) > 1:
            self._scheduler = self._new_scheduler(
                self.participant_list, self._history, self._concurrency
            )
        return self._scheduler

    @property
    def is_busy(self) -> bool:
        """Whether games that matter are in play, or wait for a first worker."""
        has_games = self.in_play or (not self.workers and self.scheduler and self.games_left())
        return bool(has_games) and not (self.scheduler and self.scheduler.is_decided)

    @property
    def games_played(self) -> int:
        """How many games of the history have a result."""
        return self._history.taken().total() - self._history.in_play.total()

    def games_left(self) -> int:
        return (self.scheduler.games_left() if self.scheduler else 0) + super().games_left()

    def change(self, participants: ParticipantList) -> None:
        """Replace the participants. The games in play go on, and all others are scheduled anew."""
        self.participant_list = participants
        for player_id, participant in zip(participants.ids, participants.members, strict=True):
            self.participants[player_id] = participant
            self.add_player(player_id, participant.player, participant.nbytes)
        self._drop_scheduler()

    def assign(self) -> Iterator[ScheduledGame]:
        if self.scheduler:
            yield from super().assign()

    def finish(self, result: GameResult) -> ScheduledGame:
        """Take a game out of play. The round of a void game is played again, with another seed."""
        game = super().finish(result)
        if result.winner is None:
            self._drop_scheduler()
            self._history.void(game.pair, game.round, is_unscored=result.at_fault is None)
            return game
        if not (is_listed := self.participant_list.has(game.pair)):
            self._drop_scheduler()
        # A new scheduler must be made before the history counts the game, or it would count twice.
        scheduler = self.scheduler if is_listed else None
        request = game.request
        kind = OpeningKind.of(len(request.opening), request.varied_moves, bool(request.start))
        played = CountedGame(*game.pair, game.round, result.winner, result.fingerprint, kind)
        self._history.end(played, result.seconds)
        if scheduler:
            scheduler.record(played)
        return game

    def is_repeating(self, pair: Pair) -> bool:
        return self._history.is_repeating(pair)

    def _drop_scheduler(self) -> None:
        self._scheduler = None
        self._drop_pairings()

    def _next_pairings(self) -> list[Pair]:
        return self.scheduler.next_pairings() if self.scheduler else []

    def _next_engine_pairing(self) -> Pair | None:
        return self.scheduler.next_engine_pairing() if self.scheduler else None

    def _wants_more(self, load: WorkerLoad) -> bool:
        """Start just enough games to fill each network's batch. More would delay every result."""
        wanted = load.capacity.batch * max(load.capacity.batches_in_flight, len(load.networks))
        most = self.scheduler.games_a_worker if self.scheduler else wanted
        return load.games - load.engine_games < min(wanted, most) and super()._wants_more(load)

    def _next_game(self, pair: Pair) -> ScheduledGame:
        if pair in self._queued:
            return super()._next_game(pair)
        black, white = (self.participants[player] for player in pair)
        round_, voids = self._history.begin(pair), self._history.rounds[pair].voids
        setup, identities = self._setup, (black.identity, white.identity)
        first_line = 0 if setup.begins_book_at_top else _hash(setup.seed, *sorted(identities))
        line, varied = self._opening(pair, round_, first_line)
        request = GameRequest(
            next(self._ids),
            black.player,
            white.player,
            seed=_hash(setup.seed, *identities, round_, voids),
            opening=line.moves + varied,
            varied_moves=len(varied),
            referee=setup.referee,
            start=line.start,
            adjudication=setup.adjudication,
            time_margin=setup.time_margin,
        )
        return ScheduledGame(pair, round_, request)

    def _opening(self, pair: Pair, round_: int, first_line: int) -> tuple[BookLine, Opening]:
        """Return the line from the book, and any varied moves that follow it.

        Each pairing goes through the whole book. A round whose winner was in doubt twice gets a
        varied opening, since players who repeat themselves would end in the same doubt again.
        """
        book, rounds = self._setup.book or [BookLine()], self._history.rounds[pair]
        line, unscored = book[(first_line + round_) % len(book)], rounds.unscored.count(round_)
        usual = OpeningKind.of(len(line.moves), 0, bool(line.start))
        if unscored < 2 and not self._history.is_varied(pair, round_, usual):
            return line, ()
        varied, index = (self._after_unscored, rounds.voids) if unscored else (self._varied, round_)
        turn = index if unscored else index // len(book)
        if not line.is_empty and (more := varied.after(line, turn)):
            return line, more
        return BookLine(), varied.alone(index)


def _hash(*values: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(values).encode()).digest()[:7])
