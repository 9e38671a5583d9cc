"""A model that is a function of NumPy arrays, as those of JAX and TensorFlow can be."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.heads import NamedOutputs, named_outputs
from goleague.selfplay.networks.inference import Backend, Outputs


class ArrayFunction(nn.Module):
    """Gives a function arrays, and returns its outputs as tensors."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self._function = function

    def forward(self, *inputs: Tensor) -> NamedOutputs:
        arrays = (np.array(x.cpu().numpy(), order="C") for x in inputs)
        outputs = named_outputs(self._function(*arrays))
        return {key: _as_tensor(output, inputs[0].device) for key, output in outputs.items()}


def _as_tensor(output: Any, device: torch.device) -> Tensor | None:
    if isinstance(output, Tensor):
        return output.to(device)
    if not hasattr(output, "__array__") or (array := np.asarray(output)).dtype.kind in "OSU":
        return None
    return torch.from_numpy(array.astype(np.float32)).to(device)


def on_host(encoder: Encoder) -> Encoder:
    """Return the encoder for a model outside torch, whose search trees stay on the CPU."""
    private = copy.copy(encoder)
    private.on_device = None
    return private


class FunctionNet(CustomNet):
    """A function that a loader returned. It chooses its own device and arithmetic."""

    runs_in_torch = False

    def __init__(
        self,
        function: Callable[..., Any],
        encoder: Encoder,
        game_name: str,
        heads: str | None,
        source: tuple[str, int],
    ) -> None:
        """`source` is the loader's name, and the size of the checkpoint in bytes."""
        super().__init__(ArrayFunction(function), on_host(encoder), game_name, heads)
        self._loader, self.file_bytes = source
        size = getattr(function, "board_size", None)
        self.board_size = size if isinstance(size, int) else None

    @property
    def variety(self) -> str:
        return str(self._loader)

    def require_own_weights(self, game: Game) -> None:
        """A module is copied, but a function may use a model that its loader fills again."""
        if (earlier := _latest.get(self._loader)) and not earlier.is_repeated():
            raise LeagueError(
                f"Each checkpoint that {self._loader} loads changes the one before.",
                "It must build a new model for each, and not put new weights into the same one.",
            )
        positions = np.array([game.random_state(moves, seed=0).position for moves in (5, 6)])
        backend = Backend(self, torch.device("cpu"))
        run = partial(backend, backend.encode(positions, np.zeros(2, np.uint8)), game)
        if (sample := _Sample(run, run())).is_repeated():  # A model may be random.
            _latest[self._loader] = sample

    def _run(self, planes: Tensor, *rest: Tensor) -> NamedOutputs:
        """Pad the batch to a power of two, since JAX compiles anew for each size."""
        count = len(planes)
        padded = 1 << (count - 1).bit_length()
        rows = torch.arange(padded, device=planes.device) % count
        outputs: NamedOutputs = super()._run(planes[rows], *(x[rows] for x in rest))
        return {
            key: output[:count] if output is not None and output.shape[:1] == (padded,) else None
            for key, output in outputs.items()
        }


class _Sample(NamedTuple):
    """What a network said of some positions when it was loaded."""

    run: Callable[[], Outputs]
    outputs: Outputs

    def is_repeated(self) -> bool:
        pairs = zip(self.run(), self.outputs, strict=True)
        return all(np.allclose(now, then, rtol=1e-3, atol=1e-3) for now, then in pairs)


_latest: dict[str, _Sample] = {}
"""By loader."""
