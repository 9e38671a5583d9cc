"""The settings of a training run: what it was asked, merged with what its folder remembers."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Self, get_type_hints

from goleague.league.config import SEED_RANGE
from goleague.league.players.notation import with_options
from goleague.league.store.database import GameId
from goleague.league.store.schema import restored_path, stored_path
from goleague.league.training.dataset import DatasetVersion
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.core.validation import (
    FilePath,
    OneOf,
    Range,
    check,
    require_known,
    validated,
)
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.training.game_runner import TrainingLimits
from goleague.selfplay.training.recipes import RECIPES, Recipe

_DEFAULT_RECIPE = "fast"
_TYPES_AS_GIVEN = {
    "game": str,
    "recipe": Annotated[str, OneOf(RECIPES)],
    "visits": int,
    "search": str,
    "seed": Annotated[int, SEED_RANGE],
    "teacher": Sequence[str],
}
_GATE_AND_RESIGNATION = ("gate", "gate_games", "false_resignations")
_TOO_LONG_TO_SHOW = ("search", "start", "finisher")
_LEAGUES = ("record", "source")


@dataclass(frozen=True)
class TrainingConfig:
    """What a run may not change when it is resumed, other than its learning rate."""

    recipe_name: str
    recipe: Recipe
    game: Game
    seed: int
    token: str
    """A random text that tells this run from others with the same name and settings."""
    teacher: tuple[str, ...] = ()
    dataset: DatasetVersion | None = None
    start: str | None = None
    """The hash of the checkpoint that the run began with."""
    finisher: str | None = None
    """The hash of the checkpoint that finishes the games for a value network."""

    @classmethod
    def new(cls, given: Mapping[str, Any]) -> "TrainingConfig":
        """Return the configuration of a new run. Its recipe decides what is not given."""
        name, kind = given.get("recipe", _DEFAULT_RECIPE), _game_in(given)
        game = kind.with_rules(**{**kind.training_rules, **_rules_in(given)})
        recipe = RECIPES[name].adapted_to(game)
        return cls(name, recipe, game, secrets.randbits(32), secrets.token_hex(8))._changed(given)

    def resumed(self, given: Mapping[str, Any], folder: Path) -> "TrainingConfig":
        """Return it with any new learning rate. Refuse any other setting that differs."""
        _require_same({"game": self.game.name, "recipe": self.recipe_name}, given, folder)
        self.game.with_rules(**_rules_in(given))  # This refuses another game's rules.
        changed = self._changed(given)
        _require_same(self.to_flat(), changed.to_flat(), folder)
        return changed

    def to_flat(self) -> dict[str, Any]:
        """Return what files store: each setting by its name, and the search as a table."""
        recipe, search = asdict(self.recipe), self.recipe.search
        return {
            "recipe": self.recipe_name,
            **GameId(self.game.name, self.game.version).to_store(),
            **self.game.rules,
            **recipe.pop("design"),
            "visits": search and search.visits,
            **recipe,
            "seed": self.seed,
            "token": self.token,
            "teacher": self.teacher,
            "edition": self.dataset,
            "start": self.start,
            "finisher": self.finisher,
        }

    @classmethod
    def from_flat(cls, flat: Mapping[str, Any]) -> Self:
        off = dict.fromkeys(asdict(SearchParams()), 0)  # For options that are newer than the run.
        parts: dict[str, Any] = {
            "design": Architecture(**_fields_of(Architecture, flat)),
            "search": flat["search"] and SearchParams(**off | flat["search"]),
        }
        kind = _game_in(flat)
        if (version := flat.get("game_version", GameId().version)) != kind.version:
            raise LeagueError(
                f"The run was begun under version {version} of the rules of {kind.name}, and these "
                f"are version {kind.version}. Start a new run with another --out."
            )
        return cls(
            flat["recipe"],
            Recipe(**_fields_of(Recipe, flat) | parts),
            kind(**{name: flat[name] for name in kind.rule_names()}),
            flat["seed"],
            flat["token"],
            tuple(flat["teacher"]),
            flat["edition"] and DatasetVersion(*flat["edition"]),
            flat.get("start"),
            flat.get("finisher"),
        )

    def _changed(self, given: Mapping[str, Any]) -> "TrainingConfig":
        for name in self._unused_settings():
            if name in given:
                raise LeagueError(
                    f"The recipe {self.recipe_name} has no use for {name}. Leave it out."
                )
        if "gate_games" in given and not given.get("gate", self.recipe.gate):
            raise LeagueError(
                "gate_games has no use without a gate. Add --gate 0.55, or leave it out."
            )
        if search := self.recipe.search:
            search = replace(search, visits=given.get("visits", search.visits))
            search = with_options(search, given.get("search", ""))
        changed = self.from_flat({**self.to_flat(), **given, "search": search and asdict(search)})
        changed.recipe.require_fit_for(changed.game)
        return changed

    def _unused_settings(self) -> tuple[str, ...]:
        if not self.recipe.search:
            return ("visits", "search", *_GATE_AND_RESIGNATION)
        if self.recipe.objective != "both":
            return ("teacher", *_GATE_AND_RESIGNATION)
        return ("teacher",)


@validated
class RunOptions:
    """What a run remembers, but may change when it is resumed."""

    limits: TrainingLimits = field(default_factory=lambda: TrainingLimits(hours=1))
    record: Path | None = None
    """The league that stores its games. None means one inside the run's folder."""
    record_every: Annotated[int, Range(1, 1_000_000_000)] = 1
    source: Path | None = None
    """The league whose games a supervised run learns from."""

    def changed(self, limits: TrainingLimits, **given: Any) -> Self:
        """Apply the options that are not None. A new limit replaces all the old limits."""
        given = {name: value for name, value in given.items() if value is not None}
        given |= {name: as_path(name, given[name]) for name in given.keys() & _LEAGUES}
        return replace(self, limits=self.limits if limits == TrainingLimits() else limits, **given)

    def to_flat(self, folder: Path) -> dict[str, Any]:
        """Return what the run in that folder stores, with paths that survive a move."""
        paths = {name: getattr(self, name) for name in _LEAGUES}
        return asdict(self) | {name: p and stored_path(p, folder) for name, p in paths.items()}

    @classmethod
    def from_flat(cls, flat: Mapping[str, Any], folder: Path) -> Self:
        paths = {name: flat[name] and restored_path(flat[name], folder) for name in _LEAGUES}
        limits = TrainingLimits(**flat["limits"])
        return cls().changed(limits, record_every=flat["record_every"], **paths)


