"""Open TorchScript and torch.export files. Both are programs, which may run any code."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.networks.exported import ExportedModel, in_training_mode
from goleague.selfplay.networks.heads import NamedOutputs, named_outputs
from goleague.selfplay.networks.input_forms import (
    Batches,
    DeclaredInput,
    InputForm,
    declared_board,
    declared_forms,
    undeclared_forms,
)

_FLOATS = (torch.float32, torch.float16, torch.float64)
_ACCELERATOR = re.compile(rb'\{\s*"type":\s*"(cuda|mps|xpu)",\s*"index":\s*\w+\s*\}')
_SAMPLE_INPUTS = re.compile(r"sample_inputs/|example_inputs\.pt$")


class TorchScriptModel(ExportedModel):
    """A file from `torch.jit.save`. It does not say what inputs it takes, so they are tried."""

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__()
        with _opening():
            self.module = torch.jit.load(path, map_location=device).eval()
            _move_constants(self.module, device)
            graph = self.module.inlined_graph
        # Code under an `if` is not looked at. A scripted module has some, which eval() turns off.
        if any(_trains(node.kind(), _script_arguments(node)) for node in graph.nodes()):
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


def _script_arguments(node: Any) -> dict[str, Any]:
    if not re.match("aten::.*(dropout|batch_norm)", node.kind()):
        return {}
    names = [it.name for it in torch._C.parse_schema(node.schema()).arguments]
    values = [
        it.toIValue() if it.node().kind() == "prim::Constant" else "variable"
        for it in node.inputs()
    ]
    return dict(zip(names, values, strict=False))


def _trains(operation: str, arguments: dict[str, Any]) -> bool:
    """Whether a dropout or a batch norm differs from what it would be after eval()."""
    if "dropout" in operation:
        return arguments.get("train") is True and arguments.get("p") != 0
    has_statistics = "batch_norm" in operation and arguments.get("running_mean") is not None
    return has_statistics and arguments.get("training") is True


class TorchExportModel(ExportedModel):
    """A file from `torch.export.save`."""

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__()
        with _opening():
            program = torch.export.load(_for_cpu(path))
            if device.type != "cpu":
                from torch.export.passes import move_to_device_pass

                program = move_to_device_pass(program, device)
            self.module = program.module()
        nodes = list(program.graph.nodes)
        if any(_trains(str(node.target), _export_arguments(node)) for node in nodes):
            raise in_training_mode()
        names = program.graph_signature.user_inputs
        examples = [it.meta["val"] for it in nodes if it.op == "placeholder" and it.name in names]
        if not all(isinstance(x, Tensor) and x.dim() for x in examples) or not examples:
            raise PlayerError("its inputs are not all tensors with a row for each position.")
        self._declared = [DeclaredInput(tuple(map(_fixed, x.shape)), x.dtype) for x in examples]
        self._batches = _batches(examples[0].shape[0], program.range_constraints)
        self._structure = program.call_spec.in_spec
        self.board_size = declared_board(self._declared)

    def forms(self, inputs: Sequence[Tensor]) -> Iterator[InputForm]:
        return declared_forms(self._declared, self._batches, inputs)

    def run(self, *inputs: Tensor) -> NamedOutputs:
        arguments, keywords = self._structure.unflatten(inputs)
        return named_outputs(self.module(*arguments, **keywords))


def _for_cpu(path: Path) -> io.BytesIO:
    """Return a copy of the archive that names no GPU, since torch would insist on that one."""
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        for name in source.namelist():
            data = b"" if _SAMPLE_INPUTS.search(name) else source.read(name)
            if name.endswith(".json"):
                data = _ACCELERATOR.sub(b'{"type": "cpu", "index": null}', data)
            target.writestr(name, data)
    copy.seek(0)
    return copy


def _export_arguments(node: Any) -> dict[str, Any]:
    if not (schema := getattr(node.target, "_schema", None)):
        return {}
    return dict(zip([it.name for it in schema.arguments], node.args, strict=False)) | node.kwargs


def _fixed(size: Any) -> int | None:
    return size if isinstance(size, int) else None


def _batches(size: Any, ranges: dict[Any, Any]) -> Batches:
    if isinstance(size, int):
        return Batches(size, size)
    if not (bounds := ranges.get(size.node.expr)):
        return Batches()
    least = int(bounds.lower) if bounds.lower > 2 else 1  # No batch is smaller than two.
    return Batches(least, int(bounds.upper)) if bounds.upper.is_Integer else Batches(least)


@contextmanager
def _opening() -> Iterator[None]:
    """Keep torch's warnings and tracebacks from the user, and give one line in their place."""
    log = logging.getLogger("torch.export")
    was_disabled, log.disabled = log.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:
        raise PlayerError(
            f"torch {torch.__version__} cannot open it ({describe(error)}).",
            "It may be damaged, or come from another version of torch.",
        ) from error
    finally:
        log.disabled = was_disabled
