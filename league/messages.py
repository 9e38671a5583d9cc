"""What passes between the coordinator and a worker, besides `Order`s."""

from dataclasses import dataclass
from typing import Any

from goleague.selfplay.games import Meter, Result


@dataclass(frozen=True)
class Call:
    method: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Answer:
    value: Any
    """What the call returned, or the `PlayerError` that it raised."""


@dataclass(frozen=True)
class Compiling:
    function: str


@dataclass(frozen=True)
class Report:
    results: list[Result]
    moves: int
    """Since the worker started, games in play included."""
    meter: Meter


@dataclass(frozen=True)
class Fatal:
    message: str
