"""A league's store with the workers who play for it. Every command that plays goes through this."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from goleague.league.config import Settings, StopRule
from goleague.league.players.cost_model import most_visits, with_visits
from goleague.league.players.participant import Participant, from_notation
from goleague.league.players.participant_list import ParticipantList, enter_league
from goleague.league.players.stored_identities import upgrade_identities, with_stored_signatures
from goleague.league.players.superseding import distinct_players
from goleague.league.progress import LiveSummary, ProgressListener
from goleague.league.scheduling.league_dispatcher import (
    GameSetup,
    LeagueDispatcher,
    SchedulerFactory,
)
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import concurrency_for
from goleague.league.scheduling.scheduler_factory import league_scheduler
from goleague.league.store.repeats import CountedGame
from goleague.league.store.schema import FILE
from goleague.league.store.writer import Writer, write_league
from goleague.league.tournament.announcements import warn_of_other_rules
from goleague.league.tournament.convention_checker import ConventionChecker
from goleague.league.tournament.game_choice import game_to_play
from goleague.league.tournament.game_loop import GameLoop
from goleague.league.tournament.player_checker import PlayerChecker
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.league.tournament.tournament_config import Handicap, TournamentConfig
from goleague.league.tournament.tournament_setup import TournamentSetup, parse_players
from goleague.league.workers.local_workers import open_workers
from goleague.league.workers.workers import Workers


@dataclass
class Tournament:
    """Plays games into a league. The package's docstring describes its whole life."""

    config: TournamentConfig
    store: Writer
    workers: Workers
    listener: ProgressListener
    players: Sequence[Participant] = ()
    """All who passed their check: the required players, the pool's checkpoints, the baselines."""
    participants: ParticipantList = field(default_factory=lambda: ParticipantList([], []))
    """The distinct `players`, entered in the league. A match enters its two sides itself."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each of the others failed its check, by name."""
    conventions: ConventionChecker | None = None
    _entered_before: set[int] = field(default_factory=set, init=False)

    @classmethod
    @contextmanager
    def open(
        cls,
        settings: Settings,
        players: RequestedPlayers,
        listener: ProgressListener,
        folder: Path | None,
        match_games: int | None = None,
        handicap: Handicap | None = None,
    ) -> Iterator["Tournament"]:
        """Set up a tournament in the league at `folder`, or in a temporary league if that is None.

        With `match_games`, it is for matches of about that length between two players. These leave
        the settings of an existing league as they are, and may have a `handicap`.
        """
        if not (folder and (folder / FILE).exists()):
            parse_players(settings, players)  # A mistake must not leave a folder behind.
            if handicap:
                game = game_to_play(settings, players).with_rules(**settings.rules)
                game.with_handicap(*handicap)
        with ExitStack() as stack:
            workers = stack.enter_context(open_workers(settings.ray, listener))
            place = folder or Path(stack.enter_context(TemporaryDirectory(prefix="league-match-")))
            store = stack.enter_context(write_league(place))
            setup = TournamentSetup(
                settings, players, store, workers, listener, match_games, handicap
            )
            if folder:
                listener.choice("League", str(folder))
            setup.start_workers()
            checker, ready = setup.check_players()
            if match_games:
                config, ready = setup.choose_for_matches(checker, ready)
                participants = ParticipantList([], [])
            else:
                config, ready, participants = setup.choose_for_league(checker, ready)
            yield cls(
                config,
                store,
                workers,
                listener,
                ready,
                participants,
                setup.left_out,
                checker.conventions,
            )

    @property
    def checker(self) -> PlayerChecker:
        game, float32 = self.config.game, self.config.float32
        return PlayerChecker(self.workers, self.listener, game, float32, self.conventions)

    def check_players(self, texts: Sequence[str]) -> list[Participant]:
        """Make more PLAYERs ready to play, while no game is in play. All must be able to."""
        parsed = from_notation(texts, self.config.game, self.config.player_defaults)
        return self._with_visits(self.checker.accept(self.checker.require_all(parsed), self.store))

    def add_players(self, checkpoints: Sequence[Participant]) -> ParticipantList:
        """Replace the pool's checkpoints by these checked ones, and return the new participants."""
        recognised = with_stored_signatures(checkpoints, self.store)
        # No worker is free to compare stored games, so no network of an old format is recognised.
        upgrade_identities(recognised, self.store, could_have_played=lambda *_: False)
        baselines = [player for player in self.players if player.run is None]
        before, self.players = self.players, self._with_visits([*recognised, *baselines])
        distinct = distinct_players(self.players, self.store, self.listener, before)
        self._entered_before.update(self.participants.ids)
        self.participants = enter_league(distinct, self.config.challengers, self.store)
        is_new = (player not in self._entered_before for player in self.participants.ids)
        joining = list(compress(self.participants.members, is_new))
        for participant in joining:
            self.listener.note(f"{participant.name} joins.")
        warn_of_other_rules(joining, self.config.game, self.listener)
        return self.participants

    def counted_games(self) -> Iterable[CountedGame]:
        """Return the league's rated games, or else those at this tournament's handicap."""
        if self.config.game.handicap:
            return [played for played, _ in self.store.handicap_games(self.config.game)]
        return self.store.counted_games()

    def label_command(self, **facts: Any) -> None:
        """Add to what the league records of this command. See `RecordedCommand`."""
        self.store.command = self.store.command and self.store.command | facts

    def play(
        self,
        participants: ParticipantList,
        scheduler: SchedulerFactory | None = None,
        *,
        stop: StopRule | None = None,
        summary: LiveSummary | None = None,
    ) -> GameLoop:
        """Play until the scheduler has no more games. The loop then tells who was retired."""
        loop = self.game_loop(participants, scheduler, stop=stop, summary=summary)
        loop.run()
        return loop

    def game_loop(
        self,
        participants: ParticipantList,
        scheduler: SchedulerFactory | None = None,
        *,
        stop: StopRule | None = None,
        summary: LiveSummary | None = None,
    ) -> GameLoop:
        """Open the workers' arenas, and return a loop that is ready to run.

        The scheduler and the stop rule are the config's, unless they are given.
        """
        config, game, stop = self.config, self.config.game, stop or self.config.stop
        visits = max(map(most_visits, participants.members))
        if scheduler and self.store.command and self.store.command["name"] == "run":
            self.label_command(name=None)  # `league run` would choose other games.
        self.store.keeps_notes = config.keeps_notes
        self.workers.open_arenas(
            game,
            lambda hardware: hardware.capacity(game, visits),
            config.float32,
            gpu_bytes=config.gpu_memory * 2**30,
        )
        smallest = min(self.workers.capacities.values(), key=lambda capacity: capacity.games)
        setup = GameSetup(
            game,
            config.seed,
            config.book,
            config.referee,
            config.begins_book_at_top,
            config.adjudication,
            config.player_defaults.time_margin,
        )
        dispatcher = LeagueDispatcher(
            participants,
            PairingHistory(self.counted_games()),
            concurrency_for(smallest, config.engine_games),
            scheduler or league_scheduler(config.schedule, stop, game),
            setup,
            self.workers.request_ids,
        )
        for worker, capacity in self.workers.capacities.items():
            dispatcher.join(worker, capacity)
        return GameLoop(dispatcher, self.workers, self.store, self.listener, game, stop, summary)

    def _with_visits(self, players: Sequence[Participant]) -> list[Participant]:
        return [
            with_visits(player, self.config.player_defaults.search.visits) for player in players
        ]
