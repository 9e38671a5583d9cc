"""The AlphaGo Zero network (Silver et al., 2017), its variants, and their checkpoint files."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import cast

import safetensors.torch
import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.games.go.features import alphago as alphago
from goleague.selfplay.games.go.features import katago as katago
from goleague.selfplay.games.go.features.alphago_zero import PLANES, AlphaGoZeroEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.cpu import tower as cpu
from goleague.selfplay.networks.formats import HEADER_KEY, VERSION, read_header
from goleague.selfplay.networks.layers import Tower, ValueHead, fold_units, policy_head
from goleague.selfplay.networks.network import Encoder, Network, Prediction

_FAMILY = "alphago-zero"
_MISMATCHES = (
    safetensors.SafetensorError,
    KeyError,
    LeagueError,
    RuntimeError,
    TypeError,
    ValueError,
)
_INPUTS: dict[str, tuple[Encoder, int, int]] = {
    "alphago-zero": (AlphaGoZeroEncoder(), PLANES, 0),
    "katago": (katago.KataGoEncoder(), katago.PLANES, katago.GLOBALS),
    "alphago": (alphago.AlphaGoEncoder(), alphago.PLANES, 0),
}


class AlphaGoZeroNet(Network):
    """By default a residual tower over 17 planes, with a policy head and a value head.

    `forward` takes planes [batch, 17, size, size] and returns a named tuple whose `policy` is
    logits [batch, size² + 1] and whose `value` is [batch], for the player to move. The keywords
    are the flags of `league train`. With KataGo's `inputs` it takes 22 planes and 19 features.
    """

    board_size: int
    trunk: nn.ModuleList

    def __init__(
        self,
        board_size: int,
        blocks: int = 6,
        channels: int = 64,
        *,
        architecture: str = "dual-res",
        inputs: str = "alphago-zero",
        pooling: bool = False,
        auxiliary: bool = False,
    ) -> None:
        super().__init__()
        self.board_size = board_size
        self._design = design = Architecture(
            blocks, channels, architecture, inputs, pooling, auxiliary
        )
        self.encoder, planes, features = _INPUTS[inputs]
        self._planes = [planes]  # Of each tower.
        if architecture.startswith("sep"):
            self._planes.insert(0, alphago.POLICY_PLANES if inputs == "alphago" else planes)
        self.trunk = nn.ModuleList(Tower(design, count, features) for count in self._planes)
        self.policy = policy_head(design, board_size**2)
        self.value = ValueHead(design, board_size)

    def forward(self, planes: Tensor, features: Tensor | None = None) -> Prediction:
        towers = [self._tower(index, planes, features) for index in range(len(self.trunk))]
        return Prediction(self.policy(towers[0]), *self.value(towers[-1]))

    def _tower(self, index: int, planes: Tensor, features: Tensor | None = None) -> Tensor:
        output: Tensor = self.trunk[index](planes[:, : self._planes[index]], features)
        return output

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        steps: int | None = None,
        games: int | None = None,
        hours: float | None = None,
        komi: float | None = None,
        ko: str | None = None,
        suicide: bool | None = None,
    ) -> None:
        """Write a `.safetensors` checkpoint. It appears whole or not at all.

        Given any of the rules that it was trained under, it is rated under them by default.
        """
        training = {"steps": steps, "games": games, "hours": hours}
        header = {
            "version": VERSION,
            "architecture": _FAMILY,
            "board_size": self.board_size,
            "design": asdict(self._design),
            "training": {
                key: float(value) if key == "hours" else int(value)  # Tensors are welcome.
                for key, value in training.items()
                if value is not None
            },
        }
        if (komi, ko, suicide) != (None, None, None):
            rules = Go.with_rules(size=self.board_size, komi=komi, ko=ko, suicide=suicide)
            header["rules"] = {"komi": rules.komi, "ko": rules.ko, "suicide": bool(rules.suicide)}
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        with written_whole(Path(path)) as file:
            file.write(safetensors.torch.save(weights, {HEADER_KEY: json.dumps(header)}))

    def _fold(self) -> None:
        fold_units(self)

    @property
    def _has_kernels(self) -> bool:
        return True

    def _rebuilt_trunk(self, dtype: torch.dtype) -> nn.Module:
        return nn.ModuleList(cpu.WinogradTower(cast(Tower, tower), dtype) for tower in self.trunk)


def read_alphago_zero(path: Path) -> AlphaGoZeroNet:
    header = read_header(path)
    if header.get("architecture") != _FAMILY:
        raise PlayerError(
            f"its architecture {header.get('architecture')!r} is unknown. Upgrade league."
        )
    try:
        weights = safetensors.torch.load(path.read_bytes())
        with torch.device("meta"):  # No memory is spent before the shapes are checked.
            network = AlphaGoZeroNet(header["board_size"], **header["design"])
        network.load_state_dict(weights, assign=True)
    except _MISMATCHES as error:
        raise PlayerError(
            f"its weights do not match its header ({describe(error)}). Save it again."
        ) from error
    return network.float().eval()
