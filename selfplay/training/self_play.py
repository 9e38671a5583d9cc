"""Games by the network that is being trained, or by the best of its checkpoints."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.search.root import HOPELESS_TURNS
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, Figures, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.sources import Generation, Snapshot, alternating_score, game_seeds

THRESHOLDS = np.arange(1, 31) / 100
"""The chances to win below which a player might resign."""

Trial: TypeAlias = list[int]
"""For each of THRESHOLDS: 0 if nobody would have resigned, 1 if the loser, -1 if anyone else."""

_PLAYED_OUT_EVERY, _KEPT_TRIALS = 10, 200
_FEWEST_RESIGNATIONS = 20  # One mistake among fewer is already more than 5%.
_SELF_PLAY, _GATE = range(2)


@dataclass(frozen=True)
class _Assignment:
    """The games from `first` up to `end`, and who plays them. Saved states hold its fields."""

    first: int
    end: int
    player: Snapshot
    resign: float
    false_resignations: float | None


class SelfPlay:
    """Keeps one generation in play while the one before it is learnt.

    Who plays which game never depends on timing, so a seed and a number of games decide a run.
    As in AlphaGo Zero, the resignation threshold is tuned on games that are played to the end.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self, recipe: Recipe, game: Game, seed: int, folder: Path, runner: GameRunner
    ) -> None:
        assert recipe.search
        self._recipe, self._search, self._game = recipe, recipe.search, game
        self._seed, self._folder, self._runner = seed, folder, runner
        self._assigned: list[_Assignment] = []
        self._started: dict[_Assignment, list[GameRequest]] = {}
        self._best: Snapshot | None = None
        self._trials: list[Trial] = []

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        newest = Snapshot(latest, method)
        self._replace_lost(newest)
        self._start_assigned()
        figures = self._gate(newest)
        assert self._best
        resign, wrong = choose_threshold(self._trials, self._recipe.false_resignations)
        first = self._assigned[-1].end if self._assigned else latest.games
        while len(self._assigned) < 2 and first < last_game:
            end = int(min(first + self._recipe.generation, last_game))
            self._assigned.append(_Assignment(first, end, self._best, resign, wrong))
            first = end
        self._start_assigned()

        due = self._assigned.pop(0)
        results = self._runner.collect(requests := self._started.pop(due))
        self._runner.store([due.player.clock], requests, results)
        games = [TrainingGame.of(result, self._game) for result in results]
        if self._recipe.false_resignations:
            numbered = enumerate(games, due.first)
            self._trials += [try_thresholds(one) for n, one in numbered if _is_played_out(n, due)]
            del self._trials[:-_KEPT_TRIALS]
            figures |= {"resign": due.resign, "false_resignations": due.false_resignations}
        return Generation(games, {"player": due.player.clock.checkpoint} | figures)

    def state(self) -> dict[str, Any]:
        return {
            "assigned": [asdict(assignment) for assignment in self._assigned],
            "best": self._best and asdict(self._best),
            "trials": self._trials,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._assigned = [
            _Assignment(**fields | {"player": Snapshot.from_dict(fields["player"])})
            for fields in state["assigned"]
        ]
        self._best = state["best"] and Snapshot.from_dict(state["best"])
        self._trials = state["trials"]

    def _replace_lost(self, latest: Snapshot) -> None:
        """Let the latest checkpoint stand in for any that was deleted or damaged."""
        if self._best and self._best.is_lost(self._folder):
            self._best = None
        for index, due in enumerate(self._assigned):
            if due not in self._started and due.player.is_lost(self._folder):
                self._assigned[index] = replace(due, player=latest)

    def _gate(self, latest: Snapshot) -> Figures:
        """Let the latest checkpoint take over self-play, if it passes the gate or there is none."""
        if not (self._recipe.gate and self._best):
            self._best = latest
            return {}
        search = replace(self._search, noise=0, quick=0, temperature=0.5, final_temperature=0.1)
        new, old = latest.player(self._folder, search), self._best.player(self._folder, search)
        seeds = game_seeds(self._recipe.gate_games, self._seed, _GATE, latest.clock.steps)
        requests = [  # Their ids are negative, since those of self-play count up from 0.
            GameRequest(-1 - number, *((old, new) if number % 2 else (new, old)), seed)
            for number, seed in enumerate(seeds)
        ]
        self._runner.start(requests)
        if (score := alternating_score(self._runner.collect(requests))) >= self._recipe.gate:
            self._best = latest
        return {"gate_score": score}

    def _start_assigned(self) -> None:
        for due in self._assigned:
            if due not in self._started:
                self._started[due] = self._requests_for(due)
                self._runner.start(self._started[due])

    def _requests_for(self, due: _Assignment) -> list[GameRequest]:
        playing_out = due.player.player(self._folder, self._search)
        resigning = replace(playing_out, search=replace(self._search, resign=due.resign))
        requests, seeds = [], game_seeds(due.end - due.first, self._seed, _SELF_PLAY, due.first)
        for number, seed in enumerate(seeds, due.first):
            player = playing_out if _is_played_out(number, due) else resigning
            requests.append(GameRequest(number, player, player, seed))
        return requests


def try_thresholds(played: TrainingGame) -> Trial:
    """Return what the search's rule for resigning would have done to a game that was played out."""
    span = 2 * HOPELESS_TURNS - 1
    if len(played.wins) < span:
        return [0] * len(THRESHOLDS)
    turns, recent = np.arange(span - 1, len(played.wins)), sliding_window_view(played.wins, span)
    may_resign = (recent[:, -2] > 0.5) & (turns >= played.game.search_constants.first_resignation)
    resigns = may_resign & (recent[:, ::2].max(axis=1) < THRESHOLDS[:, None])
    is_loser = np.where(played.colours[turns] == BLACK, played.winner == "W", played.winner == "B")
    trial: Trial = (resigns.any(1) * np.where(is_loser[resigns.argmax(1)], 1, -1)).tolist()
    return trial


def choose_threshold(trials: Sequence[Trial], limit: float) -> tuple[float, float | None]:
    """Return the highest threshold whose share of false resignations is under the limit.

    That share comes second. If no threshold is known to be safe, the answer is 0 and None.
    """
    outcomes = np.reshape(trials, (-1, len(THRESHOLDS)))
    resigned, wrongly = (outcomes != 0).sum(axis=0), (outcomes < 0).sum(axis=0)
    safe = np.flatnonzero((resigned >= _FEWEST_RESIGNATIONS) & (wrongly < limit * resigned))
    if not len(safe):
        return 0.0, None
    return float(THRESHOLDS[safe[-1]]), float(wrongly[safe[-1]] / resigned[safe[-1]])


def _is_played_out(number: int, assignment: _Assignment) -> bool:
    return not assignment.resign or number % _PLAYED_OUT_EVERY == 0
