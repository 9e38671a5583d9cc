"""Games by the network that is being trained, or by the best of its checkpoints."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.training.examples import TrainingGame
from goleague.selfplay.training.game_runner import Counters, Figures, GameRunner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.resignation import Trial, choose_threshold, try_thresholds
from goleague.selfplay.training.sources import Generation, Snapshot, game_seeds

_PLAYED_OUT_EVERY, _TRIALS = 10, 200
_SELF_PLAY, _GATE = range(2)


@dataclass(frozen=True)
class _Assignment:
    """Games that are given to one checkpoint."""

    first: int
    end: int
    player: Snapshot
    resign: float
    false_resignations: float | None


class SelfPlay:
    """Keeps one generation in play while the one before it is learnt.

    Who plays which game never depends on timing, so a seed and a number of games decide a run.
    """

    held_out: Sequence[TrainingGame] = ()

    def __init__(
        self, recipe: Recipe, rules: Go, seed: int, folder: Path, host: GameRunner
    ) -> None:
        assert recipe.search
        self._recipe, self._search, self._rules = recipe, recipe.search, rules
        self._seed, self._folder, self._host = seed, folder, host
        self._assigned: list[_Assignment] = []
        self._started: dict[_Assignment, list[GameRequest]] = {}
        self._best: Snapshot | None = None
        self._trials: list[Trial] = []

    def supply(self, latest: Counters, method: str, last_game: float) -> Generation:
        newest = Snapshot(latest, method)
        self._replace_lost(newest)
        self._start_assigned()
        figures = self._challenge(newest)
        assert self._best
        resign, wrong = choose_threshold(self._trials, self._recipe.false_resignations)
        first = self._assigned[-1].end if self._assigned else latest.games
        while len(self._assigned) < 2 and first < last_game:
            end = int(min(first + self._recipe.generation, last_game))
            self._assigned.append(_Assignment(first, end, self._best, resign, wrong))
            first = end
        self._start_assigned()

        due = self._assigned.pop(0)
        results = self._host.collect(orders := self._started.pop(due))
        self._host.keep([due.player.clock], orders, results)
        lessons = [TrainingGame.of(result, self._rules) for result in results]
        if self._recipe.false_resignations:
            numbered = enumerate(lessons, due.first)
            self._trials += [try_thresholds(game) for n, game in numbered if _plays_out(n, due)]
            del self._trials[:-_TRIALS]
            figures |= {"resign": due.resign, "false_resignations": due.false_resignations}
        return Generation(lessons, {"player": due.player.clock.checkpoint} | figures)

    def state(self) -> dict[str, Any]:
        return {
            "assigned": [asdict(assignment) for assignment in self._assigned],
            "best": self._best and asdict(self._best),
            "trials": self._trials,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._assigned = [
            _Assignment(**fields | {"player": Snapshot.read(fields["player"])})
            for fields in state["assigned"]
        ]
        self._best, self._trials = state["best"] and Snapshot.read(state["best"]), state["trials"]

    def _replace_lost(self, latest: Snapshot) -> None:
        """The latest checkpoint stands in for any that was deleted or damaged."""
        if self._best and self._best.is_lost(self._folder):
            self._best = None
        for index, due in enumerate(self._assigned):
            if due not in self._started and due.player.is_lost(self._folder):
                self._assigned[index] = replace(due, player=latest)

    def _challenge(self, latest: Snapshot) -> Figures:
        """Let the latest checkpoint take over self-play, if it passes any gate."""
        if not (self._recipe.gate and self._best):
            self._best = latest
            return {}
        search = replace(self._search, noise=0, quick=0, temperature=0.5, final_temperature=0.1)
        new, old = latest.player(self._folder, search), self._best.player(self._folder, search)
        seeds = game_seeds(self._recipe.gate_games, self._seed, _GATE, latest.clock.steps)
        orders = [  # Their tickets are negative, since those of self-play count from 0.
            GameRequest(-1 - game, *((old, new) if game % 2 else (new, old)), seed)
            for game, seed in enumerate(seeds)
        ]
        self._host.start(orders)
        points = [
            0.5 if result.winner == "draw" else result.winner == "BW"[game % 2]
            for game, result in enumerate(self._host.collect(orders))
        ]
        if (score := sum(points) / len(points)) >= self._recipe.gate:
            self._best = latest
        return {"gate_score": score}

    def _start_assigned(self) -> None:
        for due in self._assigned:
            if due not in self._started:
                self._started[due] = self._orders(due)
                self._host.start(self._started[due])

    def _orders(self, due: _Assignment) -> list[GameRequest]:
        stubborn = due.player.player(self._folder, self._search)
        resigning = replace(stubborn, search=replace(self._search, resign=due.resign))
        orders, seeds = [], game_seeds(due.end - due.first, self._seed, _SELF_PLAY, due.first)
        for game, seed in enumerate(seeds, due.first):
            player = stubborn if _plays_out(game, due) else resigning
            orders.append(GameRequest(game, player, player, seed))
        return orders


def _plays_out(game: int, assignment: _Assignment) -> bool:
    return not assignment.resign or game % _PLAYED_OUT_EVERY == 0
