"""The leaves of one round: their planes, and the networks' answers. Each network has a lane."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend, checked
from goleague.selfplay.networks.network import Encoder
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.layout import ALPHAGO_ZERO, BATCH_RANGE, KATAGO, SLOTS_A_TABLE
from goleague.selfplay.search.gpu.runtime import Buffer
from goleague.selfplay.search.inference_stats import InferenceStats

ROUNDS = 16
"""The host looks at the device only once in so many rounds, which make a *period*."""

ENCODINGS: dict[type[Encoder], int] = {AlphaGoZeroEncoder: ALPHAGO_ZERO, KataGoEncoder: KATAGO}


class DeviceBatch:
    """The host cannot know how many slots a round has filled, so networks run on whole lanes."""

    def __init__(
        self,
        rules: Go,
        capacity: Capacity,
        device: torch.device,
        runners: Callable[[int], Backend],
        meter: InferenceStats,
    ) -> None:
        self._size, self._largest = rules.size, capacity.batch
        self._runners, self._meter = runners, meter
        slots, networks = SLOTS_A_TABLE * capacity.tables, 2 * capacity.tables
        self.lanes = Buffer(device, (networks,), BATCH_RANGE)
        self.claims = Buffer(device, (networks, ROUNDS), np.int32)
        self.policy = Buffer(device, (slots, rules.size**2 + 1), np.float32)
        self.value = Buffer(device, (slots,), np.float32)
        self.lead = Buffer(device, (slots,), np.float32)
        self._outputs = self.policy.floats, self.value.floats, self.lead.floats
        self.inputs: dict[int, list[Buffer]] = {}
        self._tensors: dict[int, list[torch.Tensor]] = {}
        for encoder, encoding in ENCODINGS.items():
            # A model may look across its batch, so even unused slots hold a real position.
            sample = encoder()(np.array([GoState(rules).position]), np.zeros(1, np.uint8))
            self._lay_out(encoding, sample, slots, device)
        self._lanes: Array = np.zeros(0, BATCH_RANGE)
        self._claimed: dict[int, float] = {}  # By network: the last period's mean.
        self._errors: dict[int, str] = {}

    @property
    def encodings(self) -> set[int]:
        return set(self._lanes["encoding"][self._lanes["length"] > 0].tolist())

    def open_period(self, networks: Array, waiting: Array) -> None:
        """Size the lanes by how many tables wait for each network, and how many lately did."""
        lanes = self._lanes = np.zeros(len(networks), BATCH_RANGE)
        for lane, network, count in zip(lanes, networks.tolist(), waiting, strict=True):
            lane["network"] = network
            lane["encoding"] = ENCODINGS[type(self._runners(network).encoder)]
            lane["length"] = _round_up((count + self._claimed.get(network, 0)) / 2)
        lanes["start"] = np.cumsum(lanes["length"]) - lanes["length"]
        self.lanes.write(slice(len(lanes)), lanes)
        self.claims.bytes.zero_()
        self._errors.clear()

    def close_period(self) -> None:
        claims = self.claims.read(slice(len(self._lanes)))
        self._claimed = dict(zip(self._lanes["network"].tolist(), claims.mean(1), strict=True))
        self._meter.evaluations += int(np.minimum(claims, self._lanes["length"][:, None]).sum())

    def evaluate(self) -> None:
        """Queue every network's work. One that fails answers NaN, which stops its tables."""
        started = time.thread_time()
        for network, encoding, start, length in self._lanes.tolist():
            for first in range(start, start + length, self._largest):
                slots = slice(first, min(first + self._largest, start + length))
                try:
                    self._run(self._runners(network), encoding, slots)
                except PlayerError as error:
                    self._errors[network] = str(error)
                    self.value.floats[slots] = math.nan
                self._meter.batches += 1
        self._meter.network_seconds += time.thread_time() - started

    def explain(self, network: int, leaf: Array, symmetry: int) -> str:
        """Why a leaf's answer was unfit. Asked again, the runner says so in its own words."""
        runner = self._runners(network)
        try:
            runner(runner.encode(leaf, np.array([symmetry], np.uint8)), self._size)
        except PlayerError as error:
            return str(error)
        return self._errors.get(network, "its outputs were NaN or out of range in a large batch.")

    def _run(self, runner: Backend, encoding: int, slots: slice) -> None:
        prediction = runner.forward(*(tensor[slots] for tensor in self._tensors[encoding]))
        policy, value, lead = self._outputs
        if prediction.policy.shape[1] != policy.shape[1]:
            checked(prediction, self._size)  # It raises.
        policy[slots], value[slots] = prediction.policy, prediction.value
        if prediction.lead is None:
            lead[slots].zero_()
        else:
            lead[slots] = prediction.lead

    def _lay_out(
        self, encoding: int, sample: tuple[Array, ...], slots: int, device: torch.device
    ) -> None:
        size, channels = self._size, sample[0].shape[1]
        planes = Buffer(device, (slots, size * size, channels), np.uint8)
        planes.write(slice(None), sample[0].transpose(0, 2, 3, 1))
        self.inputs[encoding] = [planes]
        self._tensors[encoding] = [planes.bytes.view(-1, size, size, channels).permute(0, 3, 1, 2)]
        for values in sample[1:]:
            features = Buffer(device, (slots, values.shape[1]), np.float32)
            features.write(slice(None), values)
            self.inputs[encoding].append(features)
            self._tensors[encoding].append(features.floats)


def _round_up(demand: float) -> int:
    """To three significant bits, since cuDNN plans anew for every size of batch."""
    count = math.ceil(demand)
    step = 1 << max(0, count.bit_length() - 3)
    return step * math.ceil(count / step)
