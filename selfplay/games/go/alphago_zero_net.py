"""Our own network for Go, as users build it."""

import os

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet


class AlphaGoZeroNet(ResNet):
    """AlphaGo Zero's network: by default a residual tower over 17 planes, with two heads.

    `forward` takes planes [batch, 17, size, size] and returns a named tuple whose `policy` is
    logits [batch, size² + 1] and whose `value` is [batch], for the player to move. The keywords
    are the flags of `league train`. With KataGo's `inputs` it takes 22 planes and 19 features.
    """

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
        shape = Architecture(blocks, channels, architecture, inputs, pooling, auxiliary)
        super().__init__(Go.with_rules(size=board_size), shape)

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
        rules = Go.with_rules(size=self.board_size, komi=komi, ko=ko, suicide=suicide)
        is_known = (komi, ko, suicide) != (None, None, None)
        self.write(path, rules if is_known else None, steps=steps, games=games, hours=hours)
