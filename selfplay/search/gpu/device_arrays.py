"""The device's memory for a number of games, and the kernels bound to it."""

from collections.abc import Callable

import torch

from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.features.katago import Workspace
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu import kernels, layout
from goleague.selfplay.search.gpu.device_batch import ENCODINGS, DeviceBatch
from goleague.selfplay.search.gpu.runtime import Buffer, bind
from goleague.selfplay.search.inference_stats import InferenceStats


class DeviceArrays:
    """With a row for each of the capacity's tables."""

    def __init__(
        self,
        rules: Go,
        capacity: Capacity,
        device: torch.device,
        runners: Callable[[int], Backend],
        meter: InferenceStats,
    ) -> None:
        self.rows = rows = capacity.tables
        readers = min(rows, capacity.ladder_readers)

        def stacked(count: int, one: Array) -> Buffer:
            return Buffer(device, (count, *one.shape), one.dtype)

        policies = rules.move_cap if capacity.keeps_policies else 0
        one = layout.hall_for_one(rules.size, capacity.visits, policies)
        halls = {name: stacked(rows, a) for name, a in one._asdict().items() if name != "images"}
        images = Buffer(device, one.images.shape, one.images.dtype)
        images.write(slice(None), one.images)
        self.tables, self.policies = halls["tables"], halls["policies"].floats
        self.desks = Buffer(device, (rows,), layout.SLOT_STATUS)
        self.leaves = Buffer(device, (rows,), POSITION)
        self.batch = batch = DeviceBatch(rules, capacity, device, runners, meter)
        self._of_games = [*halls.values(), self.desks, self.leaves]

        hall = SearchBuffers(
            images=images.array, **{name: buffer.array for name, buffer in halls.items()}
        )
        floor = layout.DeviceBuffers(hall, self.desks.array, self.leaves.array)
        spaces = [stacked(readers, array).array for array in layout.workspace_for_one(rules.size)]
        zero, katago = ([b.array for b in batch.inputs[e]] for e in ENCODINGS.values())
        outputs = batch.policy.array, batch.value.array, batch.lead.array
        self._gather = bind(kernels.gather, rows, floor, batch.lanes.array, batch.claims.array)
        self._encoders = {
            layout.ALPHAGO_ZERO: bind(kernels.encode_alphago_zero, rows, floor, *zero),
            layout.KATAGO: bind(kernels.encode_katago, readers, floor, Workspace(*spaces), *katago),
        }
        self._deliver = bind(kernels.deliver, rows, floor, *outputs)

    def take_over(self, smaller: "DeviceArrays") -> None:
        """Its games go on here, in the same rows. It must be between two periods."""
        for ours, theirs in zip(self._of_games, smaller._of_games, strict=True):
            ours.bytes[: smaller.rows] = theirs.bytes

    def queue_round(self, round_: int) -> None:
        self._gather(round_)
        for encoding in self.batch.encodings:
            self._encoders[encoding]()
        self.batch.evaluate()
        self._deliver()
