"""The players of `league scale`: each PLAYER at each budget of visits, seconds or threads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from goleague.league.players.notation import with_budget, with_values
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.validation import check
from goleague.selfplay.players.options import Threads
from goleague.selfplay.search.params import SearchParams

_VISITS = (2, 8, 32, 128)
_MAX_POINTS = 200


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
            SearchParams(**{unit: budget})  # This checks the range.
        if len(counts) > 1 and len(search) < 2:
            return cls("threads", counts, unit, search)
        if len(search) == 1:
            raise LeagueError("A curve needs two budgets, as in NET --visits 8,32,128.")
        return cls(unit, search or list(_VISITS), "threads", counts)

    def of_unit(self, unit: str) -> list[float]:
        return {self.unit: self.values, self.other_unit: self.other_values}.get(unit, [])


def scale_points(
    players: Sequence[str], budgets: Budgets, engines: Mapping[str, str], game: type[Game]
) -> list[ScalePoint]:
    """Return the points curve by curve. The other unit applies to the players who have it."""
    if not players:
        raise LeagueError("A curve needs a player and two budgets, as in NET --visits 8,32,128.")
    points, other = [], budgets.other_unit
    takers = [it for it in players if budgets.other_values and _takes(it, other, engines, game)]
    if budgets.other_values and not takers:
        raise LeagueError(f"No player takes --{other}. {_who_takes(other)}")
    for player in players:
        for fixed in [{other: it} for it in budgets.other_values] if player in takers else [{}]:
            series = (
                with_values(player, fixed) if fixed and len(budgets.other_values) > 1 else player
            )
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


def _takes(player: str, unit: str, engines: Mapping[str, str], game: type[Game]) -> bool:
    """For a built-in player this knows only the game's own, as no other has threads."""
    if player in engines:
        return f"{{{unit}}}" in engines[player]
    return unit in game.player_options().get(player.partition("@")[0].strip().lower(), ())


def _who_takes(unit: str) -> str:
    return f"That is for katago, leelaz, or an --engine with {{{unit}}} in its command."


def _with_budgets(
    player: str, values: Mapping[str, float], engines: Mapping[str, str], game: type[Game]
) -> tuple[str, str | None]:
    if player in engines:
        options = ",".join(f"{unit}={value:g}" for unit, value in values.items())
        return f"{player}@{options}", _filled_in(player, engines[player], values)
    text = player
    for unit, value in values.items():
        if unit != "threads":
            text = with_budget(text, unit, value, game)
        elif not _takes(player, unit, engines, game):
            raise LeagueError(
                f"{player} has no threads to vary. {_who_takes(unit)} It can join as a --baseline."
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
