"""Our own network, after AlphaGo Zero's (Silver et al., 2017), and its checkpoint files."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.formats import HEADER_KEY, VERSION, game_in, read_header
from goleague.selfplay.networks.layers import (
    ConvTower,
    GroupedPolicy,
    ValueHead,
    fold_units,
    policy_head,
)
from goleague.selfplay.networks.network import Forward, Network, Prediction
from goleague.selfplay.networks.policy_terms import PolicyTerms
from goleague.selfplay.networks.skeleton import with_weights

_FAMILY = "alphago-zero"
_MISMATCHES = (
    safetensors.SafetensorError,
    KeyError,
    LeagueError,
    RuntimeError,
    TypeError,
    ValueError,
)


class ResNet(Network):
    """A tower of convolutions with a policy head and a value head, for any game."""

    board_size: int
    trunk: nn.ModuleList

    def __init__(self, game: Game, architecture: Architecture) -> None:
        super().__init__()
        self.game_name, self.board_size, self.architecture = game.name, game.size, architecture
        self.structure = game.name, game.size, architecture
        encoders = game.encoders()
        if architecture.inputs not in encoders:
            raise LeagueError(
                f"inputs must be one of {', '.join(encoders)}; not {architecture.inputs!r}."
            )
        self.encoder = encoder = encoders[architecture.inputs]
        self._planes = [encoder.planes]  # Each tower sees this many planes.
        if architecture.architecture.startswith("sep"):
            self._planes.insert(0, encoder.policy_planes)
        towers = (ConvTower(architecture, planes, encoder.features) for planes in self._planes)
        self.trunk = nn.ModuleList(towers)
        self.policy = policy_head(architecture, game)
        self.value = ValueHead(architecture, game)

    @property
    def policy_terms(self) -> PolicyTerms | None:
        return self.policy.logits if isinstance(self.policy, GroupedPolicy) else None

    def forward(self, planes: Tensor, features: Tensor | None = None) -> Prediction:
        prediction, terms = self.heads(planes, features), self.policy_terms
        return prediction._replace(policy=terms(prediction.policy)) if terms else prediction

    def for_tracing(self, inputs: Sequence[Tensor]) -> Forward:
        return self.heads

    def heads(self, planes: Tensor, features: Tensor | None = None) -> Prediction:
        """Return what the heads give. With `policy_terms`, the policy is only those terms."""
        towers = [self.tower(index, planes, features) for index in range(len(self.trunk))]
        return Prediction(self.policy(towers[0]), **self.value(towers[-1])._asdict())

    def tower(self, index: int, planes: Tensor, features: Tensor | None = None) -> Tensor:
        """Run the only tower, or with separate ones the policy's (0) or the value's (1)."""
        output: Tensor = self.trunk[index](planes[:, : self._planes[index]], features)
        return output

    def write(
        self,
        path: str | os.PathLike[str],
        trained_for: Game | None = None,
        **training: float | None,
    ) -> None:
        """Write a `.safetensors` checkpoint. It appears whole or not at all.

        `training` may give its `steps`, `games` and `hours`.
        """
        with written_whole(Path(path)) as file:
            file.write(self.as_bytes(trained_for, **training))

    def as_bytes(self, trained_for: Game | None = None, /, **training: float | None) -> bytes:
        """Return the contents of the checkpoint that `write` makes."""
        header = {
            "version": VERSION,
            "architecture": _FAMILY,
            "board_size": self.board_size,
            "design": asdict(self.architecture),
            "training": {
                key: float(value) if key == "hours" else int(value)  # A value may be a tensor.
                for key, value in training.items()
                if value is not None
            },
        }
        kind = load_game(self.game_name)
        if kind.name != DEFAULT_GAME:
            header |= {"game": kind.name, "game_version": kind.version}
        if trained_for:
            header["rules"] = {k: rule for k, rule in trained_for.rules.items() if k != "size"}
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        return safetensors.torch.save(weights, {HEADER_KEY: json.dumps(header)})

    def fold_layers(self) -> None:
        fold_units(self)


def read_resnet(path: Path) -> ResNet:
    header = read_header(path)
    if header.get("architecture") != _FAMILY:
        raise PlayerError(
            f"its architecture {header.get('architecture')!r} is unknown. Upgrade league."
        )
    game = game_in(header)
    try:
        weights = safetensors.torch.load(path.read_bytes())
        skeleton = _skeleton(game, header["board_size"], Architecture(**header["design"]))
        constants = {name: x for name, x in skeleton.named_buffers() if not x.is_meta}
        network = with_weights(skeleton, weights | constants)
    except _MISMATCHES as error:
        raise PlayerError(
            f"its weights do not match its header ({describe(error)}). Save it again."
        ) from error
    return network


@lru_cache(8)
def _skeleton(game: type[Game], size: int, architecture: Architecture) -> ResNet:
    with torch.device("meta"):  # No memory is spent before the shapes are checked.
        return ResNet(game.with_rules(size=size), architecture).eval()
