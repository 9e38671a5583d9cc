"""The players of `league scale`: each PLAYER at each budget of visits, seconds or threads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from goleague.league.players.notation import head_of, with_budget, with_values
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.validation import check
from goleague.selfplay.players.options import Threads
from goleague.selfplay.search.params import MAX_VISITS, SearchParams

_VISITS = (2, 8, 32, 128)
_MAX_POINTS = 200
_WHO_HAS_THREADS = (
    "Only katago, leelaz, UCI and USI engines and an --engine with {threads} in its command do."
)


class ScalePoint(NamedTuple):
    """One player of a curve."""

    series: str
    budget: float
    text: str
    """The PLAYER with its budgets."""
    command: str | None
    """That of the user's engine, with its budgets filled in."""


@dataclass(frozen=True)
class Budgets:
    """The values along the curves, and those of another unit, each of which has its own curve."""

    unit: str
    values: list[float]
    other_unit: str
    other_values: list[float]

    @classmethod
    def of(cls, visits: Any, seconds: Any, threads: Any) -> Self:
        """Each is a number, a list, or None. Threads are the axis only if nothing else varies."""
        if visits and seconds:
            raise LeagueError("Give either --visits or --seconds: a curve has one axis.")
        unit, kind = ("seconds", float) if seconds else ("visits", int)
        search, counts = (
            _checked(unit, seconds or visits, kind),
            _checked("threads", threads, Threads),
        )
        for budget in search:
            SearchParams(**{unit: budget if seconds else min(budget, MAX_VISITS)})  # Checks it.
        if len(counts) > 1 and len(search) < 2:
            return cls("threads", counts, unit, search)
        if len(search) == 1:
            raise LeagueError("A curve needs two budgets, as in NET --visits 8,32,128.")
        return cls(unit, search or list(_VISITS), "threads", counts)

    @property
    def most_threads(self) -> int:
        return int(max(self.values if self.unit == "threads" else self.other_values, default=1))


def scale_points(
    players: Sequence[str], budgets: Budgets, engines: Mapping[str, str], game: type[Game]
) -> list[ScalePoint]:
    """Return the points curve by curve. Beside other budgets, threads go to those who have them."""
    if not players:
        raise LeagueError("A curve needs a player and two budgets, as in NET --visits 8,32,128.")
    points, other, several = [], budgets.other_unit, len(budgets.other_values) > 1
    takers = [it for it in players if other != "threads" or _has_threads(it, engines, game)]
    if budgets.other_values and not takers:
        raise LeagueError(f"No player takes --threads. {_WHO_HAS_THREADS}")
    for player in players:
        curves = [{other: value} for value in budgets.other_values if player in takers]
        for fixed in curves or [{}]:
            series = with_values(player, fixed) if fixed and several else player
            for value in budgets.values:
                text, command = _with_budgets(player, {budgets.unit: value} | fixed, engines, game)
                points.append(ScalePoint(series, value, text, command))
    if len(points) > _MAX_POINTS:
        raise LeagueError(
            f"The curves may have at most {_MAX_POINTS} points. Give fewer players or budgets."
        )
    return points


def _checked(unit: str, given: Any, kind: Any) -> list[Any]:
    values = given if isinstance(given, Iterable) else [] if given is None else [given]
    return sorted({check(unit, value, kind) for value in values})


def _has_threads(player: str, engines: Mapping[str, str], game: type[Game]) -> bool:
    if _takes_no_options(player, engines, game):
        return "{threads}" in engines[player]
    kind = "engine" if head_of(player) in engines else head_of(player).lower()
    return "threads" in game.player_options().get(kind, ())


def _takes_no_options(player: str, engines: Mapping[str, str], game: type[Game]) -> bool:
    """Whether it is an engine of the user's that can get a budget only in its command."""
    return player in engines and "engine" not in game.player_options()


def _with_budgets(
    player: str, values: Mapping[str, float], engines: Mapping[str, str], game: type[Game]
) -> tuple[str, str | None]:
    if _takes_no_options(player, engines, game):
        options = ",".join(f"{unit}={value:g}" for unit, value in values.items())
        return f"{player}@{options}", _filled_in(player, engines[player], values)
    text = player
    for unit, value in values.items():
        if unit != "threads":
            text = with_budget(text, unit, value, game, engines)
        elif not _has_threads(player, engines, game):
            raise LeagueError(
                f"{player} has no threads to vary. {_WHO_HAS_THREADS} It can join as a --baseline."
            )
        elif re.search(r"[@,]\s*threads\s*=", player):
            raise LeagueError(f"The player {player!r} has threads. Give them by --threads alone.")
        else:
            text = with_values(text, {unit: value})
    return text, None


def _filled_in(name: str, command: str, values: Mapping[str, float]) -> str:
    for unit, value in values.items():
        if (placeholder := f"{{{unit}}}") not in command:
            raise LeagueError(
                f"The command of {name} must say where its budget goes: {placeholder}."
            )
        command = command.replace(placeholder, f"{value:g}")
    if left := re.search(r"\{(visits|seconds|threads)\}", command):
        raise LeagueError(f"The command of {name} has {left[0]}. Give its value with --{left[1]}.")
    return command
