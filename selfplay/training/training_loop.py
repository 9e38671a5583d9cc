"""The one loop of every recipe: take a generation of games, learn, and write a checkpoint."""

import io
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.core.errors import InvalidOutputs, LeagueError, PlayerError
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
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

# Over this last share of a run, the learning rate falls to this share of the recipe's.
_DECAY_SHARE, _FINAL_RATE_SHARE = 0.4, 0.05
_HELD_OUT_POSITIONS, _HELD_OUT_BATCH = 16_384, 256


class TrainingLoop:
    """Trains the run in a folder, from its saved state if it has one.

    A generation counts once its state is saved. Its checkpoint is written after that, so a resumed
    run can write it again.
    """

    def __init__(
        self,
        folder: Path,
        recipe: Recipe,
        game: Game,
        seed: int,
        source: DataSource,
        runner: GameRunner,
        device: torch.device,
        start: ResNet | None = None,
    ) -> None:
        self._folder, self._recipe, self._game, self._seed = folder, recipe, game, seed
        self._source, self._runner, self._device = source, runner, device
        self._learner = Learner(recipe, game, device, seed, start)
        marks_illegal = recipe.objective == "reinforce"
        self._examples = Examples(self._learner.averaged.encoder, game, marks_illegal)
        self._replay = ReplayBuffer(folder / HIDDEN, [])
        self._held_out = self._pack_held_out()
        self._method, self._seconds = PLAIN, self._read_clocks()
        self.counters, self.history = Counters(), list[Figures]()
        if (folder / HIDDEN / STATE).exists():
            self._restore()
        else:
            self._choose_method()
            self._save()

    def run(self, limits: TrainingLimits) -> None:
        try:
            self._write_checkpoint()
            self._seconds = self._read_clocks()
            while limits.share_used(self.counters) < 1:
                self._train_generation(limits)
        except Diverged as evidence:
            raise LeagueError(
                f"Training diverged at step {self._learner.steps:,}: {evidence}. Nothing after "
                f"{checkpoint_file(self._folder, self.counters)} was saved. To go on from there, "
                f"repeat the command with a --learning-rate under {self._recipe.learning_rate:g}."
            ) from evidence

    def _train_generation(self, limits: TrainingLimits) -> None:
        before, recipe = self.counters, self._recipe
        played, figures = self._source.supply(before, self._method, limits.games or math.inf)
        games, examples = before.games + len(played), self._pack(played, recipe.bootstrap)
        if len(examples):  # A few games may have no move with a full search.
            self._replay.add(before.games, examples)
            self._replay.forget_before(games - min(recipe.window, recipe.recency * games))
        steps = math.ceil(recipe.reuse * len(examples) / recipe.batch) or min(1, len(self._replay))

        used = limits.share_used(before)
        rate_share = float(np.interp(used, [1 - _DECAY_SHARE, 1], [1, _FINAL_RATE_SHARE]))
        losses = self._learn(steps, rate_share)
        figures |= self._test_on_held_out()
        self._choose_method()

        earlier, self._seconds = self._seconds, self._read_clocks()
        spent = self._seconds - earlier
        hours = spent / 3600 + np.array([before.hours, before.cpu_hours, before.gpu_hours])
        self.counters = now = Counters(self._learner.steps, games, *hours.tolist())
        self.history.append(
            {
                "checkpoint": now.checkpoint,
                **asdict(now),
                **{f"{name}_loss": loss for name, loss in losses.items()},
                "learning_rate": recipe.learning_rate * rate_share,
                "positions": len(self._replay),
                "game_length": sum(len(one.moves) for one in played) / len(played),
                "games_per_second": len(played) / float(spent[0]),
                "steps_per_second": (now.steps - before.steps) / float(spent[0]),
                **figures,
            }
        )
        self._save()
        self._write_checkpoint()

    def _read_clocks(self) -> Array:
        """Return the wall, CPU and GPU seconds since some fixed moment."""
        return np.array([time.monotonic(), self._runner.cpu_seconds(), self._runner.gpu_seconds()])

    def _pack(self, played: Sequence[TrainingGame], bootstrap: float) -> Array:
        packed = [self._examples.pack(one, bootstrap, self._recipe.draws) for one in played]
        return np.concatenate(packed, dtype=self._examples.dtype)

    def _learn(self, steps: int, rate_share: float) -> dict[str, float]:
        """Take that many steps, and return their mean losses."""
        rng, recipe = np.random.default_rng([self._seed, self._learner.steps]), self._recipe
        symmetries = len(self._game.symmetries) if recipe.augment else 1
        totals: Counter[str] = Counter()
        for _ in range(steps):
            symmetry = rng.integers(symmetries, size=recipe.batch)
            batch = self._examples.unpack(self._replay.sample(recipe.batch, rng), symmetry)
            totals.update(losses := self._learner.step(batch, rate_share))
            self._runner.after_step(losses)
        return {name: total / steps for name, total in totals.items()}

    def _pack_held_out(self) -> Array | None:
        if not self._source.held_out:
            return None
        examples = self._pack(self._source.held_out, bootstrap=0)
        return examples[:: math.ceil(len(examples) / _HELD_OUT_POSITIONS)]

    def _test_on_held_out(self) -> Figures:
        if self._held_out is None:
            return {}
        parts = np.array_split(self._held_out, math.ceil(len(self._held_out) / _HELD_OUT_BATCH))
        batches = (self._examples.unpack(part, np.zeros(len(part), int)) for part in parts)
        hits, errors = map(np.concatenate, zip(*map(self._learner.test, batches), strict=True))
        known = errors[~np.isnan(errors) & (self._recipe.objective != "policy")]
        return {
            "held_out_accuracy": float(hits.mean()),
            "held_out_value_error": float(known.mean()) if len(known) else None,
        }

    def _choose_method(self) -> None:
        """Find the fastest way to run the new weights, which also shows that they run at all."""
        try:
            self._method = autotune(self._learner.averaged, self._device, self._game).method
        except InvalidOutputs as error:
            raise Diverged("the network no longer gives finite outputs") from error
        except PlayerError as error:
            raise LeagueError(
                f"The network cannot run on {self._device}: {error} Repeat the command to go on, "
                "with another --device if that happens again."
            ) from error

    def _save(self) -> None:
        state = {
            "clock": asdict(self.counters),
            "history": self.history,
            "method": self._method,
            "window": self._replay.generations,
            "learner": self._learner.state(),
            "source": self._source.state(),
        }
        torch.save(state, buffer := io.BytesIO())  # On a full disk, torch would hide the cause.
        with written_whole(self._folder / HIDDEN / STATE) as file:
            file.write(buffer.getbuffer())
        self._replay.delete_old_files()

    def _restore(self) -> None:
        with readable(self._folder / HIDDEN):
            state = torch.load(self._folder / HIDDEN / STATE, "cpu", weights_only=True)
            self.counters, self.history = Counters(**state["clock"]), state["history"]
            self._method = state["method"]
            self._replay = ReplayBuffer(self._folder / HIDDEN, state["window"])
            self._learner.restore(state["learner"])
            self._source.restore(state["source"])

    def _write_checkpoint(self) -> None:
        now, file = self.counters, checkpoint_file(self._folder, self.counters)
        if not is_whole(file):
            self._learner.averaged.write(
                file, self._game, steps=now.steps, games=now.games, hours=now.hours
            )
        self._runner.log(now, self.history)
