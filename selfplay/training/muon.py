"""Muon (Jordan et al., 2024): momentum, made orthogonal before it is applied.

torch's own takes matrices only, and works in bfloat16, which many CPUs emulate at a crawl.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5
_ADAMS_RMS = 0.2  # Updates are scaled to it, so that one learning rate serves both (Liu, 2025).


class Muon(torch.optim.Optimizer):
    """The optimiser. It treats a convolution as a matrix with a row for each output channel."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in (x for x in group["params"] if x.grad is not None):
                state = self.state[weights]
                momentum = state.setdefault("momentum", torch.zeros_like(weights))
                momentum.lerp_(weights.grad, 1 - _MOMENTUM)
                update = orthogonalised(weights.grad.lerp(momentum, _MOMENTUM).flatten(1))
                rate = group["lr"] * _ADAMS_RMS * max(update.shape) ** 0.5
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(update.view(weights.shape), alpha=rate)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1 by Newton-Schulz iteration, and keep the vectors."""
    a, b, c = _QUINTIC
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
