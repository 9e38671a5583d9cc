"""Choose the fastest way to run a network that still agrees with float32.

Speed belongs to the machine and the network's shape, so it is measured once and remembered.
Accuracy belongs to the weights, so every checkpoint is checked.
"""

import hashlib
import json
import math
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import torch

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.machine import cache_folder, one_at_a_time, processor
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.position import POSITION
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.cpu.vectors import FEATURES
from goleague.selfplay.networks.inference import KERNELS, METHODS, PLAIN, Backend, Outputs, checked
from goleague.selfplay.networks.network import Network

_MAX_POLICY_SHIFT = 0.03  # Mean total variation: how often a sampled move could differ.
_MAX_WIN_ERROR = 0.01
_PROBES, _TURNS = 32, 4
_PROBE_WORK = 2e10  # Weights × points × positions; keeps the largest networks to a few probes.


class Autotune(NamedTuple):
    method: str  # A key of `METHODS`.
    seconds: float  # An evaluation.
    predicts_lead: bool


def autotune(network: Network, device: torch.device, rules: Go, exact: bool = False) -> Autotune:
    """With `exact`, only float32 will do. Raises PlayerError if the network does not work."""
    network._require_size(rules.size)
    work = rules.size**2 * max(1, sum(weights.numel() for weights in network.parameters()))
    positions = _probes(rules)[: int(np.clip(_PROBE_WORK / work, 2, _PROBES))]
    plain = Backend(network, device)
    inputs = plain.encode(positions, np.zeros(len(positions), np.uint8))
    prediction = plain.predict(inputs)
    reference, predicts_lead = checked(prediction, rules.size), prediction.lead is not None
    if device.type != "cpu" and _differs_on_cpu(network, inputs, reference, rules.size):
        raise LeagueError(
            f"On {device}, a network's outputs differ from the CPU's, so its games would be "
            "wrong. Give --device cpu, or try another version of torch."
        )
    costs = _costs(network, device, inputs, rules.size)
    for method in sorted(costs, key=costs.__getitem__):
        if method == PLAIN:
            break
        if not exact or method.startswith("float32"):
            with suppress(PlayerError):
                if agree(Backend(network, device, method)(inputs, rules.size), reference):
                    return Autotune(method, costs[method], predicts_lead)
    return Autotune(PLAIN, costs[PLAIN], predicts_lead)


def _differs_on_cpu(network: Network, inputs: tuple[Array, ...], found: Outputs, size: int) -> bool:
    """A model that is tied to its GPU, or that draws random numbers, cannot be compared."""
    with suppress(PlayerError):
        on_cpu = Backend(network, torch.device("cpu"))
        expected = on_cpu(inputs, size)
        return not agree(found, expected) and agree(on_cpu(inputs, size), expected)
    return False


def agree(trial: Outputs, reference: Outputs) -> bool:
    policies = [torch.from_numpy(outputs.policy).softmax(1) for outputs in (trial, reference)]
    shift = float((policies[0] - policies[1]).abs().sum(1).mean()) / 2
    win_error = float(np.abs(trial.value - reference.value).mean()) / 2
    return shift <= _MAX_POLICY_SHIFT and win_error <= _MAX_WIN_ERROR


@cache
def _probes(rules: Go) -> Array:
    """Early positions of random games. In late ones the winner is too obvious to be a test."""
    positions = np.zeros(_PROBES, POSITION)
    for index in range(_PROBES):
        game = GoState(rules, seed=index)
        for _ in range(index * 11 % _PROBES * rules.size**2 // (3 * _PROBES)):
            game.play(game.random_move())
        positions[index] = game.position
    return positions


def _costs(
    network: Network, device: torch.device, inputs: tuple[Array, ...], size: int
) -> dict[str, float]:
    """Seconds an evaluation for each method that runs at all."""
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else processor()
    facts = [hardware, device.type, torch.__version__, torch.backends.cpu.get_cpu_capability()]
    facts.append(FEATURES)
    shape = [type(network).__name__, size, [p.shape for p in network.parameters()]]
    key = hashlib.sha256(repr([facts, shape, list(METHODS)]).encode()).hexdigest()[:24]
    file = folder / f"{key}.json" if (folder := cache_folder("timings")) else None
    with one_at_a_time("timing"):
        with suppress(OSError, ValueError):
            if file:
                return dict(json.loads(file.read_text()))
        costs = _measure(network, device, inputs, size)
        with suppress(OSError):
            if file:
                file.write_text(json.dumps(costs))
        return costs


def _measure(
    network: Network, device: torch.device, inputs: tuple[Array, ...], size: int
) -> dict[str, float]:
    """The best of several turns each, so that a busy moment slows all methods alike."""
    if device.type != "cpu":  # A GPU's speed only shows on a full batch.
        inputs = tuple(np.repeat(x, 8, axis=0) for x in inputs)
    runners = {PLAIN: Backend(network, device)}
    costs = {PLAIN: min(_seconds(runners[PLAIN], inputs, size) for _ in range(2))}
    first = tuple(x[:1] for x in inputs)
    for alternatives in _candidates(network, device):
        for method in alternatives:
            with suppress(PlayerError):
                runner = Backend(network, device, method)
                costs[method] = min(_seconds(runner, first, size) for _ in range(2))
                # Emulated 16-bit arithmetic is very slow. One position shows that.
                if device.type != "cpu" or costs[method] < 0.003 + 5 * costs[PLAIN]:
                    runners[method], costs[method] = runner, math.inf
                break
    for _ in range(_TURNS):
        for method, runner in runners.items():
            with suppress(PlayerError):
                costs[method] = min(costs[method], _seconds(runner, inputs, size))
    return {method: cost for method, cost in costs.items() if cost < math.inf}


def _candidates(network: Network, device: torch.device) -> list[tuple[str, ...]]:
    """Of each tuple, the first that runs is timed. NCHW is for models that need it."""
    lower = ["bfloat16"] if device.type == "cpu" else ["float16", "bfloat16"]
    candidates = [("float32",), *((arithmetic, f"{arithmetic}/nchw") for arithmetic in lower)]
    if device.type == "cpu" and network._has_kernels:
        candidates += [(method,) for method in KERNELS]
    return candidates


def _seconds(runner: Backend, inputs: tuple[Array, ...], size: int) -> float:
    # The result is kept for good, so other programs that share the CPU must not count.
    clock = time.process_time if runner.device.type == "cpu" else time.perf_counter
    start = clock()
    runner(inputs, size)
    return (clock() - start) / len(inputs[0])