def check_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Refuse a setting that is unknown or of the wrong type, and return them as plain values."""
    check("game", given.get("game", DEFAULT_GAME), str)
    types: dict[str, Any] = {}
    for holder in (load_game(DEFAULT_GAME), _game_in(given), Architecture, Recipe):
        types |= _fields_of(holder, get_type_hints(holder, include_extras=True))
    del types["design"], types["objective"]
    types |= _TYPES_AS_GIVEN
    require_known(given, types, "league train")
    return {name: check(name, value, types[name]) for name, value in given.items()}


def as_path(name: str, path: FilePath) -> Path:
    return Path(check(name, path, FilePath)).expanduser()


def _game_in(settings: Mapping[str, Any]) -> type[Game]:
    return load_game(settings.get("game", DEFAULT_GAME))


def _rules_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """Include the default game's rules, which have flags, so that another game can refuse them."""
    names = {*_game_in(given).rule_names(), *load_game(DEFAULT_GAME).rule_names()}
    return {name: given[name] for name in names & given.keys()}


def _require_same(saved: Mapping[str, Any], asked: Mapping[str, Any], folder: Path) -> None:
    for name, old in saved.items():
        if (new := asked.get(name, old)) != old and name != "learning_rate":
            was = f"another {name}" if name in _TOO_LONG_TO_SHOW else f"{name} {old}, not {new}"
            raise LeagueError(
                f"{folder} holds another run, with {was}. Leave that setting out to go on with "
                "it, or give another --out."
            )


def _fields_of(holder: type, values: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: values[each.name] for each in fields(holder) if each.name in values}
