"""The evaluators that one process has in memory: those in play, and a few that just were."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.memory import limit_memory
from goleague.selfplay.players.specs import NetworkPlayer, RolloutPlayer
from goleague.selfplay.search.batcher import LeafEvaluator
from goleague.selfplay.search.buffers import FIRST_NETWORK, ROLLOUT

_IDLE_NETWORKS, _IDLE_BYTES = 16, 64 << 20


class _Loaded(NamedTuple):
    """An evaluator, and the network that it runs, which is the same object unless it mixes."""

    evaluator: LeafEvaluator
    backend: Backend | None


class NetworkCache:
    """Numbers the evaluators. Players that differ only in their search share the same one."""

    def __init__(self, game: Game, device: torch.device, device_bytes: int | None = None) -> None:
        """With `device_bytes`, the process is held to that much beside the networks' weights."""
        self._game, self._device, self._device_bytes = game, device, device_bytes
        self._numbers: dict[Hashable, int] = {}
        self._loaded: OrderedDict[int, _Loaded] = OrderedDict()
        self._borrowers: Counter[int] = Counter()

    def __getitem__(self, number: int) -> LeafEvaluator:
        return self._loaded[number].evaluator

    def is_mixed(self, number: int) -> bool:
        """Return whether the evaluator plays rollouts, with a network or without."""
        return not isinstance(self[number], Backend)

    def backend(self, number: int) -> Backend:
        """Return an evaluator that is not mixed."""
        backend = self[number]
        assert isinstance(backend, Backend)
        return backend

    def arithmetic(self, number: int) -> str | None:
        return backend.arithmetic if (backend := self._loaded[number].backend) else None

    def borrow(self, player: NetworkPlayer | RolloutPlayer) -> int:
        """Return its evaluator's number, which is never given to another. Raises PlayerError."""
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

    def _load(self, player: NetworkPlayer | RolloutPlayer) -> _Loaded:
        backend = None
        if isinstance(player, NetworkPlayer):
            network = load_network(player.weights.path, player.loader, self._game.name)
            player.weights.require_unchanged()
            backend = Backend(network, self._device, player.method, self._game)
            if not player.mix:
                return _Loaded(backend, backend)
        assert player.mix
        backend = backend if player.mix.needs_network else None
        return _Loaded(self._game.mixed_evaluator(player.mix, backend), backend)

    def _evict(self) -> None:
        idle = [number for number in self._loaded if not self._borrowers[number]]
        while len(idle) > _IDLE_NETWORKS or self._bytes(idle) > _IDLE_BYTES:
            del self._loaded[idle.pop(0)]

    def _bytes(self, numbers: list[int]) -> int:
        backends = (self._loaded[number].backend for number in numbers)
        return sum(backend.nbytes for backend in backends if backend)
