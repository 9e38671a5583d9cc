"""Play trial settings against one opponent, and then the best one against the original."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import numpy as np
import polars as pl
from scipy.stats import qmc

from goleague.league.config import NOT_FOR_MATCH, Settings, folder_named_after
from goleague.league.display.live import show_progress
from goleague.league.players.identity import as_identity
from goleague.league.players.notation import with_values
from goleague.league.players.participant import Participant
from goleague.league.progress import ProgressListener
from goleague.league.tournament.match import Match, play_match
from goleague.league.tournament.requested_players import RequestedPlayers, RequiredPlayer
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_setup import parse_players
from goleague.league.tournament.tuning.space import (
    DEFAULT_RANGES,
    Choice,
    TunedOption,
    tuned_options,
)
from goleague.ratings.units import Floats
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, validated_call
from goleague.selfplay.networks.live_modules import TorchModule, player_text, takes_modules

if TYPE_CHECKING:
    from goleague.league.tournament.tuning.surrogate import Surrogate

_KEY = "tuning"
_LOADER_AND_ENGINE_KEYS = ("loader", "encoding", "outputs", "files")
_INITIAL_TRIALS = 3  # This many trials for each option are spread evenly before the model is used.


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The result of `league tune`."""

    player: str
    """The winner, as a PLAYER. For a live module, use the `options`."""
    options: dict[str, float]
    trials: pl.DataFrame
    """Each setting that was tried: its options, `games`, `share` of points and modelled `elo`."""
    confirmation: Match
    """The winner against the player as it was given, in games that had no part in the choice."""
    league: Path


@takes_modules
@validated_call
def tune(
    player: str | TorchModule,
    settings: Settings | None = None,
    *,
    vary: Mapping[str, Sequence[float]] | None = None,
    against: str | TorchModule | None = None,
    trials: Annotated[int, Range(2, 1000)] = 30,
    trial_games: Annotated[int, Range(2, 1_000_000)] = 32,
    confirm: Annotated[int, Range(2, 1_000_000)] = 200,
    quiet: bool = False,
) -> Tuning:
    """Search for a PLAYER's best options, each within its (low, high). The same call resumes.

    Trials are played `against` another PLAYER, or else against this one as it is.
    """
    player, settings = player_text(player), settings or Settings()
    options = tuned_options(vary or DEFAULT_RANGES)
    settings.require_unset([*NOT_FOR_MATCH, "games"], "Tuning")
    extremes = [{it.name: it.low for it in options}, {it.name: it.high for it in options}]
    players = RequestedPlayers(
        required=[RequiredPlayer(player), RequiredPlayer(player_text(against or player))],
        later=[with_values(player, extreme) for extreme in extremes],
    )
    if settings.out:
        folder = Path(settings.out).expanduser()
    else:
        folder = folder_named_after(parse_players(settings, players)[0].name, "tuning")
    if not find_spec("botorch"):
        raise LeagueError('Tuning needs BoTorch. In a clone of league: pip install ".[tune]"')

    with (
        show_progress(quiet) as listener,
        Tournament.open(settings, players, listener, folder, match_games=trial_games) as tournament,
    ):
        tuner = Tuner(player, options, trial_games, tournament)
        listener.choice(
            "Varies", ", ".join(f"{it.name} from {it.low:g} to {it.high:g}" for it in options)
        )
        tuner.run(trials)
        model = tuner.model()
        best = tuner.choice_at(model.best())
        listener.note(f"The model's best is {_as_text(best)}. Now {confirm:,} fresh games.")
        # As a copy it is a new player, so that no trial's game can count again.
        winner = tuner.participant(best)
        winner = replace(winner, name=f"{winner.name} (winner)", is_copy=True)
        confirmation = play_match(tournament, [winner, tournament.players[0]], confirm)
    return Tuning(
        player=with_values(player, best),
        options=best,
        trials=tuner.table(model),
        confirmation=confirmation,
        league=folder,
    )


class _TrialResult(NamedTuple):
    """How one setting scored. Only the distinct games are evidence for the model."""

    share: float
    games: int
    distinct: int


