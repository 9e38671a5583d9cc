"""Choose the fastest way to run a network that still agrees with float32.

Speed belongs to the machine and the network's shape, so it is measured once and remembered.
Accuracy belongs to the weights, so every checkpoint is checked.
"""

import math
import time
from collections.abc import Hashable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, source_digest
from goleague.selfplay.core.machine import processor
from goleague.selfplay.networks.cpu import interpreter
from goleague.selfplay.networks.cpu.vectors import FEATURES
from goleague.selfplay.networks.inference import (
    KERNELS,
    METHODS,
    PLAIN,
    WINOGRAD,
    Backend,
    Outputs,
    checked,
)
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.timings import remembered_timings

_MAX_POLICY_SHIFT = 0.03  # This mean total variation is how often a sampled move could differ.
_MAX_WIN_ERROR = 0.01
_MAX_LEAD_ERROR = 0.1  # This is a share of the lead's size plus one point.
_PROBES, _TURNS = 32, 4
_PROBE_WORK = 2e10  # This limits weights × points × positions, so large networks get few probes.
_SMALL_BATCH = 4  # This is what a network usually gets in a large pool.

_compiled_right: set[Hashable] = set()
"""Structures whose program has agreed with torch. Their float32 program is a quicker reference."""


class Autotune(NamedTuple):
    """How to run one network on one device."""

    method: str  # This is a key of `METHODS`.
    seconds: float  # One position takes this long.
    predicts_lead: bool
    nbytes: int  # Its weights take this much memory.
    is_compiled: bool = False  # Whether all of it runs on our kernels.


def autotune(network: Network, device: torch.device, game: Game, float32: bool = False) -> Autotune:
    """Return the fastest method whose outputs agree with float32.

    With `float32`, only methods in float32 are tried. Raises PlayerError if the network does not
    work.
    """
    network.require_game(game)
    shapes = network.weight_shapes()
    work = game.size**2 * max(1, sum(map(math.prod, shapes)))
    on_cpu = int(np.clip(_PROBE_WORK / work, 2, _PROBES))
    structure = network.structure, device
    exact = Backend(network, device, WINOGRAD if structure in _compiled_right else PLAIN, game)
    positions = _probes(game)[: on_cpu if device.type == "cpu" else _PROBES]
    inputs = exact.encode(positions, np.zeros(len(positions), np.uint8))
    prediction = exact.predict(inputs)
    reference, predicts_lead = checked(prediction, game), prediction.lead is not None
    moves = _weighed_moves(game)[: len(positions)]
    few_inputs = tuple(x[:on_cpu] for x in inputs)
    few_outputs = Outputs._make(output[:on_cpu] for output in reference)
    if device.type != "cpu" and _differs_on_cpu(network, few_inputs, few_outputs, game):
        raise LeagueError(
            f"On {device}, a network's outputs differ from the CPU's, so its games would be wrong.",
            "Give --device cpu, or try another version of torch.",
        )
    timed = _machine(device), network.variety, game.size, shapes
    costs = remembered_timings("timings", timed, lambda: _measure(network, device, inputs, game))
    for method in sorted(costs, key=costs.__getitem__):
        if method == PLAIN:
            break
        if not float32 or method.startswith("float32"):
            with suppress(PlayerError):
                backend = Backend(network, device, method, game)
                if agree(backend(inputs, game), reference, moves):
                    if backend.program and network.structure:
                        _compiled_right.add(structure)
                    facts = predicts_lead, backend.nbytes, bool(backend.program)
                    return Autotune(method, costs[method], *facts)
    return Autotune(PLAIN, costs[PLAIN], predicts_lead, network.memory_bytes(METHODS[PLAIN]))


def _differs_on_cpu(
    network: Network, inputs: tuple[Array, ...], found: Outputs, game: Game
) -> bool:
    """Return whether the CPU's outputs disagree with `found`.

    A model that is tied to its GPU, or that draws random numbers, cannot be compared and so passes.
    """
    with suppress(PlayerError):
        on_cpu = Backend(network, torch.device("cpu"))
        expected = on_cpu(inputs, game)
        moves = _weighed_moves(game)[: len(inputs[0])]
        return not agree(found, expected, moves) and agree(on_cpu(inputs, game), expected, moves)
    return False


