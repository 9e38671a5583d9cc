"""Games by the network that is being trained, or by the best of its checkpoints."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from goleague.selfplay.games import Order
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.networks.formats import digest
from goleague.selfplay.players.kinds import NetworkPlayer, Weights
from goleague.selfplay.search.settings import Search
from goleague.selfplay.training.examples import Lesson
from goleague.selfplay.training.folder import checkpoint_file, is_whole
from goleague.selfplay.training.hosting import Clock, Figures, Host
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.resignation import Trial, choose_threshold, try_thresholds
from goleague.selfplay.training.sources import Generation

_PLAYED_OUT_EVERY, _TRIALS = 10, 200
_SELF_PLAY, _GATE = range(2)


@dataclass(frozen=True)
class _Player:
    clock: Clock
    method: str

    @classmethod
    def read(cls, fields: dict[str, Any]) -> "_Player":
        return cls(Clock(**fields["clock"]), fields["method"])


@dataclass(frozen=True)
class _Assignment:
    """Games that are given to one checkpoint."""

    first: int
    end: int
    player: _Player
    resign: float
    false_resignations: float | None


class SelfPlay:
    """Keeps one generation in play while the one before it is learnt.

    Who plays which game never depends on timing, so a seed and a number of games decide a run.
    """

    held_out: Sequence[Lesson] = ()

    def __init__(self, recipe: Recipe, rules: Rules, seed: int, folder: Path, host: Host) -> None:
        assert recipe.search
        self._recipe, self._search, self._rules = recipe, recipe.search, rules
        self._seed, self._folder, self._host = seed, folder, host
        self._assigned: list[_Assignment] = []
        self._started: dict[_Assignment, list[Order]] = {}
        self._best: _Player | None = None
        self._trials: list[Trial] = []

    def supply(self, latest: Clock, method: str, last_game: float) -> Generation:
        newest = _Player(latest, method)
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
        self._host.keep(due.player.clock, orders, results)
        lessons = [Lesson.of(result, self._rules) for result in results]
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
            _Assignment(**fields | {"player": _Player.read(fields["player"])})
            for fields in state["assigned"]
        ]
        self._best, self._trials = state["best"] and _Player.read(state["best"]), state["trials"]

    def _replace_lost(self, latest: _Player) -> None:
        """The latest checkpoint stands in for any that was deleted or damaged."""

        def is_lost(player: _Player) -> bool:
            return not is_whole(checkpoint_file(self._folder, player.clock))

        if self._best and is_lost(self._best):
            self._best = None
        self._assigned = [
            replace(due, player=latest) if due not in self._started and is_lost(due.player) else due
            for due in self._assigned
        ]

    def _challenge(self, latest: _Player) -> Figures:
        """Let the latest checkpoint take over self-play, if it passes any gate."""
        if not (self._recipe.gate and self._best):
            self._best = latest
            return {}
        search = replace(self._search, noise=0, quick=0, temperature=0.5, final_temperature=0.1)
        new, old = self._player(latest, search), self._player(self._best, search)
        seeds = self._seeds(self._recipe.gate_games, _GATE, latest.clock.steps)
        orders = [  # Their tickets are negative, since those of self-play count from 0.
            Order(-1 - game, *((old, new) if game % 2 else (new, old)), seed)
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

    def _orders(self, due: _Assignment) -> list[Order]:
        stubborn = self._player(due.player, self._search)
        resigning = replace(stubborn, search=replace(self._search, resign=due.resign))
        orders = []
        for game, seed in enumerate(
            self._seeds(due.end - due.first, _SELF_PLAY, due.first), due.first
        ):
            player = stubborn if _plays_out(game, due) else resigning
            orders.append(Order(game, player, player, seed))
        return orders

    def _player(self, player: _Player, search: Search) -> NetworkPlayer:
        path = checkpoint_file(self._folder, player.clock)
        return NetworkPlayer(Weights(path, digest(path)), search, method=player.method)

    def _seeds(self, count: int, purpose: int, place: int) -> list[int]:
        rng = np.random.default_rng([self._seed, purpose, place, 1])
        seeds: list[int] = rng.integers(2**63, size=count).tolist()
        return seeds


def _plays_out(game: int, assignment: _Assignment) -> bool:
    return not assignment.resign or game % _PLAYED_OUT_EVERY == 0
