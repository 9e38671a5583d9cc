"""Lc0's residual networks, with or without squeeze-and-excitation."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from goleague.selfplay.games.chess.features.lc0 import PLANES, QUIET_PLIES, Lc0Encoder
from goleague.selfplay.games.chess.features.move_tables import (
    LC0_MOVES,
    lc0_convolution_table,
    lc0_table,
)
from goleague.selfplay.networks.move_order import by_table
from goleague.selfplay.networks.network import Network, Prediction


class Lc0Block(nn.Module):
    """Two convolutions. `excitation` turns their mean into a gate and a bias for each channel."""

    def __init__(
        self, body: nn.Sequential, excitation: nn.Sequential | None, activation: nn.Module
    ) -> None:
        super().__init__()
        self.body, self.excitation, self.activation = body, excitation, activation

    def forward(self, x: Tensor) -> Tensor:
        y = self.body(x)
        if self.excitation:
            gate, bias = self.excitation(y.mean((2, 3)))[..., None, None].chunk(2, dim=1)
            y = gate.sigmoid() * y + bias
        result: Tensor = self.activation(y + x)
        return result


class Lc0Net(Network):
    """A tower and two heads, whose norms are already merged into their convolutions.

    The policy gives 1,858 logits or planes of them. The value gives the logits of a win, a draw
    and a loss, or one number before its tanh.
    """

    encoder = Lc0Encoder()
    game_name, board_size = "chess", 8
    is_exact_without_search = True
    scales: Tensor

    def __init__(
        self, tower: Sequence[nn.Module], policy: nn.Sequential, value: nn.Sequential
    ) -> None:
        super().__init__()
        self.trunk, self.policy, self.value = nn.Sequential(*tower), policy, value
        self.structure = repr(self)
        # A count of up to 100 would leave the other planes few bits in int16.
        scales = torch.ones(PLANES, 1, 1)
        scales[QUIET_PLIES] = 1 / 64
        self.register_buffer("scales", scales)
        tower[0].get_parameter("weight").data /= scales

    def forward(self, planes: Tensor) -> Prediction:
        x = self.trunk(planes * self.scales.to(planes.dtype)).float()
        logits, results = self.policy(x), self.value(x)
        table = lc0_table() if logits.shape[1] == LC0_MOVES else lc0_convolution_table()
        policy = by_table(logits, planes, table)
        if results.shape[1] == 1:
            return Prediction(policy, results[:, 0].tanh())
        win, draw, loss = results.softmax(1).unbind(1)
        return Prediction(policy, win - loss, draw=draw)
