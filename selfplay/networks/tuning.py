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

from goleague.selfplay.errors import PlayerError
from goleague.selfplay.go.game import Game
from goleague.selfplay.go.position import POSITION
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.jit import Array
from goleague.selfplay.machine import cache_folder, one_at_a_time, processor
from goleague.selfplay.networks.inference import METHODS, PLAIN, WINOGRAD, Outputs, Runner, checked
from goleague.selfplay.networks.network import Network

_MAX_POLICY_SHIFT = 0.03  # Mean total variation: how often a sampled move could differ.
_MAX_WIN_ERROR = 0.01
_PROBES = 32
_PROBE_WORK = 2e10  # Weights × points × positions; keeps the largest networks to a few probes.


class Tuning(NamedTuple):
    method: str  # A key of `METHODS`.
    seconds: float  # An evaluation.
    predicts_lead: bool


def tune(network: Network, device: torch.device, rules: Rules, exact: bool = False) -> Tuning:
    """With `exact`, only float32 will do. Raises PlayerError if the network does not work."""
    network._require_size(rules.size)
    work = rules.size**2 * max(1, sum(weights.numel() for weights in network.parameters()))
    positions = _probes(rules)[: int(np.clip(_PROBE_WORK / work, 2, _PROBES))]
    plain = Runner(network, device)
    inputs = plain.encode(positions, np.zeros(len(positions), np.uint8))
    prediction = plain.predict(inputs)
    reference, predicts_lead = checked(prediction, rules.size), prediction.lead is not None
    costs = _costs(network, device, inputs, rules.size)
    for method in sorted(costs, key=costs.__getitem__):
        if method == PLAIN:
            break
        if not exact or method.startswith("float32"):
            with suppress(PlayerError):
                if agree(Runner(network, device, method)(inputs, rules.size), reference):
                    return Tuning(method, costs[method], predicts_lead)
    return Tuning(PLAIN, costs[PLAIN], predicts_lead)


def agree(trial: Outputs, reference: Outputs) -> bool:
    policies = [torch.from_numpy(outputs.policy).softmax(1) for outputs in (trial, reference)]
    shift = float((policies[0] - policies[1]).abs().sum(1).mean()) / 2
    win_error = float(np.abs(trial.value - reference.value).mean()) / 2
    return shift <= _MAX_POLICY_SHIFT and win_error <= _MAX_WIN_ERROR


@cache
def _probes(rules: Rules) -> Array:
    """Early positions of random games. In late ones the winner is too obvious to be a test."""
    positions = np.zeros(_PROBES, POSITION)
    for index in range(_PROBES):
        game = Game(rules, seed=index)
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
    if device.type != "cpu":  # A GPU's speed only shows on a full batch.
        inputs = tuple(np.repeat(x, 8, axis=0) for x in inputs)
    costs = {PLAIN: _seconds(Runner(network, device), inputs, size, repeats=3)}
    if network._has_winograd and device.type == "cpu":
        costs[WINOGRAD] = _seconds(Runner(network, device, WINOGRAD), inputs, size, repeats=3)
    lower = ["bfloat16"] if device.type == "cpu" else ["float16", "bfloat16"]
    for arithmetic in ["float32", *lower]:
        for method in (arithmetic, f"{arithmetic}/nchw"):  # NCHW is for models that need it.
            with suppress(PlayerError):
                if method not in costs:
                    runner = Runner(network, device, method)
                    # Emulated 16-bit arithmetic is very slow. Find that out on one position.
                    one = _seconds(runner, tuple(x[:1] for x in inputs), size, repeats=1)
                    hopeless = device.type == "cpu" and one > 0.003 + 5 * costs[PLAIN]
                    costs[method] = one if hopeless else _seconds(runner, inputs, size, repeats=3)
                break
    return costs


def _seconds(runner: Runner, inputs: tuple[Array, ...], size: int, repeats: int) -> float:
    """The best time of several, after a first call that pays for setting up."""
    # The result is kept for good, so other programs that share the CPU must not count.
    clock = time.process_time if runner.device.type == "cpu" else time.perf_counter
    best = math.inf
    for _ in range(1 + repeats):
        start = clock()
        runner(inputs, size)
        best = min(best, clock() - start)
    return best / len(inputs[0])
