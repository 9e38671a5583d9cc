"""The evaluators that one process has in memory: those in play, and a few that just were."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import torch

from goleague.selfplay.games.go.classical.mixing import Mixer
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.memory import limit_memory
from goleague.selfplay.players.specs import NetworkPlayer, RolloutPlayer
from goleague.selfplay.search.buffers import FIRST_NETWORK, ROLLOUT

_IDLE_NETWORKS, _IDLE_BYTES = 16, 64 << 20


class NetworkCache:
    """Players that differ only in their search share a network, its batches and its cache."""

    def __init__(self, device: torch.device, device_bytes: int | None = None) -> None:
        """With `device_bytes`, the process is held to that much beside the networks' weights."""
        self._device, self._device_bytes = device, device_bytes
        self._numbers: dict[Hashable, int] = {}
        self._loaded: OrderedDict[int, Backend | Mixer] = OrderedDict()
        self._borrowers: Counter[int] = Counter()

    def __getitem__(self, number: int) -> Backend | Mixer:
        return self._loaded[number]

    def runner(self, number: int) -> Backend:
        """Of a network without a mix."""
        runner = self._loaded[number]
        assert isinstance(runner, Backend)
        return runner

    def borrow(self, player: NetworkPlayer | RolloutPlayer) -> int:
        """Its evaluator's number, which is never given to another. Raises PlayerError."""
        key: Hashable = player.mix
        if isinstance(player, NetworkPlayer):
            key = player.weights.sha256, player.loader, player.method, player.mix
        elif not player.mix:
            return ROLLOUT
        number = self._numbers.setdefault(key, FIRST_NETWORK + len(self._numbers))
        if number not in self._loaded:
            self._evict()
            with self._without_limit():
                self._loaded[number] = self._load(player)
        self._loaded.move_to_end(number)
        self._borrowers[number] += 1
        return number

    def give_back(self, number: int) -> None:
        self._borrowers[number] -= 1

    def close(self) -> None:
        self._loaded.clear()
        if self._device_bytes:
            limit_memory(self._device, None)

    @contextmanager
    def _without_limit(self) -> Iterator[None]:
        """A network's size is known only once it is loaded."""
        if self._device_bytes:
            limit_memory(self._device, None)
        try:
            yield
        finally:
            if self._device_bytes:
                limit_memory(self._device, self._device_bytes + self._bytes(list(self._loaded)))

    def _load(self, player: NetworkPlayer | RolloutPlayer) -> Backend | Mixer:
        if isinstance(player, RolloutPlayer):
            assert player.mix
            return Mixer(player.mix, None)
        network = load_network(player.weights.path, player.loader)
        player.weights.require_unchanged()
        runner = Backend(network, self._device, player.method)
        return Mixer(player.mix, runner) if player.mix else runner

    def _evict(self) -> None:
        idle = [number for number in self._loaded if not self._borrowers[number]]
        while len(idle) > _IDLE_NETWORKS or self._bytes(idle) > _IDLE_BYTES:
            del self._loaded[idle.pop(0)]

    def _bytes(self, numbers: list[int]) -> int:
        return sum(self._loaded[number].nbytes for number in numbers)