class Tuner:
    """Chooses trials and plays them. The league stores both, so that a stopped tuning resumes."""

    def __init__(
        self, player: str, options: list[TunedOption], games: int, tournament: Tournament
    ) -> None:
        self._player, self._options, self._games = player, options, games
        self._store, self._listener = tournament.store, tournament.listener
        self._opponent, self._seed = tournament.players[1], tournament.config.seed
        self._tournament = replace(tournament, listener=_WarningsOnly(self._listener))
        self._definition = {
            "players": [side.identity for side in tournament.players],
            "ranges": {option.name: [option.low, option.high] for option in options},
            "trial_games": games,
        }
        stored = self._store.settings().get(_KEY) if self._store.counted else None
        for name, asked in self._definition.items():
            if stored and _comparable(name, stored[name]) != _comparable(name, asked):
                raise LeagueError(
                    f"{self._store.folder} holds a tuning with other {name.replace('_', ' ')}. "
                    "Repeat the command that began it, or give another --out."
                )
        self._chosen: list[Choice] = stored["trials"] if stored else []
        self._results: dict[tuple[float, ...], _TrialResult] = {}
        """By the values of the setting. One that is the opponent's own counts as exactly even."""

    def run(self, trials: int) -> None:
        times = Counter[tuple[float, ...]]()
        for trial in range(total := max(trials, len(self._chosen))):
            if trial == len(self._chosen):
                self._chosen.append(self.choice_at(self._next_coordinates(trial)))
                self._store.save_settings({_KEY: self._definition | {"trials": self._chosen}})
            choice = self._chosen[trial]
            times[key := tuple(choice.values())] += 1
            games = times[key] * self._games
            sides = [self.participant(choice), self._opponent]
            if sides[0].identity == sides[1].identity:
                self._results[key] = _TrialResult(0.5, games=0, distinct=games)
                outcome = "is the opponent itself, and is not played"
            else:
                played = play_match(self._tournament, sides, games)
                self._results[key] = _TrialResult(played.score, games, games - played.repeated)
                outcome = f"scores {played.score:.0%}"
            self._listener.note(f"Trial {trial + 1} of {total}: {_as_text(choice)} {outcome}.")

    def model(self) -> "Surrogate":
        from goleague.league.tournament.tuning.surrogate import Surrogate

        shares, _, distinct = np.array(list(self._results.values()), float).T
        return Surrogate(self._coordinates_tried(), shares * distinct, distinct, self._seed)

    def choice_at(self, coordinates: Floats) -> Choice:
        pairs = zip(self._options, coordinates.tolist(), strict=True)
        return {option.name: option.value_at(share) for option, share in pairs}

    def participant(self, choice: Choice) -> Participant:
        (participant,) = self._tournament.check_players([with_values(self._player, choice)])
        return participant

    def table(self, model: "Surrogate") -> pl.DataFrame:
        rows = [
            (*key, games, share if games else None)
            for key, (share, games, _) in self._results.items()
        ]
        names = [*(option.name for option in self._options), "games", "share"]
        table = pl.DataFrame(rows, names, orient="row", infer_schema_length=None)
        return table.with_columns(
            pl.col("share").cast(float), elo=model.elo_at(self._coordinates_tried())
        )

    def _next_coordinates(self, trial: int) -> Floats:
        if trial >= _INITIAL_TRIALS * len(self._options):
            return self.model().most_promising()
        coordinates: Floats = qmc.Halton(len(self._options), seed=self._seed).random(trial + 1)[-1]
        return coordinates

    def _coordinates_tried(self) -> Floats:
        options = self._options
        return np.array([list(map(TunedOption.share_of, options, key)) for key in self._results])


class _WarningsOnly(ProgressListener):
    """Passes on each warning once, and nothing else, so that a trial takes one line."""

    def __init__(self, listener: ProgressListener) -> None:
        self._listener, self._said = listener, set[str]()

    def warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._listener.warn(text)


def _comparable(name: str, asked: Any) -> Any:
    """Ignore a changed loader or engine. Its players are superseded, and play the trials again."""
    if name != "players":
        return asked
    return [as_identity(json.loads(identity), _LOADER_AND_ENGINE_KEYS) for identity in asked]


def _as_text(choice: Choice) -> str:
    return ",".join(f"{name}={value:g}" for name, value in choice.items())
