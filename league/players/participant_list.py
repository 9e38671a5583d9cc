"""The participants of a tournament, with their ids in the league's store."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

from goleague.league.players.naming import names_in_league
from goleague.league.players.participant import Participant
from goleague.league.store.writer import Writer
from goleague.ratings.units import Pair
from goleague.selfplay.core.errors import LeagueError


@dataclass(frozen=True)
class ParticipantList:
    """Who plays. A participant has a *place* in this list, and an *id* in the store."""

    members: list[Participant]
    """The baselines, and then each run's checkpoints in training order."""
    ids: list[int]
    """The id at each place."""

    @cached_property
    def is_target(self) -> list[bool]:
        """Whether the stop rule's precision applies to each member.

        It applies to the checkpoints, or to everyone if there are fewer than two checkpoints.
        """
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
        return type(self)([self.members[i] for i in kept], [self.ids[i] for i in kept])


def enter(participants: Sequence[Participant], store: Writer) -> ParticipantList:
    """Enter distinct players in the league, each under a name that no other has."""
    wanted = {participant.identity: participant.name for participant in participants}
    names = names_in_league(wanted, store)
    if hidden := [name for identity, name in store.hidden().items() if identity in wanted]:
        raise LeagueError(
            f"{hidden[0]} is hidden in {store.folder}, and plays no games there.",
            "Unhide it with `league players --unhide`, or give another --out.",
        )
    named = [replace(participant, name=names[participant.identity]) for participant in participants]
    ids = store.save_players([participant.as_row(store.folder) for participant in named])
    order = sorted(range(len(ids)), key=lambda index: named[index].run is not None)
    return ParticipantList([named[index] for index in order], [ids[index] for index in order])


def without_duplicates(
    participants: Sequence[Participant],
) -> tuple[list[Participant], dict[str, str]]:
    """Keep the first of each identity. Also return, by name, whom each of the others duplicates."""
    kept: dict[str, Participant] = {}
    duplicates = {}
    for participant in participants:
        first = kept.setdefault(participant.identity, participant)
        if first.name != participant.name:
            duplicates[participant.name] = first.name
    return list(kept.values()), duplicates


def enter_league(
    participants: Sequence[Participant], challengers: Collection[str], store: Writer
) -> ParticipantList:
    """Enter all the players of a league, and store whom its precision is about."""
    marked = [replace(it, is_challenger=it.name in challengers) for it in participants]
    entered = enter(marked, store)
    store.save_settings({"focus": list(compress(entered.ids, entered.is_target))})
    return entered
