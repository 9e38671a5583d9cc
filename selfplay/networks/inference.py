"""Run a network on arrays, on one device and in one arithmetic."""

import sys
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from goleague.selfplay.core.errors import InvalidOutputs, OutOfMemory, PlayerError, describe
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.compiled import compile_network
from goleague.selfplay.networks.compiler.program import run_programs
from goleague.selfplay.networks.cpu.vectors import HAS_INT16
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.networks.network import (
    HIGHEST_VALUE,
    LOWEST_LOGIT,
    BackendConfig,
    Forward,
    Network,
    Prediction,
)
from goleague.selfplay.networks.precision import full_precision

PLAIN = "float32/nchw"  # Any torch module can run this way.
WINOGRAD, INT16 = "float32/winograd", "int16/winograd"
KERNELS = (WINOGRAD, INT16) if HAS_INT16 else (WINOGRAD,)  # This CPU can run these of ours.
METHODS = {
    "float32": BackendConfig(torch.float32, torch.channels_last),
    PLAIN: BackendConfig(torch.float32, torch.contiguous_format),
    WINOGRAD: BackendConfig(torch.float32, torch.channels_last, winograd=True),
    INT16: BackendConfig(torch.int16, torch.channels_last, winograd=True),
    "bfloat16": BackendConfig(torch.bfloat16, torch.channels_last),
    "bfloat16/nchw": BackendConfig(torch.bfloat16, torch.contiguous_format),
    "float16": BackendConfig(torch.float16, torch.channels_last),
    "float16/nchw": BackendConfig(torch.float16, torch.contiguous_format),
}
_CALLS_BEFORE_GROWING = 100


class Outputs(NamedTuple):
    """A `Prediction` as finite float32 arrays."""

    policy: Array
    value: Array
    lead: Array  # A network that has no score head gives zeros.
    draw: Array  # So does one that predicts no draws.


class Backend:
    """A network on one device, in one arithmetic. Any thread may call it.

    When memory runs out it works in smaller batches, and raises OutOfMemory if one position is
    too much. It tries larger ones again later, since training beside it may have given some back.
    """

    def __init__(
        self, network: Network, device: torch.device, method: str = PLAIN, game: Game | None = None
    ) -> None:
        """Our own kernels are compiled for one board, so their methods need the `game`."""
        self.encoder, self.device, self.config = network.encoder, device, METHODS[method]
        self.arithmetic = method.partition("/")[0]
        self._largest_batch, self._split_calls = sys.maxsize, 0
        self._forward: Forward
        self.custom = network if isinstance(network, CustomNet) and method == PLAIN else None
        """A user's model, which knows how its outputs are read."""
        if game:
            network.require_own_weights(game)
        with reporting_memory(f"putting a network on {device}"):
            if self.config.winograd:
                assert game
                if method not in KERNELS:
                    raise PlayerError(f"this CPU cannot run it in {self.arithmetic}.")
                self._forward, self.program = compile_network(network, game, method == INT16)
            else:
                self._forward, self.program = network.for_inference(device, self.config), None
        self.policy_terms = network.policy_terms if self.program else None
        """With these, its program gives their terms in place of the policy."""
        self.nbytes = (
            self.program.weights.nbytes if self.program else network.memory_bytes(self.config)
        )

    @property
    def module(self) -> torch.nn.Module | None:
        """The torch module that it runs. It is None for a user's, and for our own kernels."""
        return self._forward if isinstance(self._forward, torch.nn.Module) else None

    @cached_property
    def batch_key(self) -> Hashable:
        """Backends with equal keys, other than None, can go through `evaluate_together`."""
        if not self.program:
            return None
        plan, weights = self.program
        return self.encoder.key, plan.input_shapes, plan.output_shapes, weights.size

    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        with reporting_memory("encoding positions"):
            return self.encoder(positions, symmetry)

    def predict(self, inputs: tuple[Array, ...]) -> Prediction:
        return self.forward(*map(torch.from_numpy, inputs))

    def forward(self, *inputs: torch.Tensor) -> Prediction:
        """Run the network on tensors. The outputs stay on the device, and are not checked."""
        if len(inputs[0]) > self._largest_batch:
            self._split_calls += 1
            if self._split_calls % _CALLS_BEFORE_GROWING == 0:
                self._largest_batch *= 2
        while True:
            batch = min(len(inputs[0]), self._largest_batch)
            try:
                with reporting_memory(f"running a network on {self.device}"):
                    return self._in_batches(inputs, batch)
            except OutOfMemory:
                if batch <= 1:
                    raise
                self._largest_batch = batch // 2

    def _in_batches(self, inputs: tuple[torch.Tensor, ...], batch: int) -> Prediction:
        try:
            with torch.inference_mode(), full_precision(self.device):
                if batch == len(inputs[0]):
                    return self._forward(*(x.to(self.device) for x in inputs))
                parts = zip(*(x.split(batch) for x in inputs), strict=True)
                answers = [self._forward(*(x.to(self.device) for x in part)) for part in parts]
                fields = zip(*answers, strict=True)
                return Prediction._make(None if f[0] is None else torch.cat(f) for f in fields)
        except PlayerError:
            raise
        except Exception as error:
            first = inputs[0].movedim(1, -1) if self.encoder.has_channels_last else inputs[0]
            raise PlayerError(
                f"it failed on a batch of inputs of shape {list(first.shape[1:])} "
                f"({describe(error)}).",
                "Are --size and the encoding the ones it was trained with?",
            ) from error

    def __call__(self, inputs: tuple[Array, ...], game: Game) -> Outputs:
        """Run the network on arrays. Raises PlayerError unless a search can use the outputs."""
        try:
            if self.program:
                return evaluate_together([self], [len(inputs[0])], inputs, game)
            if self.device.type == "cpu":
                return checked(self.predict(inputs), game)
            outputs = checked(self.predict(_padded(inputs)), game)
            return Outputs._make(output[: len(inputs[0])] for output in outputs)
        except PlayerError as error:
            if self.arithmetic == "float32":
                raise
            hint = f"{error.hint} That was in {self.arithmetic}: try --float32.".lstrip()
            raise PlayerError(error.message, hint) from error


