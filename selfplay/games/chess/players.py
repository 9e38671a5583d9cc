"""The players that only chess has."""

from collections.abc import Mapping, Sequence
from typing import Any

OPTIONS: Mapping[str, Sequence[str]] = {}


def default_baselines() -> list[str]:
    return ["random"]


def make_player(
    kind: str, options: Mapping[str, str], timeout: float
) -> tuple[Any, dict[str, object]]:
    raise NotImplementedError
