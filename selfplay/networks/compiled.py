"""Run a network on our own CPU kernels: all of it if possible, or else its convolutions."""

import copy
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import numpy as np
import torch

from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.compiler.graph import Untraceable
from goleague.selfplay.networks.compiler.plan import Plan
from goleague.selfplay.networks.compiler.program import Program
from goleague.selfplay.networks.compiler.submodules import compile_submodules
from goleague.selfplay.networks.compiler.tracing import named_weights, trace
from goleague.selfplay.networks.network import Forward, Network, Prediction

_plans: dict[Hashable, Plan] = {}


def compile_network(network: Network, game: Game, is_int16: bool) -> tuple[Forward, Program | None]:
    """Return a function that runs the network, and its program if all of it was compiled.

    Raises PlayerError if no part of it can be compiled.
    """
    try:
        if network.training:
            network = copy.deepcopy(network).eval()
        try:
            plan = _plan(network, game, is_int16)
        except Untraceable:
            return _compile_parts(network, game, is_int16), None
        program = Program(plan, plan.pack(named_weights(network)))
    except Exception as error:
        raise PlayerError(f"it cannot run on league's kernels ({describe(error)}).") from error

    def forward(*inputs: torch.Tensor) -> Prediction:
        prediction = Prediction._make(program(*inputs))
        return prediction._replace(policy=terms(prediction.policy)) if terms else prediction

    terms = network.policy_terms
    return forward, program


def _plan(network: Network, game: Game, is_int16: bool) -> Plan:
    if plan := _plans.get(key := (network.structure, game.size, is_int16)):
        return plan
    inputs = _sample_inputs(network, game)
    with _without_torchs_compilers():
        plan = Plan(trace(network, network.for_tracing(inputs), inputs), is_int16)
    if network.structure and plan.is_reusable:
        _plans[key] = plan
    return plan


@contextmanager
def _without_torchs_compilers() -> Iterator[None]:
    """TorchScript may fuse operations unseen, and torch.compile would compile the tracer itself."""
    is_loaded = "torch._dynamo" in sys.modules  # Importing it takes seconds.
    eager = torch.compiler.set_stance("force_eager") if is_loaded else nullcontext()
    with eager, torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
        yield


def _compile_parts(network: Network, game: Game, is_int16: bool) -> Forward:
    if any(hasattr(part, "_orig_mod") or part._compiled_call_impl for part in network.modules()):
        raise Untraceable("torch.compile cannot call the kernels")
    private = copy.deepcopy(network)
    compile_submodules(private, _sample_inputs(network, game), is_int16)
    return lambda *inputs: private(*(x.float() for x in inputs))


def _sample_inputs(network: Network, game: Game) -> list[torch.Tensor]:
    positions = _sample_positions(game)
    inputs = network.encoder(positions, np.zeros(len(positions), np.uint8))
    return [torch.from_numpy(x).float().contiguous() for x in inputs]


@cache
def _sample_positions(game: Game) -> Array:
    return np.array([game.random_state(moves, seed=0).position for moves in (1, 2)])
