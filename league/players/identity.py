"""When two players are the same, and what to call them when they are not.

Identities are stored and compared as text, so the way they are written must never change.
"""

import json
import math
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from hashlib import sha256
from typing import Any

from goleague.league.players.option_text import number_text
from goleague.league.store.clocks import CLOCK_KEYS, clock_in
from goleague.selfplay.players.specs import (
    AlphaBetaPlayer,
    EngineBudget,
    EnginePlayer,
    NetworkPlayer,
    Player,
    RolloutPlayer,
    Signature,
)
from goleague.selfplay.search import params as search_settings

_TOLERANCE, _MIN_TOLERANCE = 0.03, 0.001  # Relative, and absolute for each number.


def identify(
    player: Player,
    version: str,
    is_copy: bool = False,
    self_play: str = "",
    signature: Signature = (),
) -> str:
    """Return everything that decides how a player plays, as JSON, without paths or arithmetic.

    `self_play` names the training run that it plays for, so that it differs from the rated player
    with the same weights. A loader is known by the `signature` of its outputs. Without one it is
    known by its name, as in leagues of formats 1 and 2.
    """
    facts: dict[str, Any] = {"kind": "random"}
    match player:
        case RolloutPlayer():
            facts = {"kind": "rollout"}
        case AlphaBetaPlayer(evaluation=evaluation):
            limits = {"depth": player.depth, "seconds": player.seconds}
            facts = {"kind": "alphabeta", "evaluation": evaluation.sha256}
            facts["search"] = {name: float(limit) for name, limit in limits.items() if limit}
            facts["search_version"] = search_settings.VERSION
        case NetworkPlayer() if signature:
            facts = {"kind": "network", "outputs": signature}
        case NetworkPlayer():
            facts = {"kind": "network", "loader": loader_name(player), "encoding": version}
        case EnginePlayer(label=label, files=files, budget=budget):
            options = sorted(f"option.{name.lower()}={value}" for name, value in player.options)
            facts = {"kind": "engine", "command": shlex.split(label) + options, "version": version}
            facts |= {"files": [file.sha256 for file in files]} if files else {}
            facts |= {"search": _limits_of(budget)} if budget else {}
    if isinstance(player, RolloutPlayer | NetworkPlayer):
        # Zeros are left out, so a new option that is off at 0 leaves old players as they are.
        search = {name: float(value) for name, value in asdict(player.search).items() if value}
        facts |= {"search": search, "search_version": search_settings.VERSION}
        if mix := player.mix:
            facts["mix"] = {"patterns": mix.patterns.sha256, "priors": mix.priors}
            facts["mix"]["lambda"] = float(mix.rollouts)
    if isinstance(player, NetworkPlayer | EnginePlayer) and player.weights:
        facts["weights"] = player.weights.sha256
    if is_copy:
        facts["copy"] = True
    if self_play:
        facts["self_play"] = self_play
    return as_identity(facts)


def _limits_of(budget: EngineBudget) -> dict[str, float]:
    """They have the names of a search's limits, so that curves and warnings treat both alike."""
    limits = {"visits": budget.nodes, "depth": budget.depth, "seconds": budget.seconds}
    if clock := budget.clock:
        limits |= zip(CLOCK_KEYS, astuple(clock), strict=True)
    return {name: float(limit) for name, limit in limits.items() if limit}


def as_identity(facts: Mapping[str, Any], without: Sequence[str] = ()) -> str:
    return json.dumps({k: v for k, v in facts.items() if k not in without}, sort_keys=True)


def are_alike(ours: Sequence[Sequence[float]], theirs: Sequence[Sequence[float]]) -> bool:
    """Whether two signatures differ by no more than two machines' arithmetic might."""
    return len(ours) == len(theirs) and all(
        math.dist(a, b) <= max(_TOLERANCE * math.hypot(*a), _MIN_TOLERANCE * math.sqrt(len(a)))
        for a, b in zip(ours, theirs, strict=True)
    )


def short_id(identity: str) -> str:
    """Return a player's id in exported tables. A player that is read from one keeps its id."""
    return str(json.loads(identity).get("id") or f"0x{sha256(identity.encode()).hexdigest()[:16]}")


def shareable(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Put a hash in place of an engine's command, which may hold paths or passwords."""
    if isinstance(command := facts.get("command"), list):
        return {**facts, "command": sha256(json.dumps(command).encode()).hexdigest()[:16]}
    return dict(facts)


def identify_imported(name: str) -> str:
    """Return the identity of an imported game's player, of whom only the name is known."""
    return as_identity({"kind": "imported", "name": name})


def is_imported(facts: Mapping[str, Any]) -> bool:
    return facts.get("kind") == "imported"


def loader_name(player: Player) -> str | None:
    """Return one spelling of how the checkpoint is opened, such as `nets.mine:load --heads=policy`.

    There, `nets.mine` may have been given as `./nets/mine.py`.
    """
    if not (isinstance(player, NetworkPlayer) and player.loader):
        return None
    return " ".join(player.loader.with_sources(_as_module).flags).removeprefix("--loader=")


def _as_module(source: str) -> str:
    is_file = source.endswith(".py")
    return os.path.relpath(source).removesuffix(".py").replace("/", ".") if is_file else source


def assign_names(wanted: Mapping[str, str], known: Mapping[str, str]) -> dict[str, str]:
    """Give each player the name it wants if that is free, else its old one, else one with a suffix.

    `wanted` has this run's names and `known` the league's. Like the result, they are by identity.
    """
    holders = {
        name: identity for identity, name in known.items() if wanted.get(identity, name) == name
    }
    for identity in sorted(wanted, key=lambda identity: identity not in known):
        for name in (wanted[identity], known.get(identity)):
            if name is not None and holders.setdefault(name, identity) == identity:
                break
        else:
            holders[_variant(wanted[identity], identity, holders)] = identity
    return {identity: name for name, identity in holders.items() if identity in wanted}


def _variant(name: str, identity: str, holders: Mapping[str, str]) -> str:
    """Return `name@visits=64` if only the search differs from the holder's, else a tagged name."""
    ours, theirs = (json.loads(text) | {"id": None} for text in (identity, holders[name]))
    search, their_search = ours.pop("search", {}), theirs.pop("search", {})
    changes = _changes(search, their_search, is_engine=ours.get("kind") == "engine")
    variant = f"{name}{',' if '@' in name else '@'}{','.join(changes)}"
    if ours == theirs and changes and variant not in holders:
        return variant
    return tagged(name, identity)


def _changes(search: Mapping[str, float], other: Mapping[str, float], is_engine: bool) -> list[str]:
    """Return the options of the PLAYER notation that turn the `other` search into this one."""
    budgets = {"visits", "seconds", "depth"} if is_engine else {"visits", "seconds"}
    keys = (search.keys() | (other.keys() - budgets)) - set(CLOCK_KEYS)
    names = {"visits": "nodes"} if is_engine else {}
    changes = [
        f"{names.get(key, key)}={number_text(search.get(key, 0))}"
        for key in sorted(keys)
        if search.get(key) != other.get(key)
    ]
    if (clock := clock_in(search)) and clock != clock_in(other):
        changes.append(f"tc={clock}")
    return changes


def tagged(name: str, identity: str) -> str:
    """Return a name such as `name~1a2b3c`, which no other player has."""
    tag = f"~{sha256(identity.encode()).hexdigest()[:6]}"
    return name.removesuffix(tag) + tag
