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
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.device_layout import BATCH_RANGE, BATCH_ROWS_PER_SLOT, device_encoders
from goleague.selfplay.search.gpu.runtime import DeviceArray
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
    ) -> None:
        self._game, self._largest = game, capacity.batch
        self._backends, self._stats = backends, stats
        rows, networks = BATCH_ROWS_PER_SLOT * capacity.games, 2 * capacity.games
        self.ranges = DeviceArray(device, (networks,), BATCH_RANGE)
        self.claims = DeviceArray(device, (networks, ROUNDS), np.int32)
        self.policy = DeviceArray(device, (rows, game.policy_size), np.float32)
        self.value = DeviceArray(device, (rows,), np.float32)
        self.lead = DeviceArray(device, (rows,), np.float32)
        self._outputs = self.policy.floats, self.value.floats, self.lead.floats
        self.inputs: list[tuple[DeviceArray, DeviceArray]] = []  # Planes and features, by encoding.
        self._tensors: list[list[torch.Tensor]] = []
        self._encodings = {type(encoder): n for n, encoder in enumerate(device_encoders(game))}
        for encoder in device_encoders(game):
            # A model may look across its batch, so even unused rows hold a real position.
            sample = encoder(np.array([game.new_state().position]), np.zeros(1, np.uint8))
            self._allocate_inputs(sample, rows, device)
        self._ranges: Array = np.zeros(0, BATCH_RANGE)
        self._claimed: dict[int, float] = {}  # By network: the last period's mean.
        self._errors: dict[int, str] = {}

    @property
    def encodings(self) -> set[int]:
        """Those that this period's networks need."""
        return set(self._ranges["encoding"][self._ranges["length"] > 0].tolist())

    def open_period(self, networks: Array, waiting: Array) -> None:
        """Size the ranges by how many games wait for each network, and how many lately did."""
        ranges = self._ranges = np.zeros(len(networks), BATCH_RANGE)
        for own, network, count in zip(ranges, networks.tolist(), waiting, strict=True):
            own["network"] = network
            own["encoding"] = self._encodings[type(self._backends(network).encoder)]
            own["length"] = _round_up((count + self._claimed.get(network, 0)) / 2)
        ranges["start"] = np.cumsum(ranges["length"]) - ranges["length"]
        self.ranges.write(slice(len(ranges)), ranges)
        self.claims.bytes.zero_()
        self._errors.clear()

    def close_period(self) -> None:
        claims = self.claims.read(slice(len(self._ranges)))
        self._claimed = dict(zip(self._ranges["network"].tolist(), claims.mean(1), strict=True))
        self._stats.evaluations += int(np.minimum(claims, self._ranges["length"][:, None]).sum())

    def evaluate(self) -> None:
        """Queue every network's work. One that fails answers NaN, which stops its games."""
        started = time.thread_time()
        for network, encoding, start, length in self._ranges.tolist():
            for first in range(start, start + length, self._largest):
                rows = slice(first, min(first + self._largest, start + length))
                try:
                    self._run(self._backends(network), encoding, rows)
                except PlayerError as error:
                    self._errors[network] = str(error)
                    self.value.floats[rows] = math.nan
                self._stats.batches += 1
        self._stats.network_seconds += time.thread_time() - started

    def explain(self, network: int, leaf: Array, symmetry: int) -> str:
        """Return why a leaf's answer was unfit, by asking its network again from the host."""
        backend = self._backends(network)
        try:
            backend(backend.encode(leaf, np.array([symmetry], np.uint8)), self._game)
        except PlayerError as error:
            return str(error)
        return self._errors.get(network, "its outputs were NaN or out of range in a large batch.")

    def _run(self, backend: Backend, encoding: int, rows: slice) -> None:
        prediction = backend.forward(*(tensor[rows] for tensor in self._tensors[encoding]))
        policy, value, lead = self._outputs
        if prediction.policy.shape[1] != policy.shape[1]:
            checked(prediction, self._game)  # It raises.
        policy[rows], value[rows] = prediction.policy, prediction.value
        if prediction.lead is None:
            lead[rows].zero_()
        else:
            lead[rows] = prediction.lead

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


def _round_up(demand: float) -> int:
    """Round to three significant bits, since cuDNN plans anew for every size of batch."""
    count = math.ceil(demand)
    step = 1 << max(0, count.bit_length() - 3)
    return step * math.ceil(count / step)
