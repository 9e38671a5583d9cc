"""Compile the parts of a module that cannot be compiled whole."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import torch
from torch import Tensor, nn

from goleague.selfplay.networks.compiler.graph import Untraceable
from goleague.selfplay.networks.compiler.plan import Plan
from goleague.selfplay.networks.compiler.program import Program
from goleague.selfplay.networks.compiler.tracing import named_weights, trace
from goleague.selfplay.networks.cpu.steps import Op


def compile_submodules(module: nn.Module, inputs: Sequence[Tensor], is_int16: bool) -> None:
    """Replace the `forward` of the largest parts that can be traced and have a 3×3 convolution.

    Raises Untraceable if there are none.
    """
    calls, pending, count = _calls(module, inputs), list(module.children()), 0
    while pending:
        part = pending.pop()
        if forward := _compiled(part, calls.pop(part, []), len(inputs[0]), is_int16):
            part.forward, count = forward, count + 1
        else:
            pending += part.children()
    if not count:
        raise Untraceable("it has no convolution that the kernels can run")


def _calls(module: nn.Module, inputs: Sequence[Tensor]) -> dict[nn.Module, list[Any]]:
    """Return the arguments of each call of each part.

    None stands for a call with keywords, or with an argument or a result that is not a tensor.
    """
    calls: dict[nn.Module, list[Any]] = defaultdict(list)

    def note(part: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any) -> None:
        is_plain = not kwargs and all(isinstance(x, Tensor) for x in (*args, output))
        calls[part].append(args if is_plain else None)

    with ExitStack() as hooks, torch.inference_mode():
        for part in module.modules():
            if not isinstance(part, torch.jit.ScriptModule):  # It allows no hooks.
                hooks.enter_context(part.register_forward_hook(note, with_kwargs=True))
        module(*(x.float() for x in inputs))
    return calls


def _compiled(
    part: nn.Module, calls: list[Any], batch: int, is_int16: bool
) -> Callable[..., Tensor | None] | None:
    if len(calls) != 1 or not calls[0] or any(x.shape[:1] != (batch,) for x in calls[0]):
        return None
    with suppress(Untraceable):
        plan = Plan(trace(part, part.forward, calls[0]), is_int16)
        if Op.WINOGRAD in plan.steps["op"]:
            program = Program(plan, plan.pack(named_weights(part)))
            return lambda *inputs: program(*inputs)[0]
    return None
