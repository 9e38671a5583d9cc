"""Know a league's players again, although another machine rounds their outputs otherwise."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from goleague.league.players.identity import are_alike, as_identity, identify, loader_name
from goleague.league.players.participant import Participant
from goleague.league.store.schema import SUPERSEDED
from goleague.league.store.writer import Writer
from goleague.selfplay.players.specs import EnginePlayer, Signature

_VARIANTS = ("search", "search_version", "mix", "copy")
_WITNESSES = 2


def recognised(participants: Sequence[Participant], store: Writer) -> list[Participant]:
    """Each with the signature of any earlier player of the same weights that is like its own."""
    known: dict[str, list[Signature]] = defaultdict(list)
    for facts in map(json.loads, store.names()):
        if "outputs" in facts:
            known[facts["weights"]].append(tuple(map(tuple, facts["outputs"])))

    def as_known(participant: Participant) -> Participant:
        if not (participant.weights and (tried := participant.check) and tried.signature):
            return participant
        (others := known[participant.weights.sha256]).append(tried.signature)
        first = next(other for other in others if are_alike(other, tried.signature))
        return replace(participant, check=replace(tried, signature=first))

    return list(map(as_known, participants))


def complete_identities(
    participants: Sequence[Participant],
    store: Writer,
    played_so: Callable[[Participant, int], bool],
) -> None:
    """Give players that were stored without a signature or their engine's files those of today.

    `played_so` says whether a participant could have played the games of the player with that id.
    If
    a loader's most trained checkpoints could not have, it has changed, and all stay as they are.
    """
    present = {
        older: participant
        for participant in participants
        if (older := _older_identity(participant))
    }
    found = [
        (row, present[older])
        for row in (store.rows_of_players() if present else ())
        if (older := as_identity(json.loads(row["identity"]), _VARIANTS)) in present
        and row["role"] != SUPERSEDED
    ]
    loaded = [(row, participant) for row, participant in found if _can_witness(row, participant)]
    loaded.sort(key=lambda it: (it[0]["steps"] or 0, it[0]["modified"] or 0))
    if not all(played_so(participant, row["id"]) for row, participant in loaded[-_WITNESSES:]):
        found = [(row, participant) for row, participant in found if participant.is_engine]
    taken, changes = store.names(), {}
    for row, participant in found:
        variant = {k: v for k, v in json.loads(row["identity"]).items() if k in _VARIANTS}
        identity = as_identity(json.loads(_bare(participant.identity)) | variant)
        if identity not in taken:
            changes[row["id"]] = {"identity": identity, "loader": loader_name(participant.player)}
    store.change_players(changes)


def _older_identity(participant: Participant) -> str | None:
    """As formats 1 and 2 have it, if that is otherwise."""
    player = participant.player
    if isinstance(player, EnginePlayer):
        player = replace(player, files=())
    assert participant.check
    older = _bare(identify(player, participant.check.version))
    return None if older == _bare(participant.identity) else older


def _bare(identity: str) -> str:
    return as_identity(json.loads(identity), _VARIANTS)


def _can_witness(row: dict[str, Any], participant: Participant) -> bool:
    """Noise and mixes change the priors that are stored."""
    facts = json.loads(row["identity"])
    return not (participant.is_engine or "mix" in facts or "noise" in facts["search"])
