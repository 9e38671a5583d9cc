"""Compile the kernels that play needs, or load them from the cache, and report the progress."""

from collections.abc import Callable

import numpy as np
import torch
from numba.core import event

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.machine import keep_freed_memory, one_at_a_time
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.inference import KERNELS, Backend
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.search import kernels
from goleague.selfplay.search.allocation import allocate_buffers

_NO_SYMMETRY = np.zeros(1, np.uint8)


def _compile_search(game: Game) -> None:
    buffers = allocate_buffers(game, slots=1, visits=1, cache_bytes=0)
    leaves = np.zeros(1, game.kernels.position)
    rows, policy, value = np.zeros(0, np.int64), np.zeros((0, 0), np.float32), np.zeros(0, "f4")
    kernels.gather(buffers, rows, leaves, _NO_SYMMETRY)
    kernels.deliver(buffers, rows, leaves, _NO_SYMMETRY, policy, value, value, value)
    kernels.add_seconds(buffers, rows, 0.0, 0.0)
    with one_at_a_time("compiling-inputs"):  # That stage compiles the state too.
        state = game.new_state()
        buffers.slots[0]["position"], move = state.position, int(state.legal_moves()[0])
    kernels.start_game(buffers, 0)
    kernels.play_move(buffers, 0, move)


def _compile_inputs(game: Game) -> None:
    positions = np.array([game.random_state(moves=1, seed=0).position])
    for encoder in game.encoders().values():
        if encoder.is_common:
            encoder(positions, _NO_SYMMETRY)


def _compile_towers(game: Game) -> None:
    encoder = next(iter(game.encoders().values()))
    network = ResNet(game, Architecture(0, 1, inputs=encoder.name)).eval()
    with one_at_a_time("compiling-inputs"):  # The network is traced on encoded positions.
        backend = Backend(network, torch.device("cpu"), KERNELS[-1], game)
        inputs = backend.encode(np.array([game.new_state().position]), _NO_SYMMETRY)
    backend.predict(inputs)


_STAGES = {"search": _compile_search, "inputs": _compile_inputs, "towers": _compile_towers}


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Passes on the name of each of our functions that Numba begins to compile."""

    def __init__(self, on_compile: Callable[[str], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, compiling: event.Event) -> None:
        function = compiling.data["dispatcher"].py_func
        if function.__module__.startswith("goleague"):
            self._on_compile(function.__code__.co_name)

    def on_end(self, _: event.Event) -> None:
        pass


def warm_up(game: Game, on_compile: Callable[[str], None], first: int = 0) -> None:
    """Call `on_compile` for each function that is not in the cache. Any rules of the game will do.

    Processes with different values of `first` share the work, and load the rest from the cache.
    """
    keep_freed_memory()
    names = list(_STAGES)
    with event.install_listener("numba:compile", _CompileListener(on_compile)):
        for offset in range(len(names)):
            name = names[(first + offset) % len(names)]
            with one_at_a_time(f"compiling-{name}"):
                _STAGES[name](game)
