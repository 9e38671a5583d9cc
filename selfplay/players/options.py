"""Read the values that the PLAYER notation gives as text: numbers, clocks and network files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeAlias, TypeVar

from goleague.selfplay.core.clock import TimeControl
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.networks.formats import network_in
from goleague.selfplay.players.specs import Weights

PlayerOptions: TypeAlias = Mapping[str, str]
"""What follows the `@` of a PLAYER, by key."""
Threads: TypeAlias = Annotated[int, Range(1, 1024)]
"""How many threads an engine searches with."""

_Number = TypeVar("_Number", int, float)


def parse_number(key: str, text: str | int, kind: type[_Number]) -> _Number:
    try:
        return kind(text)
    except ValueError as error:
        expected = "a whole number" if kind is int else "a number"
        raise LeagueError(f"{key} must be {expected}, not {text!r}.") from error


def clock_given(options: PlayerOptions) -> TimeControl | None:
    """Return the clock of `tc` and `byoyomi`, if there is either."""
    byoyomi = parse_number("byoyomi", options["byoyomi"], float) if "byoyomi" in options else None
    return TimeControl.of(options.get("tc"), byoyomi)


def hash_file(path: Path) -> Weights:
    """Return the network at this path with its hash. The path may be a network's folder."""
    try:
        return Weights(network := network_in(path), digest(network))
    except OSError as error:
        raise LeagueError(f"{path} cannot be read ({error.strerror}).") from error
