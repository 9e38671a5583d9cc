"""The AlphaGo Zero network (Silver et al., 2017), and its checkpoint files."""

import json
import os
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from goleague.selfplay.errors import PlayerError, describe
from goleague.selfplay.files import written_whole
from goleague.selfplay.networks.alphago_zero_inputs import PLANES, AlphaGoZeroEncoder
from goleague.selfplay.networks.formats import HEADER_KEY, VERSION, read_header
from goleague.selfplay.networks.network import Network, Prediction

_ARCHITECTURE = "alphago-zero"
_VALUE_WIDTH = 256


class AlphaGoZeroNet(Network):
    """A residual tower over 17 planes, with a policy head and a value head.

    `forward` takes planes [batch, 17, size, size] and returns a named tuple whose `policy` is
    logits [batch, size² + 1] and whose `value` is [batch], for the player to move.
    """

    board_size: int

    def __init__(self, board_size: int, blocks: int = 6, channels: int = 64) -> None:
        super().__init__()
        self.board_size, self.blocks, self.channels = board_size, blocks, channels
        self.encoder = AlphaGoZeroEncoder()
        area = board_size**2
        self.trunk = nn.Sequential(
            _Unit(PLANES, channels, 3), *(_Residual(channels) for _ in range(blocks))
        )
        self.policy = nn.Sequential(
            _Unit(channels, 2, 1), nn.Flatten(), nn.Linear(2 * area, area + 1)
        )
        self.value = nn.Sequential(
            _Unit(channels, 1, 1),
            nn.Flatten(),
            nn.Linear(area, _VALUE_WIDTH),
            nn.ReLU(),
            nn.Linear(_VALUE_WIDTH, 1),
            nn.Tanh(),
        )

    def forward(self, planes: Tensor) -> Prediction:
        features = self.trunk(planes).float()
        return Prediction(self.policy(features), self.value(features).squeeze(1))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        steps: int | None = None,
        games: int | None = None,
        hours: float | None = None,
    ) -> None:
        """Write a `.safetensors` checkpoint. It appears whole or not at all."""
        training = {"steps": steps, "games": games, "hours": hours}
        header = {
            "version": VERSION,
            "architecture": _ARCHITECTURE,
            "board_size": self.board_size,
            "blocks": self.blocks,
            "channels": self.channels,
            "training": {
                key: float(value) if key == "hours" else int(value)  # Tensors are welcome.
                for key, value in training.items()
                if value is not None
            },
        }
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        with written_whole(Path(path)) as file:
            file.write(safetensors.torch.save(weights, {HEADER_KEY: json.dumps(header)}))

    def _fold(self) -> None:
        for unit in [module for module in self.modules() if isinstance(module, _Unit)]:
            assert isinstance(unit.norm, nn.BatchNorm2d)
            unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()


def read_alphago_zero(path: Path) -> AlphaGoZeroNet:
    header = read_header(path)
    if header.get("architecture") != _ARCHITECTURE:
        raise PlayerError(
            f"its architecture {header.get('architecture')!r} is unknown. Upgrade league."
        )
    try:
        weights = safetensors.torch.load(path.read_bytes())
        if not 0 <= header["blocks"] < len(weights):
            raise ValueError(f"{header['blocks']} blocks")
        with torch.device("meta"):  # No memory is spent before the shapes are checked.
            network = AlphaGoZeroNet(header["board_size"], header["blocks"], header["channels"])
        network.load_state_dict(weights, assign=True)
    except (safetensors.SafetensorError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise PlayerError(
            f"its weights do not match its header ({describe(error)}). Save it again."
        ) from error
    return network.float().eval()


class _Unit(nn.Module):
    """Convolution, batch normalisation, an optional skip connection, ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        y: Tensor = self.norm(self.conv(x))
        return (y if skip is None else y.add_(skip)).relu_()


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = _Unit(channels, channels, 3), _Unit(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.second(self.first(x), skip=x)
        return result
