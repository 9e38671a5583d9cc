"""Compile every kernel that play needs, or load it from the cache, saying how far that has got."""

from collections.abc import Callable

import numpy as np
import torch
from numba.core import event

from goleague.selfplay.core.machine import keep_freed_memory, one_at_a_time
from goleague.selfplay.games.go.features.alphago_zero import PLANES, AlphaGoZeroEncoder
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.alphago_zero import AlphaGoZeroNet
from goleague.selfplay.networks.inference import KERNELS, Backend
from goleague.selfplay.search import kernels
from goleague.selfplay.search.buffers import allocate_buffers

_RULES = Go(5, 0.5)


def _inputs() -> None:
    game = GoState(_RULES)
    game.play(game.random_move())
    for encoder in (AlphaGoZeroEncoder(), KataGoEncoder()):
        encoder(np.array([game.position]), np.zeros(1, np.uint8))


def _towers() -> None:
    network = AlphaGoZeroNet(_RULES.size, 2, 1, pooling=True)
    for method in KERNELS:
        runner = Backend(network, torch.device("cpu"), method)
        runner.predict((np.zeros((1, PLANES, _RULES.size, _RULES.size), np.uint8),))


def _search() -> None:
    hall = allocate_buffers(_RULES.size, tables=1, visits=1, cache_bytes=0)
    hall.tables[0]["position"] = position = GoState(_RULES).position
    rows, leaves, symmetry = np.zeros(0, np.int64), np.array([position]), np.zeros(0, np.uint8)
    policy, value = np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
    kernels.start_game(hall, 0)
    kernels.play_engine_move(hall, 0, 0)
    kernels.gather(hall, rows, leaves, symmetry)
    kernels.deliver(hall, rows, leaves, symmetry, policy, value, value)
    kernels.charge(hall, rows, 0.0)


_STAGES = {"search": _search, "inputs": _inputs, "towers": _towers}


class _CompileListener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[str], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, compiling: event.Event) -> None:
        function = compiling.data["dispatcher"].py_func
        if function.__module__.startswith("goleague."):
            self._on_compile(function.__name__)

    def on_end(self, _: event.Event) -> None:
        pass


def warm_up(on_compile: Callable[[str], None], first: int = 0) -> None:
    """`on_compile` hears of each function that is not in the cache.

    Processes with different values of `first` share the work, and load the rest from the cache.
    """
    keep_freed_memory()
    names = list(_STAGES)
    with event.install_listener("numba:compile", _CompileListener(on_compile)):
        for offset in range(len(names)):
            name = names[(first + offset) % len(names)]
            with one_at_a_time(f"compiling-{name}"):
                _STAGES[name]()
