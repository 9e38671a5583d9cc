"""From what `train` is asked, and what the run's folder remembers, to all that decides the run."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, get_type_hints

from goleague.league.config import SEED_RANGE
from goleague.league.players.notation import with_options
from goleague.league.training.dataset import DatasetVersion
from goleague.selfplay.core.checks import (
    LIST,
    NUMBER,
    require_choice,
    require_kind,
    require_known,
    require_range,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import default_komi
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.recipes import RECIPES, Recipe

DEFAULT_SIZE = 9

_KINDS: dict[str, Any] = {
    **{
        name: NUMBER if kind is float else kind
        for holder in (Go, Architecture, Recipe)
        for name, kind in get_type_hints(holder).items()
        if name not in ("design", "objective")
    },
    **{"recipe": str, "visits": int, "search": str, "seed": int, "teacher": LIST},
}
_OF_SELF_PLAY = ("visits", "search", "gate", "gate_games", "false_resignations")
_OF_SEARCHED_PLAY = _OF_SELF_PLAY[2:]
_UNSPEAKABLE = ("search", "start", "finisher")


@dataclass(frozen=True)
class TrainingConfig:
    """What stays the same when a run is resumed."""

    name: str
    recipe: Recipe
    rules: Go
    seed: int
    token: str
    """Tells this run from others with the same name and settings."""
    teacher: tuple[str, ...] = ()
    edition: DatasetVersion | None = None
    start: str | None = None
    finisher: str | None = None
    """Both are hashes of checkpoints."""

    def flat(self) -> dict[str, Any]:
        """By the names of the settings, with the search's options in a table."""
        recipe, search = asdict(self.recipe), self.recipe.search
        keys = ("seed", "token", "teacher", "edition", "start", "finisher")
        rest = {key: getattr(self, key) for key in keys}
        parts: dict[str, Any] = recipe.pop("design") | {"visits": search and search.visits} | recipe
        return {"recipe": self.name} | asdict(self.rules) | parts | rest

    @classmethod
    def from_flat(cls, flat: Mapping[str, Any]) -> Self:
        off = dict.fromkeys(asdict(SearchParams()), 0)  # For options that are newer than the run.
        search = flat["search"] and SearchParams(**off | flat["search"])
        parts: dict[str, Any] = {
            "design": Architecture(**_fields_of(Architecture, flat)),
            "search": search,
        }
        recipe, rules = Recipe(**_fields_of(Recipe, flat) | parts), Go(**_fields_of(Go, flat))
        teacher, edition = (
            tuple(flat["teacher"]),
            flat["edition"] and DatasetVersion(*flat["edition"]),
        )
        rest = (
            flat["seed"],
            flat["token"],
            teacher,
            edition,
            flat.get("start"),
            flat.get("finisher"),
        )
        return cls(flat["recipe"], recipe, rules, *rest)


def check(given: Mapping[str, Any]) -> None:
    require_known(given, _KINDS, "league train")
    for name, value in given.items():
        require_kind(name, value, _KINDS[name])
    require_choice("recipe", given.get("recipe", "fast"), RECIPES)
    require_range("seed", given.get("seed"), SEED_RANGE.low, SEED_RANGE.high)


def new_config(given: Mapping[str, Any]) -> TrainingConfig:
    name, size = given.get("recipe", "fast"), given.get("size", DEFAULT_SIZE)
    rules, seed, token = Go(size, default_komi(size)), secrets.randbits(32), secrets.token_hex(8)
    return _changed(TrainingConfig(name, RECIPES[name], rules, seed, token), given)


def resumed_config(saved: TrainingConfig, given: Mapping[str, Any], folder: Path) -> TrainingConfig:
    """Refuses whatever would make it another run. The learning rate may change."""
    had = saved.flat()
    asked = {"recipe": given.get("recipe", saved.name)}
    if asked["recipe"] == saved.name:
        asked = _changed(saved, given).flat()
    for name, value in asked.items():
        if value != had[name] and name != "learning_rate":
            was = f"another {name}" if name in _UNSPEAKABLE else f"{name} {had[name]}, not {value}"
            raise LeagueError(
                f"{folder} holds another run, with {was}. Leave that setting out to go on with "
                "it, or give another --out."
            )
    return TrainingConfig.from_flat(asked)


def _changed(course: TrainingConfig, given: Mapping[str, Any]) -> TrainingConfig:
    search = course.recipe.search
    unused = ("teacher", *_OF_SEARCHED_PLAY * (course.recipe.objective != "both"))
    for name in unused if search else _OF_SELF_PLAY:
        if name in given:
            raise LeagueError(f"The recipe {course.name} has no use for {name}. Leave it out.")
    if search:
        search = replace(search, visits=given.get("visits", search.visits))
        search = with_options(search, given.get("search", ""))
    if "gate_games" in given and not given.get("gate", course.recipe.gate):
        raise LeagueError("gate_games has no use without a gate. Add --gate 0.55, or leave it out.")
    return TrainingConfig.from_flat(
        course.flat() | dict(given) | {"search": search and asdict(search)}
    )


def _fields_of(holder: type, flat: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: flat[field.name] for field in fields(holder) if field.name in flat}
