"""Match today's players with stored ones whose identities are written a little differently.

Another machine may round a network's outputs differently. And leagues of formats 1 and 2 stored
neither a loader's outputs nor an engine's files.
"""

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

_VARIANT_KEYS = ("search", "search_version", "mix", "copy")
_CHECKPOINTS_TO_VERIFY = 2


def with_stored_signatures(participants: Sequence[Participant], store: Writer) -> list[Participant]:
    """Give each the signature of an earlier player with its weights, if that is like its own."""
    known: dict[str, list[Signature]] = defaultdict(list)
    for facts in map(json.loads, store.names()):
        if "outputs" in facts:
            known[facts["weights"]].append(tuple(map(tuple, facts["outputs"])))

    def as_known(participant: Participant) -> Participant:
        if not (participant.weights and (check := participant.check) and check.signature):
            return participant
        (others := known[participant.weights.sha256]).append(check.signature)
        first = next(other for other in others if are_alike(other, check.signature))
        return replace(participant, check=replace(check, signature=first))

    return list(map(as_known, participants))


def upgrade_identities(
    participants: Sequence[Participant],
    store: Writer,
    could_have_played: Callable[[Participant, int], bool],
) -> None:
    """Add today's signatures and engine files to the players that were stored without them.

    `could_have_played` says whether a participant fits the stored games of the player with that id.
    If a loader's most trained checkpoints do not, it has changed, and only engines are upgraded.
    """
    present = {old: it for it in participants if (old := _identity_in_old_format(it))}
    found = [
        (row, present[old])
        for row in (store.rows_of_players() if present else ())
        if (old := _without_variant(row["identity"])) in present and row["role"] != SUPERSEDED
    ]
    verifiable = [(row, it) for row, it in found if _can_be_verified(row, it)]
    verifiable.sort(key=lambda pair: (pair[0]["steps"] or 0, pair[0]["modified"] or 0))
    if not all(
        could_have_played(it, row["id"]) for row, it in verifiable[-_CHECKPOINTS_TO_VERIFY:]
    ):
        found = [(row, it) for row, it in found if it.is_engine]
    taken, changes = store.names(), {}
    for row, participant in found:
        variant = {k: v for k, v in json.loads(row["identity"]).items() if k in _VARIANT_KEYS}
        identity = as_identity(json.loads(_without_variant(participant.identity)) | variant)
        if identity not in taken:
            changes[row["id"]] = {"identity": identity, "loader": loader_name(participant.player)}
    store.change_players(changes)


def _identity_in_old_format(participant: Participant) -> str | None:
    """Return the identity as formats 1 and 2 wrote it, or None if that is the same as today."""
    player = participant.player
    if isinstance(player, EnginePlayer):
        player = replace(player, files=())
    assert participant.check
    old = _without_variant(identify(player, participant.check.version))
    return None if old == _without_variant(participant.identity) else old


def _without_variant(identity: str) -> str:
    return as_identity(json.loads(identity), _VARIANT_KEYS)


def _can_be_verified(row: dict[str, Any], participant: Participant) -> bool:
    """Whether its stored priors are its network's own. Noise and mixed policies change them."""
    facts = json.loads(row["identity"])
    return not (participant.is_engine or "mix" in facts or "noise" in facts["search"])
