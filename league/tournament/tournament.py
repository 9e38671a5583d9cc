"""A league's record and the workers who play for it, as `run`, `match` and `scale` all need."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from goleague.league.config import ENGINE_GAMES, MATCH_VISITS, Settings, StopRule
from goleague.league.players.cost_model import CostModel, most_visits, with_visits
from goleague.league.players.participant import Participant, from_notation
from goleague.league.players.participant_list import ParticipantList
from goleague.league.players.recognition import complete_identities, recognised
from goleague.league.progress import LiveSummary, ProgressListener
from goleague.league.scheduling.league_dispatcher import (
    GameSetup,
    LeagueDispatcher,
    SchedulerFactory,
)
from goleague.league.scheduling.pairing_history import PairingHistory
from goleague.league.scheduling.scheduler import Concurrency
from goleague.league.store.writer import Writer, write_league
from goleague.league.tournament.game_loop import GameLoop
from goleague.league.tournament.network_check import Inspector
from goleague.league.tournament.player_checks import choose_rules, rehearse
from goleague.league.tournament.schedules import league_scheduler
from goleague.league.workers.local_workers import open_workers
from goleague.league.workers.messages import CheckStoredGames
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.players.specs import Player

_RECALLED_GAMES = 12


@dataclass
class Tournament:
    store: Writer
    crew: Workers
    listener: ProgressListener
    left_out: dict[str, str] = field(default_factory=dict)
    inspector: Inspector = field(default_factory=Inspector)
    _held_back: set[str] = field(default_factory=set)

    def hire(self, settings: Settings) -> None:
        useful = math.ceil(settings.games / 2) if settings.games else math.inf
        self.crew.start(WorkerConfig(settings.device, settings.loader, settings.workers, useful))
        self.listener.choice("Workers", str(self.crew))

    def leave_out(self, name: str, cause: str) -> None:
        self.left_out[name] = cause
        self.listener.warn(f"{name} is left out: {cause}")

    def hold_back(self, faults: Mapping[str, str]) -> None:
        """The watched files that cannot play as they are now, in place of those before."""
        for name in self._held_back - faults.keys():
            del self.left_out[name]
        for name, cause in faults.items():
            if self.left_out.get(name) != cause:
                self.listener.warn(f"{name} waits until it is written again: {cause}")
        self.left_out |= faults
        self._held_back = set(faults)

    def rehearse(
        self, participants: Sequence[Participant], rules: Go, settings: Settings
    ) -> list[Participant]:
        """Those who can play, ready."""
        exact = settings.float32
        ready = rehearse(participants, rules, exact, self.crew, self.listener, self.leave_out)
        return self.accept(ready, rules, settings)

    def cast(self, players: Sequence[str], settings: Settings) -> tuple[Go, list[Participant]]:
        """The rules for these players, and them ready. All must be able to play."""
        rules = choose_rules(settings, [], players, self.crew)
        return rules, self.accept(self._all_ready(players, rules, settings), rules, settings)

    def referee(self, rules: Go, settings: Settings) -> Player | None:
        if settings.referee is None:
            return None
        (referee,) = self._all_ready([settings.referee], rules, settings)
        self.listener.choice("Referee", referee.name)
        return with_visits(referee, settings.visits or MATCH_VISITS).player

    def accept(
        self, ready: Sequence[Participant], rules: Go, settings: Settings
    ) -> list[Participant]:
        """Refuse networks that are wrongly loaded, and know the rest again. No game is in play."""
        if settings.check:
            for note in self.inspector.require_sound(ready, rules, self.crew):
                self.listener.note(note)

        def played_so(participant: Participant, player: int) -> bool:
            games = self.store.latest_games(player, _RECALLED_GAMES)
            ((_, answer),) = self.crew.map([CheckStoredGames(participant.player, rules, games)])
            return answer is True

        complete_identities(ready := recognised(ready, self.store), self.store, played_so)
        return ready

    def _all_ready(
        self, players: Sequence[str], rules: Go, settings: Settings
    ) -> list[Participant]:
        def refuse(name: str, cause: str) -> None:
            raise LeagueError(f"{name} cannot play: {cause}")

        participants = from_notation(players, settings, rules)
        return rehearse(participants, rules, settings.float32, self.crew, self.listener, refuse)

    def budget(self, participants: Sequence[Participant], rules: Go) -> CostModel:
        return CostModel(participants, rules, max(1, len(self.crew)))

    def stage(
        self,
        lineup: ParticipantList,
        settings: Settings,
        scoreboard: LiveSummary,
        setup: GameSetup,
        planner: SchedulerFactory | None = None,
        superseded_games: int = 0,
    ) -> GameLoop:
        """Open the workers' arenas."""
        self.store.keeps_notes = settings.notes
        rules, visits = setup.game, max(map(most_visits, lineup.members))
        self.crew.open_arenas(
            rules,
            lambda hardware: hardware.capacity(rules.size, visits),
            settings.float32,
            gpu_bytes=settings.gpu_memory * 2**30,
        )
        smallest = min(self.crew.capacities.values(), key=lambda capacity: capacity.tables)
        room = Concurrency(0, smallest, settings.engine_games or ENGINE_GAMES)
        stop = StopRule(settings.games, settings.precision, superseded_games)
        schedule = settings.schedule or ("gauntlet" if settings.challenger else "adaptive")
        planner = planner or league_scheduler(schedule, stop, rules)
        fixtures = LeagueDispatcher(
            lineup, PairingHistory(self.store.rounds()), room, planner, setup
        )
        for worker, capacity in self.crew.capacities.items():
            fixtures.join(worker, capacity)
        return GameLoop(fixtures, self.crew, self.store, self.listener, scoreboard, rules, stop)


@contextmanager
def open_tournament(
    folder: Path, ray: str | None, listener: ProgressListener
) -> Iterator[Tournament]:
    with open_workers(ray, listener) as crew, write_league(folder) as store:
        yield Tournament(store, crew, listener)
