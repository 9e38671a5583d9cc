"""Who plays in a run, under which names, and until when."""

import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from goleague.league.identity import assign_names
from goleague.league.observer import Observer
from goleague.league.roster import Entrant
from goleague.league.settings import Settings
from goleague.league.store.writer import Writer
from goleague.league.training_time import BY_MODIFICATION
from goleague.ratings.units import Pair
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.kinds import NetworkPlayer, Player


@dataclass(frozen=True)
class Lineup:
    rules: Rules
    line: list[Entrant]
    """Baselines, then each run's checkpoints in training order."""
    ids: list[int]
    """In the store, for each of the line."""
    seed: int
    games: int | None
    precision: float | None = None
    """Play stops at the league's total of `games` or at this, whichever comes first."""
    schedule: str = "adaptive"
    challengers: Sequence[str] = ()
    book: Sequence[tuple[int, ...]] = ()
    referee: Player | None = None
    set_apart: int = 0
    """The games of superseded players. They are in `games`, and in no total that the user sees."""

    @cached_property
    def focus(self) -> list[bool]:
        """Whom a precision is about: the checkpoints, or everyone if there are not two of them."""
        in_run = [entrant.run is not None for entrant in self.line]
        return in_run if sum(in_run) > 1 else [True] * len(in_run)

    @cached_property
    def _places(self) -> dict[int, int]:
        return {player: place for place, player in enumerate(self.ids)}

    def has(self, ids: Pair) -> bool:
        return ids[0] in self._places and ids[1] in self._places

    def places(self, ids: Pair) -> Pair:
        return self._places[ids[0]], self._places[ids[1]]

    def ids_of(self, places: Pair) -> Pair:
        return self.ids[places[0]], self.ids[places[1]]

    def without(self, ids: Collection[int]) -> Self:
        kept = [place for place, player in enumerate(self.ids) if player not in ids]
        return replace(self, line=[self.line[i] for i in kept], ids=[self.ids[i] for i in kept])


def line_up(
    entrants: Sequence[Entrant],
    settings: Settings,
    rules: Rules,
    book: Sequence[tuple[int, ...]],
    store: Writer,
    referee: Player | None = None,
) -> Lineup:
    """Enter distinct players in the league. The settings leave nothing to choose."""
    assert settings.seed is not None
    wanted = {entrant.identity: entrant.name for entrant in entrants}
    names = assign_names(wanted, store.names())
    asked = set(settings.challenger or ())
    challengers = [names[entrant.identity] for entrant in entrants if entrant.name in asked]
    entrants = [replace(entrant, name=names[entrant.identity]) for entrant in entrants]
    ids = store.enter([entrant.as_row(store.folder) for entrant in entrants])
    order = sorted(range(len(ids)), key=lambda index: entrants[index].run is not None)
    return Lineup(
        rules,
        line=[entrants[index] for index in order],
        ids=[ids[index] for index in order],
        seed=settings.seed,
        games=settings.games,
        precision=settings.precision,
        schedule=settings.schedule or ("gauntlet" if challengers else "adaptive"),
        challengers=challengers,
        book=random.Random(settings.seed).sample(book, len(book)),
        referee=referee,
    )


def announce(lineup: Lineup, observer: Observer) -> None:
    """The board, the pool and the search."""
    observer.choice("Board", str(lineup.rules))
    if pool := [entrant.checkpoint for entrant in lineup.line if entrant.checkpoint]:
        sources = Counter(checkpoint.time.source for checkpoint in pool)
        times = ", ".join(f"{source} ({count})" for source, count in sources.items())
        observer.choice("Checkpoints", f"{len(pool)}, with training time from {times}")
    if others := [entrant.name for entrant in lineup.line if entrant.run is None]:
        observer.choice(
            "Baselines" if len(others) < len(lineup.line) else "Players", ", ".join(others)
        )
    networks = [e.player for e in lineup.line if isinstance(e.player, NetworkPlayer)]
    if networks:
        budgets = list(dict.fromkeys(network.search.budget for network in networks))
        budget = " or ".join(budgets) if len(budgets) < 3 else f"{budgets[0]} to {budgets[-1]}"
        arithmetic = dict.fromkeys(network.method.partition("/")[0] for network in networks)
        observer.choice("Search", f"{budget} a move, in {' or '.join(arithmetic)}")
    undated = sum(checkpoint.time.source == BY_MODIFICATION for checkpoint in pool)
    if undated > max(1, len(pool) // 2):
        observer.note(
            "Modification times may not be the order of training, so no regression or forgetting "
            "is reported from them. Give the steps with --steps-regex, or in a checkpoints.csv."
        )
    warn_of_other_rules(lineup.line, lineup.rules, observer)


def warn_of_other_rules(entrants: Sequence[Entrant], rules: Rules, observer: Observer) -> None:
    """Once for each set of rules that some of these networks were trained under."""
    examples: dict[str, str] = {}
    for entrant in entrants:
        if difference := _other_rules(entrant, rules):
            examples.setdefault(difference, entrant.name)
    for difference, name in examples.items():
        observer.warn(f"Networks such as {name} {difference}")


def _other_rules(entrant: Entrant, rules: Rules) -> str | None:
    if entrant.rehearsal and (komi := entrant.rehearsal.komi) not in (None, rules.komi):
        return (
            f"judge every position as if komi were {komi:g}, and here it is {rules.komi:g}. "
            f"Consider --komi {komi:g}."
        )
    trained = trained_rules(entrant.weights.path) if entrant.weights else None
    if not trained or replace(trained, size=rules.size) == rules:
        return None
    flags = [f"--komi {trained.komi:g}"] * (trained.komi != rules.komi)
    flags += [f"--ko {trained.ko}"] * (trained.ko != rules.ko)
    flags += [f"--{'no-' * rules.suicide}suicide"] * (trained.suicide != rules.suicide)
    return (
        f"were trained on {trained}, and may misjudge positions under this league's rules. "
        f"Consider {' '.join(flags)}, in a new league."
    )
