"""A model that was exported with its architecture, and so needs no loader."""

import logging
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import PlayerError, describe
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.function_model import on_host
from goleague.selfplay.networks.heads import NamedOutputs
from goleague.selfplay.networks.input_forms import InputForm, working_form


class ExportedModel(nn.Module, ABC):
    """An exported file, opened on one device. It takes the arrays of any encoding that fits."""

    runs_in_torch = True
    board_size: int | None = None
    _form: InputForm | None = None

    @abstractmethod
    def forms(self, inputs: Sequence[Tensor]) -> Iterator[InputForm]:
        """Yield the ways in which it may take these inputs, the likeliest first."""

    @abstractmethod
    def run(self, *inputs: Tensor) -> NamedOutputs:
        """Run it on inputs that are in its own form."""

    def forward(self, *inputs: Tensor) -> NamedOutputs:
        if self._form is None:
            self._form = working_form(self.forms(inputs), self.run, inputs)
        return self._form.run(self.run, inputs)

    @property
    def variety(self) -> str:
        """A model that takes one position at a time is slower."""
        return f"{type(self).__name__} {self._form and self._form.batches}"

    def train(self, mode: bool = True) -> "ExportedModel":
        """Its mode was fixed by the export."""
        self.training = mode
        return self


class ExportedNet(CustomNet):
    """Opens its file anew for each device, since an export has its device written into it."""

    is_from_loader = False

    def __init__(
        self,
        open_on: Callable[[torch.device], ExportedModel],
        encoder: Encoder,
        game_name: str,
        heads: str | None,
        file_bytes: int,
    ) -> None:
        model = open_on(device := torch.device("cpu"))
        super().__init__(
            model, encoder if model.runs_in_torch else on_host(encoder), game_name, heads
        )
        self._open_on, self._device = open_on, device
        self.runs_in_torch, self.file_bytes = model.runs_in_torch, file_bytes

    @property
    def variety(self) -> str:
        return str(self.trunk.variety)

    def _move_to(self, device: torch.device) -> None:
        if device != self._device:
            self.trunk, self._device = self._open_on(device).eval(), device


def in_training_mode() -> PlayerError:
    return PlayerError(
        "it was exported in training mode, so its batch norm or dropout gives wrong outputs.",
        "Call model.eval(), and export it again.",
    )


def is_training_step(operation: str, arguments: dict[str, Any]) -> bool:
    """Whether a dropout or a batch norm differs from what it would be after eval()."""
    if "dropout" in operation:
        return arguments.get("train") is True and arguments.get("p") != 0
    has_statistics = "batch_norm" in operation and arguments.get("running_mean") is not None
    return has_statistics and arguments.get("training") is True


@contextmanager
def opening_in_torch() -> Iterator[None]:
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
