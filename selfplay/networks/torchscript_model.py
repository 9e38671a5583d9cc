"""Run a file from `torch.jit.save`. It is a program, which may run any code."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from goleague.selfplay.networks.exported import (
    ExportedModel,
    in_training_mode,
    is_training_step,
    opening_in_torch,
)
from goleague.selfplay.networks.heads import NamedOutputs, named_outputs
from goleague.selfplay.networks.input_forms import InputForm, undeclared_forms

_FLOATS = (torch.float32, torch.float16, torch.float64)


class TorchScriptModel(ExportedModel):
    """The file does not say what inputs it takes, so they are tried."""

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__()
        with opening_in_torch():
            self.module = torch.jit.load(path, map_location=device).eval()
            _move_constants(self.module, device)
            graph = self.module.inlined_graph
        # Code under an `if` is not looked at. A scripted module has some, which eval() turns off.
        if any(is_training_step(node.kind(), _arguments(node)) for node in graph.nodes()):
            raise in_training_mode()
        size = getattr(self.module, "board_size", None)
        self.board_size = size if isinstance(size, int) else None

    def forms(self, inputs: Sequence[Tensor]) -> Iterator[InputForm]:
        own = [it.dtype for it in self.module.parameters() if it.is_floating_point()]
        return undeclared_forms(list(dict.fromkeys([*own[:1], *_FLOATS])), inputs)

    def run(self, *inputs: Tensor) -> NamedOutputs:
        try:
            with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
                return named_outputs(self.module(*inputs))
        except RuntimeError as error:  # Its text is a long traceback, with the cause at the end.
            raise RuntimeError(str(error).strip().rpartition("\nRuntimeError: ")[2]) from error


def _move_constants(module: Any, device: torch.device) -> None:
    """Tracing writes the device into the code of each tensor that `forward` makes."""
    for part in module.modules():
        for method in part._c._method_names():
            for node in part._c._get_method(method).graph.findAllNodes("prim::Constant"):
                if node.output().type().kind() == "DeviceObjType":
                    node.s_("value", str(device))


def _arguments(node: Any) -> dict[str, Any]:
    if not re.match("aten::.*(dropout|batch_norm)", node.kind()):
        return {}
    names = [it.name for it in torch._C.parse_schema(node.schema()).arguments]
    values = [
        it.toIValue() if it.node().kind() == "prim::Constant" else "variable"
        for it in node.inputs()
    ]
    return dict(zip(names, values, strict=False))
