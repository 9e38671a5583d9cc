"""The one loop of every recipe: take a generation of games, learn, write a checkpoint."""

import io
import math
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.core.errors import LeagueError, PlayerError, UnfitOutputs
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.autotune import autotune
from goleague.selfplay.networks.inference import PLAIN
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.training.examples import Examples, TrainingGame
from goleague.selfplay.training.folder import HIDDEN, STATE, checkpoint_file, is_whole, readable
from goleague.selfplay.training.game_runner import Counters, Figures, GameRunner, TrainingLimits
from goleague.selfplay.training.learner import Diverged, Learner
from goleague.selfplay.training.recipes import Recipe
from goleague.selfplay.training.replay_buffer import ReplayBuffer
from goleague.selfplay.training.sources import DataSource

_COOLING_SHARE, _FINAL_PACE = 0.4, 0.05
_EXAM_POSITIONS, _EXAM_BATCH = 16_384, 256


class Loop:
    """A generation counts once its state is saved. Its checkpoint is written from that."""

    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        rules: Go,
        seed: int,
        source: DataSource,
        host: GameRunner,
        device: torch.device,
        start: ResNet | None = None,
    ) -> None:
        self._folder, self._recipe, self._rules, self._seed = folder, recipe, rules, seed
        self._source, self._host, self._device = source, host, device
        self._learner = Learner(recipe, rules.size, device, seed, start)
        self._examples = Examples(self._learner.averaged.encoder, rules)
        self._window = ReplayBuffer(folder / HIDDEN, [])
        self._exam = self._set_exam()
        self._method, self._mark = PLAIN, self._meters()
        self.clock, self.history = Counters(), list[Figures]()
        if (folder / HIDDEN / STATE).exists():
            self._restore()
        else:
            self._rehearse()
            self._save()

    def run(self, limits: TrainingLimits) -> None:
        try:
            self._publish()
            self._mark = self._meters()
            while limits.share_used(self.clock) < 1:
                self._advance(limits)
        except Diverged as sign:
            raise LeagueError(
                f"Training diverged at step {self._learner.steps:,}: {sign}. Nothing after "
                f"{checkpoint_file(self._folder, self.clock)} was saved. To go on from there, "
                f"repeat the command with a --learning-rate under {self._recipe.learning_rate:g}."
            ) from sign

    def _advance(self, limits: TrainingLimits) -> None:
        before, recipe = self.clock, self._recipe
        lessons, figures = self._source.supply(before, self._method, limits.games or math.inf)
        games, examples = before.games + len(lessons), self._pack(lessons, recipe.bootstrap)
        if len(examples):  # A few games may be all quick moves.
            self._window.add(before.games, examples)
            self._window.forget_before(games - min(recipe.window, recipe.recency * games))
        steps = math.ceil(recipe.reuse * len(examples) / recipe.batch) or min(1, len(self._window))

        pace = float(
            np.interp(limits.share_used(before), [1 - _COOLING_SHARE, 1], [1, _FINAL_PACE])
        )
        losses = self._learn(steps, pace)
        figures |= self._examine()
        self._rehearse()

        marked, self._mark = self._mark, self._meters()
        spent, seconds = (self._mark - marked) / 3600, float(self._mark[0] - marked[0])
        totals = (spent + np.array([before.hours, before.cpu_hours, before.gpu_hours])).tolist()
        self.clock = clock = Counters(self._learner.steps, games, *totals)
        moves = sum(len(lesson.moves) for lesson in lessons)
        self.history.append(
            {
                "checkpoint": clock.checkpoint,
                **asdict(clock),
                **{f"{name}_loss": loss for name, loss in losses.items()},
                "learning_rate": recipe.learning_rate * pace,
                "positions": len(self._window),
                "game_length": moves / len(lessons),
                "games_per_second": len(lessons) / seconds,
                "steps_per_second": (clock.steps - before.steps) / seconds,
                **figures,
            }
        )
        self._save()
        self._publish()

    def _meters(self) -> Array:
        return np.array([time.monotonic(), self._host.cpu_seconds(), self._host.gpu_seconds()])

    def _pack(self, lessons: list[TrainingGame], bootstrap: float) -> Array:
        draws, masks = self._recipe.draws, self._recipe.objective == "reinforce"
        packed = [self._examples.pack(lesson, bootstrap, draws, masks) for lesson in lessons]
        return np.concatenate(packed, dtype=self._examples.dtype)

    def _learn(self, steps: int, pace: float) -> dict[str, float]:
        """Returns the mean losses."""
        rng, recipe = np.random.default_rng([self._seed, self._learner.steps]), self._recipe
        totals: Counter[str] = Counter()
        for _ in range(steps):
            symmetry = rng.integers(8 if recipe.augment else 1, size=recipe.batch)
            batch = self._examples.unpack(self._window.sample(recipe.batch, rng), symmetry)
            totals.update(losses := self._learner.step(batch, pace))
            self._host.attend(losses)
        return {name: total / steps for name, total in totals.items()}

    def _set_exam(self) -> Array | None:
        if not self._source.held_out:
            return None
        exam = self._pack(list(self._source.held_out), bootstrap=0)
        return exam[:: math.ceil(len(exam) / _EXAM_POSITIONS)]

    def _examine(self) -> Figures:
        if self._exam is None:
            return {}
        parts = np.array_split(self._exam, math.ceil(len(self._exam) / _EXAM_BATCH))
        batches = (self._examples.unpack(part, np.zeros(len(part), int)) for part in parts)
        hits, errors = map(np.concatenate, zip(*map(self._learner.examine, batches), strict=True))
        known = errors[~np.isnan(errors) & (self._recipe.objective != "policy")]
        return {
            "held_out_accuracy": float(hits.mean()),
            "held_out_value_error": float(known.mean()) if len(known) else None,
        }

    def _rehearse(self) -> None:
        """Find how to run the new weights, and so that they work at all."""
        try:
            self._method = autotune(self._learner.averaged, self._device, self._rules).method
        except UnfitOutputs as error:
            raise Diverged("the network no longer gives finite outputs") from error
        except PlayerError as error:
            raise LeagueError(
                f"The network cannot run on {self._device}: {error} Repeat the command to go on, "
                "with another --device if that happens again."
            ) from error

    def _save(self) -> None:
        state = {
            "clock": asdict(self.clock),
            "history": self.history,
            "method": self._method,
            "window": self._window.generations,
            "learner": self._learner.state(),
            "source": self._source.state(),
        }
        torch.save(state, buffer := io.BytesIO())  # On a full disk, torch would hide the cause.
        with written_whole(self._folder / HIDDEN / STATE) as file:
            file.write(buffer.getbuffer())
        self._window.sweep()

    def _restore(self) -> None:
        with readable(self._folder / HIDDEN):
            state = torch.load(self._folder / HIDDEN / STATE, "cpu", weights_only=True)
            self.clock, self.history = Counters(**state["clock"]), state["history"]
            self._method = state["method"]
            self._window = ReplayBuffer(self._folder / HIDDEN, state["window"])
            self._learner.restore(state["learner"])
            self._source.restore(state["source"])

    def _publish(self) -> None:
        clock, file = self.clock, checkpoint_file(self._folder, self.clock)
        if not is_whole(file):
            rules = self._rules
            self._learner.averaged.save(
                file,
                steps=clock.steps,
                games=clock.games,
                hours=clock.hours,
                komi=rules.komi,
                ko=rules.ko,
                suicide=rules.suicide,
            )
        self._host.log(clock, self.history)
