"""Who plays in a run, under which names, and until when."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from goleague.league.players.identity import assign_names
from goleague.league.players.participant import Participant
from goleague.league.players.training_time import BY_MODIFICATION
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import Writer
from goleague.ratings.units import Pair
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.specs import NetworkPlayer


@dataclass(frozen=True)
class ParticipantList:
    members: list[Participant]
    """Baselines, then each run's checkpoints in training order."""
    ids: list[int]
    """The id of each in the store."""

    @cached_property
    def focus(self) -> list[bool]:
        """Whom a precision is about: the checkpoints, or everyone if there are not two of them."""
        in_run = [participant.run is not None for participant in self.members]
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
        return replace(
            self, members=[self.members[i] for i in kept], ids=[self.ids[i] for i in kept]
        )


def enter(participants: Sequence[Participant], store: Writer) -> ParticipantList:
    """Enter distinct players in the league, each under a name that no other has."""
    wanted = {participant.identity: participant.name for participant in participants}
    names = assign_names(wanted, store.names())
    named = [replace(participant, name=names[participant.identity]) for participant in participants]
    ids = store.enter([participant.as_row(store.folder) for participant in named])
    order = sorted(range(len(ids)), key=lambda index: named[index].run is not None)
    return ParticipantList([named[index] for index in order], [ids[index] for index in order])


def announce(lineup: ParticipantList, rules: Go, listener: ProgressListener) -> None:
    """The board, the pool and the search."""
    listener.choice("Board", str(rules))
    if pool := [participant.checkpoint for participant in lineup.members if participant.checkpoint]:
        sources = Counter(checkpoint.time.source for checkpoint in pool)
        times = ", ".join(f"{source} ({count})" for source, count in sources.items())
        listener.choice("Checkpoints", f"{len(pool)}, with training time from {times}")
    if others := [participant.name for participant in lineup.members if participant.run is None]:
        listener.choice(
            "Baselines" if len(others) < len(lineup.members) else "Players", ", ".join(others)
        )
    networks = [e.player for e in lineup.members if isinstance(e.player, NetworkPlayer)]
    if networks:
        budgets = list(dict.fromkeys(network.search.budget for network in networks))
        budget = " or ".join(budgets) if len(budgets) < 3 else f"{budgets[0]} to {budgets[-1]}"
        arithmetic = dict.fromkeys(network.method.partition("/")[0] for network in networks)
        listener.choice("Search", f"{budget} a move, in {' or '.join(arithmetic)}")
    undated = sum(checkpoint.time.source == BY_MODIFICATION for checkpoint in pool)
    if undated > max(1, len(pool) // 2):
        listener.note(
            "Modification times may not be the order of training, so no regression or forgetting "
            "is reported from them. Give the steps with --steps-regex, or in a checkpoints.csv."
        )
    warn_of_other_rules(lineup.members, rules, listener)


def warn_of_other_rules(
    participants: Sequence[Participant], rules: Go, listener: ProgressListener
) -> None:
    """Once for each set of rules that some of these networks were trained under."""
    examples: dict[str, str] = {}
    for participant in participants:
        if difference := _other_rules(participant, rules):
            examples.setdefault(difference, participant.name)
    for difference, name in examples.items():
        listener.warn(f"Networks such as {name} {difference}")


def _other_rules(participant: Participant, rules: Go) -> str | None:
    if participant.check and (komi := participant.check.komi) not in (None, rules.komi):
        return (
            f"judge every position as if komi were {komi:g}, and here it is {rules.komi:g}. "
            f"Consider --komi {komi:g}."
        )
    trained = trained_rules(participant.weights.path) if participant.weights else None
    if not trained or replace(trained, size=rules.size) == rules:
        return None
    flags = [f"--komi {trained.komi:g}"] * (trained.komi != rules.komi)
    flags += [f"--ko {trained.ko}"] * (trained.ko != rules.ko)
    flags += [f"--{'no-' * rules.suicide}suicide"] * (trained.suicide != rules.suicide)
    return (
        f"were trained on {trained}, and may misjudge positions under this league's rules. "
        f"Consider {' '.join(flags)}, in a new league."
    )
