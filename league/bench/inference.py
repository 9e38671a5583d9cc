"""Compare each way to run a network on this CPU with torch's float32, in speed and in outputs."""

import math
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import torch

from goleague.league.bench.harness import B6C96, B10C128, Case, Options, say, shipped_network
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.machine import keep_freed_memory
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import KERNELS, Backend
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.search.capacity import plan_capacity

_CPU = torch.device("cpu")
_POINTS = 200_000  # The positions have about this many board points in all.
_TEMPERATURE = 0.7


def measure(options: Options) -> list[Case]:
    torch.set_num_threads(1)
    keep_freed_memory()
    cases: list[Case] = []
    networks = options.networks or [shipped_network(name) for name in (B6C96, B10C128)]
    for path, size in product(networks, options.sizes or (9, 19)):
        say(f"{path.name}, {size}×{size}")
        try:
            cases += _cases(path, size, options.games or math.ceil(_POINTS / (0.6 * size**4)))
        except PlayerError as error:
            raise LeagueError(f"{path}: {error}") from error
    return cases


def _cases(path: Path, size: int, games: int) -> Iterator[Case]:
    game = Go.with_rules(size=size)
    network, batch = load_network(path), plan_capacity(game, 1, on_gpu=False).batch
    methods = ["float32", *(["bfloat16"] * torch.cpu._is_avx512_bf16_supported()), *KERNELS]
    backends = {method: Backend(network, _CPU, method, game) for method in methods}
    positions = own_play(backends[methods[-1]], game, games)
    for backend in backends.values():  # The first call sets things up.
        backend(backend.encode(positions[:batch], np.zeros(batch, np.uint8)), game)
    seconds, same_move, win_error = (dict.fromkeys(methods, 0.0) for _ in range(3))
    for part in np.array_split(positions, math.ceil(len(positions) / batch)):
        inputs, outputs = network.encoder(part, np.zeros(len(part), np.uint8)), {}
        for method, backend in backends.items():  # They take turns, so drift favours none.
            start = time.process_time()
            outputs[method] = ours = backend(inputs, game)
            seconds[method] += time.process_time() - start
            exact = outputs["float32"]
            same_move[method] += (ours.policy.argmax(1) == exact.policy.argmax(1)).sum()
            win_error[method] += float(np.abs(ours.value - exact.value).sum()) / 2
    count = len(positions)
    for method in methods[1:]:
        details = {
            "games": games,
            "positions": count,
            "top_moves_kept": same_move[method] / count,
            "mean_win_rate_error": win_error[method] / count,
        }
        speeds = count / seconds[method], count / seconds["float32"]
        name = f"{path.name}, {size}×{size}, {method}"
        yield Case(name, "torch's float32", "evaluations per CPU second", *speeds, details)


def own_play(backend: Backend, game: Go, count: int) -> Array:
    """Return the distinct positions of `count` games of the policy, until most are decided."""
    states, rng, positions = [game.new_state() for _ in range(count)], np.random.default_rng(0), []
    for _ in range(round(0.6 * game.size**2)):
        positions.append(np.array([state.position for state in states]))
        logits = backend(backend.encode(positions[-1], np.zeros(count, np.uint8)), game).policy
        noisy = logits + _TEMPERATURE * rng.gumbel(size=logits.shape)
        noisy[:, -1] = -1e9  # It passes only if it must.
        for state, row in zip(states, noisy, strict=True):
            legal = state.legal_moves()
            state.play(int(legal[row[legal].argmax()]))
    seen = np.concatenate(positions)
    return seen[list({position.tobytes(): row for row, position in enumerate(seen)}.values())]
