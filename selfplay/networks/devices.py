"""Choose the device for networks. `auto` takes an accelerator only if it agrees with the CPU."""

import copy
import sys
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.precision import full_precision
from goleague.selfplay.networks.resnet import ResNet

_CPU = torch.device("cpu")
_SIZE, _POSITIONS = 9, 16
# As shares of the CPU's. Rounding can tip a ReLU, which moves a gradient far more than an output.
_TOLERANCES = {"outputs": 0.002, "gradients": 0.05}


def _to_stderr(text: str) -> None:
    print(f"Warning: {text}", file=sys.stderr)


def choose_device(
    name: str, place: int = 0, trains: bool = False, warn: Callable[[str], None] = _to_stderr
) -> torch.device:
    """Unless the name says which CUDA device, processes take them in turn by their `place`."""
    present = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    kind, _, index = name.partition(":")
    if name == "auto":
        kind = next(kind for kind, count in present.items() if count)
    if kind not in present or not (index or "0").isdecimal():
        raise LeagueError(f"--device must be auto, cpu, cuda, cuda:N or mps, not {name!r}.")
    if int(index or 0) >= present[kind]:
        raise LeagueError(
            f"--device {name}: torch {torch.__version__} finds no such device. Use --device auto."
        )
    device = torch.device(f"cuda:{index or place % present[kind]}" if kind == "cuda" else kind)
    if name == "auto" and kind != "cpu" and (fault := _fault_of(device, trains)):
        warn(
            f"The CPU is used in place of {device}, where {fault}. Another version of torch may "
            f"mend that; --device {kind} skips this check."
        )
        return _CPU
    return device


def training_layout(device: torch.device) -> torch.memory_format:
    """Channels-last is faster, but on MPS torch gets BatchNorm's gradients wrong in it."""
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


@cache
def _fault_of(device: torch.device, trains: bool) -> str | None:
    """Found with two small networks, which between them have every kind of layer that we train."""
    for has_extras in (False, True):
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            architecture = Architecture(2, 16, pooling=has_extras, auxiliary=has_extras)
            network = ResNet(load_game(DEFAULT_GAME).with_rules(size=_SIZE), architecture)
            planes = torch.rand(_POSITIONS, network.encoder.planes, _SIZE, _SIZE).round()
        for what, compute in (("outputs", _outputs), ("gradients", _gradients))[: 1 + trains]:
            expected = compute(copy.deepcopy(network), planes, _CPU)
            try:
                found = compute(copy.deepcopy(network), planes, device)
            except Exception as error:
                return f"a small network fails ({describe(error)})"
            if not _are_close(found, expected, _TOLERANCES[what]):
                return f"a small network's {what} differ from the CPU's"
    return None


def _outputs(network: ResNet, planes: Tensor, device: torch.device) -> list[Tensor]:
    with torch.no_grad(), full_precision(device):
        prediction = network.eval().to(device)(planes.to(device))
    return [output.cpu() for output in prediction if output is not None]


def _gradients(network: ResNet, planes: Tensor, device: torch.device) -> list[Tensor]:
    layout = training_layout(device)
    network.train().to(device, memory_format=layout)  # type: ignore[call-overload]
    with torch.enable_grad(), full_precision(device):
        prediction = network(planes.to(device).contiguous(memory_format=layout))
        losses = [(output - 0.5).square().mean() for output in prediction if output is not None]
        gradients = torch.autograd.grad(torch.stack(losses).sum(), list(network.parameters()))
    return [gradient.cpu() for gradient in gradients]


def _are_close(found: list[Tensor], expected: list[Tensor], tolerance: float) -> bool:
    """Tensor by tensor. One that is nearly zero is judged by the size of the largest."""
    floor = 1e-3 * max(float(tensor.norm()) for tensor in expected)
    return all(
        float((ours - theirs).norm()) <= tolerance * max(float(theirs.norm()), floor)
        for ours, theirs in zip(found, expected, strict=True)
    )
