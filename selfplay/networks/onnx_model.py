"""Run an ONNX file in ONNX Runtime."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.exported import ExportedModel, in_training_mode
from goleague.selfplay.networks.function_model import ArrayFunction
from goleague.selfplay.networks.heads import NamedOutputs
from goleague.selfplay.networks.input_forms import (
    Batches,
    DeclaredInput,
    InputForm,
    declared_board,
    declared_forms,
)
from goleague.selfplay.networks.onnx_files import has_dropout, normalises_by_batch

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_TYPES = {
    "tensor(float)": torch.float32,
    "tensor(double)": torch.float64,
    **{
        f"tensor({name})": getattr(torch, name)
        for name in ("float16", "bool", "uint8", "int8", "int16", "int32", "int64")
    },
}
_ONLY_FATAL = 4  # Every other error is raised too, and need not be logged.


class OnnxModel(ExportedModel):
    """A session that computes on as many threads as torch does, or on the device's GPU."""

    runs_in_torch = False

    def __init__(self, source: Path | bytes, device: torch.device) -> None:
        """`source` is a file, or a model that was held in one."""
        super().__init__()
        self._session = _open_session(source, device)
        model = source.read_bytes() if isinstance(source, Path) else source
        if normalises_by_batch(model):
            raise in_training_mode()
        inputs = self._session.get_inputs()
        self._input_names = [it.name for it in inputs]
        self._output_names = [it.name for it in self._session.get_outputs()]
        self._declared = list(map(_declared, inputs))
        self._function = ArrayFunction(self._run_session)
        self._may_be_random = has_dropout(model)
        self.board_size = declared_board(self._declared)

    def forward(self, *inputs: Tensor) -> NamedOutputs:
        """A dropout's mode is one of its inputs, and shows only when it runs."""
        outputs = super().forward(*inputs)
        if self._may_be_random:
            pairs = zip(outputs.values(), super().forward(*inputs).values(), strict=True)
            if not all(a is None or a.allclose(b, 1e-3, 1e-3, equal_nan=True) for a, b in pairs):
                raise in_training_mode()
            self._may_be_random = False
        return outputs

    def forms(self, inputs: Sequence[Tensor]) -> Iterator[InputForm]:
        fixed = next((it.shape[0] for it in self._declared if it.shape and it.shape[0]), None)
        return declared_forms(self._declared, Batches(fixed, fixed) if fixed else Batches(), inputs)

    def run(self, *inputs: Tensor) -> NamedOutputs:
        outputs: NamedOutputs = self._function(*inputs)
        return outputs

    def _run_session(self, *inputs: Array) -> dict[str, Any]:
        try:
            outputs = self._session.run(None, dict(zip(self._input_names, inputs, strict=True)))
        except Exception as error:
            if "Failed to allocate memory" in str(error):
                raise MemoryError(str(error)) from error
            raise
        return dict(zip(self._output_names, outputs, strict=True))


def _declared(argument: Any) -> DeclaredInput:
    if argument.type not in _TYPES:
        raise PlayerError(
            f"its input {argument.name!r} is a {argument.type}.", "Export it with float32 inputs."
        )
    shape = tuple(size if isinstance(size, int) and size > 0 else None for size in argument.shape)
    return DeclaredInput(shape, _TYPES[argument.type])


def _open_session(source: Path | bytes, device: torch.device) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = torch.get_num_threads(), 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_cpu_mem_arena = False  # Each network of a pool would keep its largest batch.
    options.log_severity_level = _ONLY_FATAL
    providers: list[Any] = [_CPU]
    if device.type == "cuda" and _CUDA in runtime.get_available_providers():
        cuda = {
            "device_id": device.index or 0,
            "use_tf32": 0,
            "cudnn_conv_algo_search": "HEURISTIC",
            "arena_extend_strategy": "kSameAsRequested",
        }
        providers.insert(0, (_CUDA, cuda))
    try:
        session = runtime.InferenceSession(source, options, providers=providers)
    except Exception as error:
        raise PlayerError(
            f"ONNX Runtime {runtime.__version__} cannot open it ({describe(error)}).",
            "It may be half-written, lack its file of external data, or need a later ONNX Runtime.",
        ) from error
    if device.type == "cuda" and _CUDA not in session.get_providers():
        _warn_of_cpu()
    return session


@cache
def _warn_of_cpu() -> None:
    print(
        "Warning: ONNX files run on the CPU, since this ONNX Runtime cannot use the GPU. Install "
        "onnxruntime-gpu, for torch's version of CUDA, in place of onnxruntime.",
        file=sys.stderr,
    )


def _runtime() -> ModuleType:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # By default it reports to Microsoft.
    try:
        import onnxruntime
    except ImportError as error:
        raise PlayerError(
            "it is an ONNX file, and ONNX Runtime is not installed.",
            'It needs Python 3.14 or older. In a clone of league, run: pip install ".[onnx]"',
        ) from error
    runtime: ModuleType = onnxruntime
    return runtime
