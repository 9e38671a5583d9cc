"""The leaves of one round: their planes, and the networks' answers. Each network has a range."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend, checked
from goleague.selfplay.networks.network import Prediction
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.device_layout import BATCH_RANGE, BATCH_ROWS_PER_SLOT, device_encoders
from goleague.selfplay.search.gpu.batch_plan import BatchPlan, Launch
from goleague.selfplay.search.gpu.runtime import DeviceArray
from goleague.selfplay.search.gpu.speedups import Speedup, require_close
from goleague.selfplay.search.gpu.tiles import Tiles
from goleague.selfplay.search.inference_stats import InferenceStats

ROUNDS = 16
"""The host looks at the device only once in this many rounds, which make a *period*."""


class DeviceBatch:
    """The host cannot know how many rows a round has filled, so networks run on whole ranges."""

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        device: torch.device,
        backends: Callable[[int], Backend],
        stats: InferenceStats,
        stacking: Speedup,
    ) -> None:
        self.plan = BatchPlan(game, capacity, backends, stacking)
        self._game, self._largest = game, capacity.batch
        self._backends, self._stats, self._stacking = backends, stats, stacking
        rows, networks = BATCH_ROWS_PER_SLOT * capacity.games, 2 * capacity.games
        self.ranges = DeviceArray(device, (networks,), BATCH_RANGE)
        self.claims = DeviceArray(device, (networks,), np.int32)
        self._past_claims = DeviceArray(device, (ROUNDS, networks), np.int32)
        self.policy = DeviceArray(device, (rows, game.policy_size), np.float32)
        self.value = DeviceArray(device, (rows,), np.float32)
        self.lead = DeviceArray(device, (rows,), np.float32)
        self.draw = DeviceArray(device, (rows,), np.float32)
        self._outputs = self.policy.floats, self.value.floats, self.lead.floats, self.draw.floats
        self.inputs: list[tuple[DeviceArray, DeviceArray]] = []  # Planes and features, by encoding.
        self._tensors: list[list[torch.Tensor]] = []
        for encoder in device_encoders(game):
            # A model may look across its batch, so even unused rows hold a real position.
            sample = encoder(np.array([game.new_state().position]), np.zeros(1, np.uint8))
            self._allocate_inputs(sample, rows, device)
        self._claimed: dict[int, float] = {}  # By network: the last period's mean.
        self._errors: dict[int, str] = {}
        self._calls = 0  # In one round.

    def open_period(self, networks: Array, waiting: Array) -> None:
        """Size the ranges by how many games wait for each network, and how many lately did."""
        counts = zip(networks.tolist(), waiting.tolist(), strict=True)
        self.plan.update({n: (count + self._claimed.get(n, 0)) / 2 for n, count in counts})
        self.ranges.write(slice(len(networks)), self.plan.ranges)
        self._errors.clear()

    def close_period(self) -> None:
        ranges = self.plan.ranges
        claims = self._past_claims.read()[:, : len(ranges)]
        self._claimed = dict(zip(ranges["network"].tolist(), claims.mean(0).tolist(), strict=True))
        self._stats.evaluations += int(np.minimum(claims, ranges["length"]).sum())

    def count(self, round_: int) -> None:
        """Keep this round's claims for the end of the period."""
        self._past_claims.bytes[round_] = self.claims.bytes.flatten()
        self._stats.batches += self._calls

    def evaluate(self) -> None:
        """Queue every network's work. One that fails answers NaN, which stops its games."""
        started, self._calls = time.thread_time(), 0
        for launch in self.plan.launches:
            if isinstance(tiles := launch.runner, Tiles) and self._stacking.is_on:
                with self._stacking.guard():
                    for rows, places in tiles.calls(launch.rows.start):
                        inputs = (tensor[rows] for tensor in self._tensors[launch.encoding])
                        self._store(tiles.stack.forward(places, *inputs), rows)
                    continue
            for network, rows in launch.ranges.items():
                self._run_alone(network, launch.encoding, rows)
        self._stats.network_seconds += time.thread_time() - started

    def check_stacks(self) -> bool:
        """Run each stacked network alone unless it is checked, and return whether all agree."""
        for launch in self.plan.launches:
            if isinstance(tiles := launch.runner, Tiles) and self._stacking.is_on:
                with self._stacking.guard():
                    for network in launch.ranges.keys() - tiles.checked:
                        start = launch.ranges[network].start
                        self._check_rows(network, launch, slice(start, start + tiles.size))
                    tiles.checked = set(launch.ranges)
                if not self._stacking.is_on:
                    return False
        return True

    def erase_answers(self) -> None:
        for output in self._outputs:
            output.fill_(math.nan)

    def check_answers(self) -> None:
        """Evaluate the batch again. Raises LeagueError if that changes the answers."""
        found = [output.clone() for output in self._outputs]
        self.evaluate()
        for launch in self.plan.launches:
            for before, after in zip(found, self._outputs, strict=True):
                require_close(before[launch.rows], after[launch.rows], launch.runner.config.dtype)

    def explain(self, network: int, leaf: Array, symmetry: int) -> str | None:
        """Ask a network again from the host, and return why its answer is unfit, if it is."""
        backend = self._backends(network)
        try:
            backend(backend.encode(leaf, np.array([symmetry], np.uint8)), self._game)
        except PlayerError as error:
            return str(error)
        return self._errors.get(network)

    def _check_rows(self, network: int, launch: Launch, rows: slice) -> None:
        found, calls = [output[rows].clone() for output in self._outputs], self._calls
        self._run_alone(network, launch.encoding, rows)
        self._calls = calls
        for before, after in zip(found, self._outputs, strict=True):
            require_close(before, after[rows], launch.runner.config.dtype)

    def _run_alone(self, network: int, encoding: int, whole: slice) -> None:
        for first in range(whole.start, whole.stop, self._largest):
            rows = slice(first, min(first + self._largest, whole.stop))
            try:
                inputs = (tensor[rows] for tensor in self._tensors[encoding])
                self._store(self._backends(network).forward(*inputs), rows)
            except PlayerError as error:
                self._errors[network] = str(error)
                self.value.floats[rows].fill_(math.nan)

    def _store(self, prediction: Prediction, rows: slice) -> None:
        self._calls += 1
        policy, value, lead, draw = self._outputs
        if prediction.policy.shape[1] != policy.shape[1]:
            checked(prediction, self._game)  # It raises.
        policy[rows], value[rows] = prediction.policy, prediction.value
        for output, predicted in ((lead, prediction.lead), (draw, prediction.draw)):
            if predicted is None:
                output[rows].zero_()
            else:
                output[rows] = predicted

    def _allocate_inputs(self, sample: tuple[Array, ...], rows: int, device: torch.device) -> None:
        size, channels = self._game.size, sample[0].shape[1]
        planes = DeviceArray(device, (rows, size * size, channels), sample[0].dtype)
        planes.write(slice(None), sample[0].transpose(0, 2, 3, 1))
        values = sample[1] if len(sample) > 1 else np.zeros((1, 1))  # No array may be empty.
        features = DeviceArray(device, (rows, values.shape[1]), np.float32)
        features.write(slice(None), values)
        self.inputs.append((planes, features))
        tensor = planes.bytes.view(torch.from_numpy(sample[0]).dtype).view(-1, size, size, channels)
        self._tensors.append([tensor.permute(0, 3, 1, 2), features.floats][: len(sample)])
