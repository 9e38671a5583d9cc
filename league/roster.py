"""From settings to a line of rehearsed, named players."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

from goleague.league.notation import Context, parse_command, parse_player
from goleague.league.pool import Checkpoint
from goleague.league.settings import Settings
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.players.kinds import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    Rehearsal,
    RolloutPlayer,
    Weights,
)
from goleague.selfplay.players.presets import find_program
from goleague.selfplay.search import settings as search_settings


@dataclass(frozen=True)
class Entrant:
    name: str
    player: Player
    checkpoint: Checkpoint | None = None
    """None for a baseline."""
    rehearsal: Rehearsal | None = None

    @property
    def weights(self) -> Weights | None:
        return (
            self.player.weights if isinstance(self.player, NetworkPlayer | EnginePlayer) else None
        )

    @cached_property
    def identity(self) -> str:
        """Everything that decides its play, as JSON. Paths and arithmetic are no part of it."""
        assert self.rehearsal
        facts: dict[str, Any] = {"kind": "random"}
        match self.player:
            case RolloutPlayer():
                facts = {"kind": "rollout"}
            case NetworkPlayer(loader=loader):
                facts = {"kind": "network", "loader": loader, "encoding": self.rehearsal.version}
            case EnginePlayer(label=label):
                facts = {"kind": "engine", "command": label, "version": self.rehearsal.version}
        if isinstance(self.player, RolloutPlayer | NetworkPlayer):
            search = {
                k: v if v is None else float(v) for k, v in asdict(self.player.search).items()
            }
            facts |= {"search": search, "search_version": search_settings.VERSION}
        if self.weights:
            facts["weights"] = self.weights.sha256
        return json.dumps(facts, sort_keys=True)

    def as_row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"name": self.name, "identity": self.identity, "role": "baseline"}
        if self.weights:
            row["path"] = str(self.weights.path.absolute()).encode(errors="replace").decode()
        if self.checkpoint:
            time = self.checkpoint.time
            row |= {"role": "checkpoint", "run": self.checkpoint.run, "time_source": time.source}
            row |= {"steps": time.steps, "training_games": time.games, "hours": time.hours}
            row["modified"] = time.modified
        return row


def baseline_texts(settings: Settings) -> list[str]:
    if settings.baseline or settings.engine:
        return [text for text in settings.baseline or () if text.lower() != "none"]
    return ["random", "rollout@visits=200", *(["gnugo@level=1"] if find_program("gnugo") else [])]


def candidates(
    settings: Settings, checkpoints: Sequence[Checkpoint], context: Context
) -> list[Entrant]:
    """The pool in training order, then the baselines, then the engines."""
    entrants = []
    template = settings.engine_template
    command = parse_command(template) if template else None
    for checkpoint in checkpoints:
        player: Player = NetworkPlayer(checkpoint.weights, context.search, context.loader)
        if template and command:
            player = EnginePlayer(command, template, context.timeout, checkpoint.weights)
        entrants.append(Entrant(checkpoint.name, player, checkpoint))
    engines = settings.engine or {}
    texts = [text for text in baseline_texts(settings) if text not in engines]
    entrants += [Entrant(*parse_player(text, context)) for text in texts]
    for name, text in engines.items():
        if not name.isprintable() or not name.strip():
            raise LeagueError(f"--engine needs a name, as in mine={text!r}.")
        entrants.append(Entrant(name, EnginePlayer(parse_command(text), text, context.timeout)))
    return entrants


def without_twins(entrants: Sequence[Entrant]) -> tuple[list[Entrant], dict[str, str]]:
    """One entrant for each identity, and the name that each of the others is a copy of."""
    kept: dict[str, Entrant] = {}
    twins = {}
    for entrant in entrants:
        first = kept.setdefault(entrant.identity, entrant)
        if first.name != entrant.name:
            twins[entrant.name] = first.name
    return list(kept.values()), twins


def with_unique_names(entrants: Sequence[Entrant], known: Mapping[str, str]) -> list[Entrant]:
    """Give each entrant its own name if no other player has it, and a telling suffix if one does.

    `known` is the league's names by identity. A known player takes its file's present name.
    """
    holders = {name: identity for identity, name in known.items()}
    names = {}
    for entrant in sorted(entrants, key=lambda e: e.identity not in known):
        identity, name = entrant.identity, entrant.name
        if holders.get(name, identity) != identity:
            name = known.get(identity) or _variant(name, identity, holders)
        holders.pop(known.get(identity, ""), None)
        holders[name], names[identity] = identity, name
    return [replace(entrant, name=names[entrant.identity]) for entrant in entrants]


def _variant(name: str, identity: str, holders: Mapping[str, str]) -> str:
    """`name@visits=64` if only the search differs from the holder's, else `name~1a2b3c`."""
    ours, theirs = json.loads(identity), json.loads(holders[name])
    search, their_search = ours.pop("search", {}), theirs.pop("search", {})
    changes = [
        f"{k}={v:g}" for k, v in search.items() if v is not None and v != their_search.get(k)
    ]
    variant = f"{name}{',' if '@' in name else '@'}{','.join(changes)}"
    if ours == theirs and changes and variant not in holders:
        return variant
    return f"{name}~{sha256(identity.encode()).hexdigest()[:6]}"
