"""A league's record and the workers who play for it, as `run`, `match` and `scale` all need."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from goleague.league.budget import Budget, most_visits, with_visits
from goleague.league.casting import choose_rules, rehearse
from goleague.league.checking import Inspector
from goleague.league.crew import Crew, Terms
from goleague.league.crews import open_crew
from goleague.league.fixtures import Fixtures, Planner, plan_league
from goleague.league.ledger import Ledger
from goleague.league.lineup import Lineup
from goleague.league.observer import Observer, Scoreboard
from goleague.league.plans.plan import Room
from goleague.league.play import Play
from goleague.league.recognition import complete_identities, recognised
from goleague.league.roster import Entrant, from_notation
from goleague.league.settings import ENGINE_GAMES, MATCH_VISITS, Settings
from goleague.league.store.writer import Writer, write_league
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.players.kinds import Player

_RECALLED_GAMES = 12


@dataclass
class Venue:
    store: Writer
    crew: Crew
    observer: Observer
    left_out: dict[str, str] = field(default_factory=dict)
    inspector: Inspector = field(default_factory=Inspector)
    _held_back: set[str] = field(default_factory=set)

    def hire(self, settings: Settings) -> None:
        useful = math.ceil(settings.games / 2) if settings.games else math.inf
        self.crew.hire(Terms(settings.device, settings.loader, settings.workers, useful))
        self.observer.choice("Workers", str(self.crew))

    def leave_out(self, name: str, cause: str) -> None:
        self.left_out[name] = cause
        self.observer.warn(f"{name} is left out: {cause}")

    def hold_back(self, faults: Mapping[str, str]) -> None:
        """The watched files that cannot play as they are now, in place of those before."""
        for name in self._held_back - faults.keys():
            del self.left_out[name]
        for name, cause in faults.items():
            if self.left_out.get(name) != cause:
                self.observer.warn(f"{name} waits until it is written again: {cause}")
        self.left_out |= faults
        self._held_back = set(faults)

    def rehearse(
        self, entrants: Sequence[Entrant], rules: Rules, settings: Settings
    ) -> list[Entrant]:
        """Those who can play, ready."""
        exact = settings.float32
        ready = rehearse(entrants, rules, exact, self.crew, self.observer, self.leave_out)
        return self.accept(ready, rules, settings)

    def cast(self, players: Sequence[str], settings: Settings) -> tuple[Rules, list[Entrant]]:
        """The rules for these players, and them ready. All must be able to play."""
        rules = choose_rules(settings, [], players, self.crew)
        return rules, self.accept(self._all_ready(players, rules, settings), rules, settings)

    def referee(self, rules: Rules, settings: Settings) -> Player | None:
        if settings.referee is None:
            return None
        (referee,) = self._all_ready([settings.referee], rules, settings)
        self.observer.choice("Referee", referee.name)
        return with_visits(referee, settings.visits or MATCH_VISITS).player

    def accept(self, ready: Sequence[Entrant], rules: Rules, settings: Settings) -> list[Entrant]:
        """Refuse networks that are wrongly loaded, and know the rest again. No game is in play."""
        if settings.check:
            for note in self.inspector.require_sound(ready, rules, self.crew):
                self.observer.note(note)

        def played_so(entrant: Entrant, player: int) -> bool:
            games = self.store.latest_games(player, _RECALLED_GAMES)
            ((_, answer),) = self.crew.map("could_have_played", [(entrant.player, rules, games)])
            return answer is True

        complete_identities(ready := recognised(ready, self.store), self.store, played_so)
        return ready

    def _all_ready(self, players: Sequence[str], rules: Rules, settings: Settings) -> list[Entrant]:
        def refuse(name: str, cause: str) -> None:
            raise LeagueError(f"{name} cannot play: {cause}")

        entrants = from_notation(players, settings, rules)
        return rehearse(entrants, rules, settings.float32, self.crew, self.observer, refuse)

    def budget(self, entrants: Sequence[Entrant], rules: Rules) -> Budget:
        return Budget(entrants, rules.size, max(1, len(self.crew)))

    def stage(
        self,
        lineup: Lineup,
        settings: Settings,
        scoreboard: Scoreboard,
        planner: Planner = plan_league,
    ) -> Play:
        """Open the workers' arenas."""
        self.store.keeps_notes = settings.notes
        rules, visits = lineup.rules, max(map(most_visits, lineup.line))
        self.crew.open_arenas(
            rules,
            lambda hardware: hardware.capacity(rules.size, visits),
            settings.float32,
            gpu_bytes=settings.gpu_memory * 2**30,
        )
        smallest = min(self.crew.capacities.values(), key=lambda capacity: capacity.tables)
        room = Room(0, smallest, settings.engine_games or ENGINE_GAMES)
        fixtures = Fixtures(lineup, Ledger(self.store.rounds()), room, planner)
        for worker, capacity in self.crew.capacities.items():
            fixtures.join(worker, capacity)
        return Play(fixtures, self.crew, self.store, self.observer, scoreboard)


@contextmanager
def open_venue(folder: Path, ray: str | None, observer: Observer) -> Iterator[Venue]:
    with open_crew(ray, observer) as crew, write_league(folder) as store:
        yield Venue(store, crew, observer)
