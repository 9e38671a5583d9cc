"""The device's memory for a number of games, and the kernels bound to it."""

from collections.abc import Callable

import numpy as np
import torch

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.search import device_layout as layout
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu import kernels
from goleague.selfplay.search.gpu.device_batch import DeviceBatch
from goleague.selfplay.search.gpu.runtime import DeviceArray, bind
from goleague.selfplay.search.inference_stats import InferenceStats


class DeviceMemory:
    """Has a row for each of the capacity's games, and queues rounds of search on them."""

    def __init__(
        self,
        game: Game,
        capacity: Capacity,
        device: torch.device,
        backends: Callable[[int], Backend],
        stats: InferenceStats,
    ) -> None:
        self.rows = rows = capacity.games

        def stacked(count: int, one: Array) -> DeviceArray:
            return DeviceArray(device, (count, *one.shape), one.dtype)

        policies = game.max_moves if capacity.keeps_policies else 0
        one = layout.slot_buffers(game, capacity.visits, policies)._asdict()
        search = {name: stacked(rows, one[name]) for name in one.keys() - {"symmetries"}}
        self.slots, self.policies = search["slots"], search["policies"].floats
        self.statuses = DeviceArray(device, (rows,), layout.SLOT_STATUS)
        self.leaves = DeviceArray(device, (rows,), game.kernels.position)
        self.batch = batch = DeviceBatch(game, capacity, device, backends, stats)
        self._of_games = [*(search[name] for name in sorted(search)), self.statuses, self.leaves]
        search["symmetries"] = DeviceArray(device, game.symmetries.shape, game.symmetries.dtype)
        search["symmetries"].write(slice(None), game.symmetries)

        buffers = SearchBuffers(**{name: array.array for name, array in search.items()})
        shared = layout.DeviceBuffers(buffers, self.statuses.array, self.leaves.array)
        modules, ranges, claims = (game.kernels.module,), batch.ranges.array, batch.claims.array
        self._gather = bind(kernels.gather, modules, rows, shared, ranges, claims)
        outputs = batch.policy.array, batch.value.array, batch.lead.array
        self._deliver = bind(kernels.deliver, modules, rows, shared, *outputs)
        self._encoders = []
        for encoder, inputs in zip(layout.device_encoders(game), batch.inputs, strict=True):
            assert encoder.on_device
            workspace, encode = layout.thread_workspace(game, encoder), encoder.on_device.encode
            threads = min(rows, capacity.encoder_threads) if workspace else rows
            # The kernel reads the number of its threads from a workspace, so it always gets one.
            spaces = tuple(stacked(threads, a).array for a in workspace or [np.zeros(1, np.uint8)])
            arguments = shared, *(array.array for array in inputs), spaces
            kernel, sources = kernels.encoding_kernel(encode), (*modules, encode.__module__)
            self._encoders.append(bind(kernel, sources, threads, *arguments))

    def copy_games_from(self, smaller: "DeviceMemory") -> None:
        """Its games go on here, in the same rows. It must be between two periods."""
        for ours, theirs in zip(self._of_games, smaller._of_games, strict=True):
            ours.bytes[: smaller.rows] = theirs.bytes

    def queue_round(self, round_: int) -> None:
        self._gather(round_)
        for encoding in self.batch.encodings:
            self._encoders[encoding](encoding)
        self.batch.evaluate()
        self._deliver()
