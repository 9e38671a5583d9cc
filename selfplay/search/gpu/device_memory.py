"""The device's memory for a number of games, and the kernels bound to it."""

from collections.abc import Callable

import numpy as np
import torch

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.search import device_layout as layout
from goleague.selfplay.search.buffers import SearchBuffers
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu import kernels
from goleague.selfplay.search.gpu.batch_plan import Launch
from goleague.selfplay.search.gpu.device_batch import DeviceBatch
from goleague.selfplay.search.gpu.graphs import capture
from goleague.selfplay.search.gpu.runtime import DeviceArray, bind
from goleague.selfplay.search.gpu.speedups import Speedup, Speedups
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
        speedups: Speedups,
    ) -> None:
        self.rows = rows = capacity.games
        self.speedups_used: set[Speedup] = set()  # In this period.
        self._device, self._speedups = device, speedups
        self._graph: torch.cuda.CUDAGraph | None = None
        self._launches: list[Launch] = []  # They keep alive the weights that the graph reads.

        def stacked(count: int, one: Array) -> DeviceArray:
            return DeviceArray(device, (count, *one.shape), one.dtype)

        policies = game.max_moves if capacity.keeps_policies else 0
        one = layout.slot_buffers(game, capacity.visits, policies)._asdict()
        search = {name: stacked(rows, one[name]) for name in one.keys() - {"symmetries"}}
        self.slots, self.policies = search["slots"], search["policies"].floats
        self.statuses = DeviceArray(device, (rows,), layout.SLOT_STATUS)
        self.leaves = DeviceArray(device, (rows,), game.kernels.position)
        self.batch = batch = DeviceBatch(game, capacity, device, backends, stats, speedups.stacks)
        self._of_games = [*(search[name] for name in sorted(search)), self.statuses, self.leaves]
        search["symmetries"] = DeviceArray(device, game.symmetries.shape, game.symmetries.dtype)
        search["symmetries"].write(slice(None), game.symmetries)

        buffers = SearchBuffers(**{name: array.array for name, array in search.items()})
        shared = layout.DeviceBuffers(buffers, self.statuses.array, self.leaves.array)
        modules, ranges, claims = (game.kernels.module,), batch.ranges.array, batch.claims.array
        self._gather = bind(kernels.gather, modules, rows, shared, ranges, claims)
        outputs = batch.policy.array, batch.value.array, batch.lead.array, batch.draw.array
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

    def drop_graph(self) -> None:
        """Free the memory that it holds. A later period captures another."""
        self._graph = None

    def queue_round(self, round_: int) -> None:
        """A graph ends before `deliver`, so that its answers can be checked before any is used."""
        if round_ == 0:
            self._update_graph()
        if not self._replay():
            self._evaluate_leaves()
        if round_ == 0 and not self.batch.check_stacks():
            self.drop_graph()
            self.batch.evaluate()
        self.batch.count(round_)
        self._deliver()

    def _evaluate_leaves(self) -> None:
        self.batch.claims.bytes.zero_()
        self._gather()
        for encoding in {launch.encoding for launch in self._launches}:
            self._encoders[encoding](encoding)
        self.batch.evaluate()

    def _replay(self) -> bool:
        """Return whether a graph has done the work of `_evaluate_leaves`."""
        if self._graph:
            with self._speedups.graphs.guard():
                self._graph.replay()
                return True
        self.drop_graph()
        return False

    def _update_graph(self) -> None:
        """Capturing is slow, so it waits until two periods in a row have the same launches."""
        stacks, graphs = self._speedups
        launches = self.batch.plan.launches
        if launches != self._launches or not graphs.is_on:
            self.drop_graph()
        elif not self._graph and all(launch.can_be_captured for launch in launches):
            with graphs.guard():
                self._graph = self._checked(capture(self._evaluate_leaves, self._device))
        self._launches = launches
        self.speedups_used = {stacks for launch in launches if launch.is_stacked}
        self.speedups_used |= {graphs} if self._graph else set()

    def _checked(self, graph: torch.cuda.CUDAGraph) -> torch.cuda.CUDAGraph:
        """Raises unless it answers as ordinary launches do, and leaves them enough memory."""
        self.batch.erase_answers()
        graph.replay()
        if (
            self.batch.claims.read().sum()
            != (self.statuses.read()["stage"] == layout.AT_LEAF).sum()
        ):
            raise LeagueError("a replay did not run the search's kernels.")
        self.batch.check_answers()
        return graph
