"""Run a file from `torch.export.save`. It is a program, which may run any code."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.exported import (
    ExportedModel,
    in_training_mode,
    is_training_step,
    opening_in_torch,
)
from goleague.selfplay.networks.heads import NamedOutputs, named_outputs
from goleague.selfplay.networks.input_forms import (
    Batches,
    DeclaredInput,
    InputForm,
    declared_board,
    declared_forms,
)

_ACCELERATOR = re.compile(rb'\{\s*"type":\s*"(cuda|mps|xpu)",\s*"index":\s*\w+\s*\}')
_SAMPLE_INPUTS = re.compile(r"sample_inputs/|example_inputs\.pt$")
_RESHAPES = ("aten.view.default", "aten.reshape.default", "aten._unsafe_view.default")
_TRIAL_ROWS = 5


class TorchExportModel(ExportedModel):
    """Calls the program's graph directly, without the guards that hold it to one batch."""

    def __init__(self, path: Path, device: torch.device) -> None:
        super().__init__()
        with opening_in_torch():
            program = torch.export.load(_for_cpu(path))
            if device.type != "cpu":
                from torch.export.passes import move_to_device_pass

                program = move_to_device_pass(program, device)
        nodes, signature = list(program.graph.nodes), program.graph_signature
        if any(is_training_step(str(node.target), _arguments(node)) for node in nodes):
            raise in_training_mode()
        examples = [node.meta.get("val") for node in nodes if node.name in signature.user_inputs]
        has_rows = [isinstance(x, Tensor) and x.dim() > 0 for x in examples]
        if not examples or sum(has_rows) != len(signature.user_inputs):
            raise PlayerError(
                "its inputs are not all tensors with a row for each position.",
                "Export a module that takes only those.",
            )
        self._declared = [DeclaredInput(tuple(map(_fixed, x.shape)), x.dtype) for x in examples]
        self._batches = _batches(examples[0].shape[0], program.range_constraints)
        self.board_size = declared_board(self._declared)

        state = {**program.state_dict, **program.constants}
        self._weights = [state[it.target] for it in signature.input_specs if it.target]
        outputs = enumerate(signature.output_specs)
        places = [place for place, it in outputs if it.kind.name == "USER_OUTPUT"]
        self._places = named_outputs(program.call_spec.out_spec.unflatten(places))
        _free_batch(program.graph_module, self._declared[0].shape[0])
        self._graph = program.graph_module.forward

    def forms(self, inputs: Sequence[Tensor]) -> Iterator[InputForm]:
        """By default an export has its example's batch. Most work with any, many times faster."""
        declared = next(declared_forms(self._declared, self._batches, inputs))
        unbounded = declared._replace(batches=Batches())
        if declared != unbounded and self._agree(declared, unbounded, inputs):
            yield unbounded
        yield declared

    def run(self, *inputs: Tensor) -> NamedOutputs:
        outputs = self._graph(*self._weights, *inputs)
        return {name: outputs[place] for name, place in self._places.items()}

    def _agree(self, ours: InputForm, theirs: InputForm, inputs: Sequence[Tensor]) -> bool:
        """Whether two forms give the same outputs on random planes, from sparse to dense."""
        generator = torch.Generator().manual_seed(0)
        shares = torch.linspace(0.1, 0.9, _TRIAL_ROWS)
        noise = (torch.rand(*x.shape[1:], _TRIAL_ROWS, generator=generator) for x in inputs)
        trial = [(it < shares).movedim(-1, 0).to(x) for it, x in zip(noise, inputs, strict=True)]
        with suppress(RuntimeError, IndexError):
            answers = (form.run(self.run, trial).values() for form in (ours, theirs))
            pairs = zip(*answers, strict=True)
            return all(a is None or a.allclose(b.reshape(a.shape), 1e-3, 1e-3) for a, b in pairs)
        return False


def _free_batch(module: Any, batch: int | None) -> None:
    """Let reshapes take any batch. At the example's batch, the graph computes what it did."""
    for node in list(module.graph.nodes):
        if str(node.target) == "aten._assert_tensor_metadata.default":
            module.graph.erase_node(node)
        elif batch and str(node.target) in _RESHAPES:
            shape = node.meta["val"].shape
            if shape and all(map(_fixed, shape)) and shape[0] % batch == 0:
                node.update_arg(1, [-1, *shape[1:]])
    module.recompile()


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


def _arguments(node: Any) -> dict[str, Any]:
    if not (schema := getattr(node.target, "_schema", None)):
        return {}
    names = [it.name for it in schema.arguments]
    return dict(zip(names, node.args, strict=False), **node.kwargs)


def _fixed(size: Any) -> int | None:
    return size if isinstance(size, int) else None


def _batches(size: Any, ranges: dict[Any, Any]) -> Batches:
    if isinstance(size, int):
        return Batches(size, size)
    if not (bounds := ranges.get(size.node.expr)):
        return Batches()
    least = int(bounds.lower) if bounds.lower > 2 else 1  # No batch is smaller than two.
    return Batches(least, int(bounds.upper)) if bounds.upper.is_Integer else Batches(least)