def evaluate_together(
    backends: Sequence[Backend],
    counts: Sequence[int],
    inputs: tuple[Array, ...],
    game: Game,
    positions: Array | None = None,
) -> Outputs:
    """Give each backend its count of the inputs, in turn. They must share a `batch_key`.

    Given the `positions`, it may leave the logits of their illegal moves unwritten.
    """
    programs = [backend.program for backend in backends if backend.program]
    with reporting_memory("running a network on cpu"):
        policy, value, lead, _, _, draw = run_programs(programs, counts, inputs)
    assert policy is not None and value is not None
    if terms := backends[0].policy_terms:
        if positions is not None:
            outputs = _checked_values(policy, value, lead, draw)
            return outputs._replace(policy=terms.for_search(outputs.policy, positions, game))
        policy = terms(torch.from_numpy(policy)).numpy()
    return _checked_arrays(policy, value, lead, draw, game)


def _padded(inputs: tuple[Array, ...]) -> tuple[Array, ...]:
    """Repeat positions up to a power of two, since a GPU plans anew for each size of batch."""
    count = len(inputs[0])
    rows = np.arange(1 << (count - 1).bit_length()) % count
    return inputs if len(rows) == count else tuple(x[rows] for x in inputs)


def checked(prediction: Prediction, game: Game) -> Outputs:
    """Return the outputs as arrays. Raises PlayerError unless a search can use them."""
    policy, value = _to_array(prediction.policy), _to_array(prediction.value)
    lead, draw = (None if x is None else _to_array(x) for x in (prediction.lead, prediction.draw))
    return _checked_arrays(policy, value, lead, draw, game)


def _checked_arrays(
    policy: Array, value: Array, lead: Array | None, draw: Array | None, game: Game
) -> Outputs:
    if policy.shape[1] != game.policy_size and not game.has_sizes:
        raise PlayerError(
            f"its policy has {policy.shape[1]} moves, where {game.name} has {game.policy_size}.",
            "If it numbers moves in its own way, give it an IndexedEncoding.",
        )
    if policy.shape[1] != game.policy_size:
        raise PlayerError(
            f"its policy has {policy.shape[1]} moves, where {game.size}×{game.size} has "
            f"{game.policy_size}.",
            "Give the --size that it was trained on.",
        )
    return _checked_values(policy, value, lead, draw)


def _checked_values(policy: Array, value: Array, lead: Array | None, draw: Array | None) -> Outputs:
    lead, draw = (np.zeros_like(value) if x is None else x for x in (lead, draw))
    policy = np.maximum(policy, np.float32(LOWEST_LOGIT))  # A model may mask moves with -inf.
    if not np.isfinite(policy.sum() + value.sum() + lead.sum() + draw.sum()):
        raise InvalidOutputs("it outputs NaN or infinity. Did training diverge?")
    if np.abs(value).max() > HIGHEST_VALUE:
        raise InvalidOutputs(
            f"its value reaches {np.abs(value).max():.3g}, outside [-1, 1]. End its value head "
            "with tanh, or say what that output is, as in --heads policy,win-logit."
        )
    return Outputs(policy, value, lead, draw)


def _to_array(tensor: torch.Tensor) -> Array:
    return tensor.contiguous().cpu().numpy()
