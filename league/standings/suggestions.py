"""A player who might stand between two that are too far apart to measure."""

import math
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

_STEP = 8  # Times the visits: three doublings, which is a few hundred Elo.
_FIRST_ROLLOUT, _MOST_VISITS = 20, 20_000


def suggest(stronger: str, weaker: str, descriptions: Mapping[str, Mapping[str, Any]]) -> str:
    """Words to follow "Add"."""
    present = {(_family(facts), _visits(facts)) for facts in descriptions.values()}
    for family, visits in _ideas(descriptions.get(stronger, {}), descriptions.get(weaker, {})):
        if family and 1 <= visits <= _MOST_VISITS and (family, visits) not in present:
            return f"--baseline {shlex.quote(f'{family}@visits={visits}')} to your baselines"
    return "a player of a strength in between"


def _ideas(
    stronger: Mapping[str, Any], weaker: Mapping[str, Any]
) -> Iterator[tuple[str | None, int]]:
    if _family(stronger) == _family(weaker):
        yield _family(weaker), round(math.sqrt(_visits(stronger) * _visits(weaker)))
    if weaker.get("kind") == "random":
        yield "rollout", _FIRST_ROLLOUT
    if weaker.get("kind") == "rollout":
        yield "rollout", _visits(weaker) * _STEP
    yield _family(stronger), math.ceil(_visits(stronger) / _STEP)
    yield _family(weaker), _visits(weaker) * _STEP


def _family(facts: Mapping[str, Any]) -> str | None:
    """What to write before `@visits`, for a player that has visits."""
    if "mix" in facts:
        return None
    return {"network": facts.get("path"), "rollout": "rollout"}.get(facts.get("kind", ""))


def _visits(facts: Mapping[str, Any]) -> int:
    return int(facts.get("search", {}).get("visits", 0))
