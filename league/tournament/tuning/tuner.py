"""Trials against one opponent, and then the winner against the player as it was."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy.stats import qmc

from goleague.league.config import RUN_ONLY, Settings, folder_named_after
from goleague.league.display.live import show_progress
from goleague.league.players.identity import as_identity
from goleague.league.players.notation import with_more
from goleague.league.players.participant import Participant, check_notation
from goleague.league.progress import ProgressListener
from goleague.league.tournament.defaults import with_budgets
from goleague.league.tournament.match import Match, Ring
from goleague.league.tournament.tournament import open_tournament
from goleague.league.tournament.tuning.space import DEFAULT_RANGES, Axis, Choice, axes_of
from goleague.ratings.units import Floats
from goleague.selfplay.core.checks import require_kind, require_range
from goleague.selfplay.core.errors import LeagueError

if TYPE_CHECKING:
    from goleague.league.tournament.tuning.surrogate import Surrogate

_KEY = "tuning"
_OF_THE_OPENER = ("loader", "encoding", "outputs", "files")
_BLIND_TRIALS = 3  # For each option, spread evenly, before the model chooses.


@dataclass(frozen=True, kw_only=True)
class Tuning:
    player: str
    """The winner, as a PLAYER."""
    options: dict[str, float]
    trials: pl.DataFrame
    """Each setting that was tried: its options, `games`, `share` of points and modelled `elo`."""
    confirmation: Match
    """The winner against the player as it was given, in games that had no part in the choice."""
    league: Path


def tune(
    player: str,
    settings: Settings | None = None,
    *,
    vary: Mapping[str, Sequence[float]] | None = None,
    against: str | None = None,
    trials: int = 30,
    trial_games: int = 32,
    confirm: int = 200,
    quiet: bool = False,
) -> Tuning:
    """Search for a PLAYER's best options, each within its (low, high). The same call resumes.

    Trials are played `against` another PLAYER, or else against this one as it is.
    """
    player, settings, axes = str(player), settings or Settings(), axes_of(vary or DEFAULT_RANGES)
    for name, count in {"trials": trials, "trial_games": trial_games, "confirm": confirm}.items():
        require_kind(name, count, int)
        require_range(name, count, 2, 1000 if name == "trials" else 1_000_000)
    settings.require_unset([*RUN_ONLY, "baseline", "games", "precision", "schedule"], "Tuning")
    texts = [player, str(against or player)]
    ends = [{axis.name: getattr(axis, end) for axis in axes} for end in ("low", "high")]
    name = check_notation([*texts, *(with_more(player, end) for end in ends)], settings)[0].name
    if not find_spec("botorch"):
        raise LeagueError('Tuning needs BoTorch. In a clone of league: pip install ".[tune]"')
    folder = Path(settings.out or folder_named_after(name, "tuning")).expanduser()

    with (
        show_progress(quiet) as listener,
        open_tournament(folder, settings.ray, listener) as tournament,
    ):
        listener.choice("League", str(folder))
        ring = Ring(tournament, texts, replace(settings, out=folder), trial_games)
        study = _Study(player, axes, trial_games, ring)
        ring.announce([*{side.identity: side for side in ring.sides}.values()])
        listener.choice("Varies", ", ".join(f"{a.name} from {a.low:g} to {a.high:g}" for a in axes))
        study.run(trials)
        model = study.model()
        best = study.choice_at(model.best())
        listener.note(f"The model's best is {_spelt(best)}. Now {confirm:,} fresh games.")
        # As a copy it is a new player, so that no trial's game can count again.
        winner = study.participant(best)
        winner = replace(winner, name=f"{winner.name} (winner)", is_copy=True)
        confirmation = ring.play([winner, ring.sides[0]], confirm, listener)
    return Tuning(
        player=with_more(player, best),
        options=best,
        trials=study.table(model),
        confirmation=confirmation,
        league=folder,
    )


class _Study:
    """The league keeps what was chosen and its games, so the model can be made anew."""

    def __init__(self, player: str, axes: list[Axis], games: int, ring: Ring) -> None:
        self._player, self._axes, self._games, self._ring = player, axes, games, ring
        self._store, self._listener = ring.tournament.store, ring.tournament.listener
        self._quiet = _WarningsOnly(self._listener)
        self._question = {
            "players": [side.identity for side in ring.sides],
            "ranges": {axis.name: [axis.low, axis.high] for axis in axes},
            "trial_games": games,
        }
        kept = self._store.settings().get(_KEY) if self._store.counted else None
        for name, asked in self._question.items():
            if kept and _comparable(name, kept[name]) != _comparable(name, asked):
                raise LeagueError(
                    f"{self._store.folder} holds a tuning with other {name.replace('_', ' ')}. "
                    "Repeat the command that began it, or give another --out."
                )
        self._chosen: list[Choice] = kept["trials"] if kept else []
        self._results: dict[tuple[float, ...], tuple[float, int]] = {}
        """Points and games, by the options' values."""
        self._unplayed: set[tuple[float, ...]] = set()
        """Settings that are the opponent's own, and so are even with it."""

    def run(self, trials: int) -> None:
        times = Counter[tuple[float, ...]]()
        for trial in range(total := max(trials, len(self._chosen))):
            if trial == len(self._chosen):
                self._chosen.append(self.choice_at(self._next_place(trial)))
                self._store.remember({_KEY: self._question | {"trials": self._chosen}})
            choice = self._chosen[trial]
            times[key := tuple(choice.values())] += 1
            games = times[key] * self._games
            sides = [self.participant(choice), self._ring.sides[1]]
            if sides[0].identity == sides[1].identity:
                score, outcome = 0.5, "is the opponent itself, and is not played"
                self._unplayed.add(key)
            else:
                score = self._ring.play(sides, games, self._quiet).score
                outcome = f"scores {score:.0%}"
            self._results[key] = score * games, games
            self._listener.note(f"Trial {trial + 1} of {total}: {_spelt(choice)} {outcome}.")

    def model(self) -> "Surrogate":
        from goleague.league.tournament.tuning.surrogate import Surrogate

        points, games = np.array(list(self._results.values()), float).T
        return Surrogate(self._places(), points, games, self._ring.seed)

    def choice_at(self, place: Floats) -> Choice:
        return {a.name: a.value_at(float(at)) for a, at in zip(self._axes, place, strict=True)}

    def participant(self, choice: Choice) -> Participant:
        tournament = replace(self._ring.tournament, listener=self._quiet)
        settings = replace(self._ring.settings, size=self._ring.rules.size)
        return with_budgets(
            tournament.cast([with_more(self._player, choice)], settings)[1], settings
        )[0]

    def table(self, model: "Surrogate") -> pl.DataFrame:
        rows = [
            (*key, 0, None) if key in self._unplayed else (*key, games, points / games)
            for key, (points, games) in self._results.items()
        ]
        names = [*(axis.name for axis in self._axes), "games", "share"]
        table = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
        return table.with_columns(pl.col("share").cast(float), elo=model.elo_at(self._places()))

    def _next_place(self, trial: int) -> Floats:
        if trial >= _BLIND_TRIALS * len(self._axes):
            return self.model().most_promising()
        places: Floats = qmc.Halton(len(self._axes), seed=self._ring.seed).random(trial + 1)[-1]
        return places

    def _places(self) -> Floats:
        axes = self._axes
        return np.array([list(map(Axis.share_of, axes, key)) for key in self._results])


class _WarningsOnly(ProgressListener):
    def __init__(self, listener: ProgressListener) -> None:
        self._listener, self._said = listener, set[str]()

    def warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._listener.warn(text)


def _comparable(name: str, asked: Any) -> Any:
    """A changed loader or engine supersedes its players, who then play the same trials again."""
    if name != "players":
        return asked
    return [as_identity(json.loads(identity), _OF_THE_OPENER) for identity in asked]


def _spelt(choice: Choice) -> str:
    return ",".join(f"{name}={value:g}" for name, value in choice.items())