def agree(trial: Outputs, reference: Outputs, moves: Array | bool = True) -> bool:
    """Return whether two methods' outputs are close enough to play alike, in these `moves`."""
    policies = [softmax(np.where(moves, it.policy, -np.inf), axis=1) for it in (trial, reference)]
    shift = float(np.abs(policies[0] - policies[1]).sum(1).mean()) / 2
    win_error = float(np.abs(trial.value - reference.value).mean()) / 2
    lead_error = float((np.abs(trial.lead - reference.lead) / (1 + np.abs(reference.lead))).mean())
    is_policy_close = shift <= _MAX_POLICY_SHIFT
    return is_policy_close and win_error <= _MAX_WIN_ERROR and lead_error <= _MAX_LEAD_ERROR


@cache
def _probes(game: Game) -> Array:
    """Return positions of random games, most of them early, before the winner is obvious.

    Every fourth is late, since an input such as the number of the move may grow until it hides the
    others in 16 bits.
    """
    lengths = [index * 11 % _PROBES * game.size**2 // (3 * _PROBES) for index in range(_PROBES)]
    lengths[3::4] = [game.size**2 + moves for moves in lengths[3::4]]
    return np.array([game.random_state(moves, seed).position for seed, moves in enumerate(lengths)])


@cache
def _weighed_moves(game: Game) -> Array:
    """Where most logits are of illegal moves, training may have left those at any height."""
    legal = game.legal_moves(_probes(game))
    return legal.scatter(legal.is_move, game.policy_size) | (game.policy_size <= game.max_legal)


@cache
def _machine(device: torch.device) -> list[object]:
    """Return all that a timing depends on, except the network."""
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else processor()
    software = torch.__version__, source_digest(interpreter.__name__), list(METHODS)
    return [hardware, device.type, torch.backends.cpu.get_cpu_capability(), FEATURES, software]


def _measure(
    network: Network, device: torch.device, inputs: tuple[Array, ...], game: Game
) -> dict[str, float]:
    """Return the seconds of one evaluation for each method that runs at all.

    The methods take turns, and each one's best time counts, so that a busy moment slows all alike.
    """
    if device.type != "cpu":  # A GPU's speed only shows on a full batch.
        inputs = tuple(np.repeat(x, 8, axis=0) for x in inputs)
    backends = {PLAIN: Backend(network, device)}
    costs = {PLAIN: min(_seconds(backends[PLAIN], inputs, game) for _ in range(2))}
    first = tuple(x[:1] for x in inputs)
    for alternatives in _candidates(device) if network.runs_in_torch else ():
        for method in alternatives:
            with suppress(PlayerError):
                backend = Backend(network, device, method, game)
                costs[method] = min(_seconds(backend, first, game) for _ in range(2))
                # Emulated 16-bit arithmetic is very slow. One position shows that.
                if device.type != "cpu" or costs[method] < 0.003 + 5 * costs[PLAIN]:
                    backends[method], costs[method] = backend, math.inf
                break
    for _ in range(_TURNS):
        for method, backend in backends.items():
            with suppress(PlayerError):
                costs[method] = min(costs[method], _seconds(backend, inputs, game))
    return {method: cost for method, cost in costs.items() if cost < math.inf}


def _candidates(device: torch.device) -> list[tuple[str, ...]]:
    """Return groups of methods.

    Only the first of a group that runs is timed. NCHW comes second, for models that need it.
    """
    lower = ["bfloat16"] if device.type == "cpu" else ["float16", "bfloat16"]
    candidates = [("float32",), *((arithmetic, f"{arithmetic}/nchw") for arithmetic in lower)]
    if device.type == "cpu":
        candidates += [(method,) for method in KERNELS]
    return candidates


def _seconds(backend: Backend, inputs: tuple[Array, ...], game: Game) -> float:
    """Return the time of one position. A CPU gets half of them in small batches."""
    # The result is kept for good, so other programs that share the CPU must not count.
    clock = time.process_time if backend.device.type == "cpu" else time.perf_counter
    batches = [inputs]
    if backend.device.type == "cpu":
        starts = range(0, len(inputs[0]), _SMALL_BATCH)
        batches += [tuple(x[start : start + _SMALL_BATCH] for x in inputs) for start in starts]
    start = clock()
    for batch in batches:
        backend(batch, game)
    return (clock() - start) / sum(len(batch[0]) for batch in batches)
