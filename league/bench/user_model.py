"""A ResNet with its loaders and encodings, as a researcher would write them for `--loader`."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.user_encoder import BatchEncoding
from goleague.selfplay.games.go.features.custom import Position, Positions

SIZE, BLOCKS, CHANNELS = 9, 6, 64


class UserBlock(nn.Module):
    """Two convolutions with a skip connection."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(CHANNELS)
        self.conv2 = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(CHANNELS)

    def forward(self, x: Tensor) -> Tensor:
        out = functional.relu(self.bn1(self.conv1(x)))
        out = self.bn2(self.conv2(out))
        out += x
        return functional.relu(out)


class UserNet(nn.Module):
    """It has the weights of `AlphaGoZeroNet(SIZE, BLOCKS, CHANNELS)`, in the same order."""

    board_size = SIZE

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(17, CHANNELS, 3, padding=1, bias=False)
        self.bn = nn.BatchNorm2d(CHANNELS)
        self.blocks = nn.ModuleList(UserBlock() for _ in range(BLOCKS))
        self.policy_conv, self.policy_bn = nn.Conv2d(CHANNELS, 2, 1, bias=False), nn.BatchNorm2d(2)
        self.policy_fc = nn.Linear(2 * SIZE**2, SIZE**2 + 1)
        self.value_conv, self.value_bn = nn.Conv2d(CHANNELS, 1, 1, bias=False), nn.BatchNorm2d(1)
        self.value_fc1, self.value_fc2 = nn.Linear(SIZE**2, 256), nn.Linear(256, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.relu(self.bn(self.conv(planes)))
        for block in self.blocks:
            x = block(x)
        policy = functional.relu(self.policy_bn(self.policy_conv(x))).view(-1, 2 * SIZE**2)
        value = functional.relu(self.value_bn(self.value_conv(x))).view(-1, SIZE**2)
        value = self.value_fc2(functional.relu(self.value_fc1(value)))
        return functional.log_softmax(self.policy_fc(policy), dim=1), torch.tanh(value)


def encode_one(position: Position) -> Array:
    planes = np.empty((17, SIZE, SIZE), np.float32)
    planes[0:16:2] = position.boards == position.to_play
    planes[1:16:2] = position.boards == -position.to_play
    planes[16] = position.to_play == 1
    return planes


def encode_batch(positions: Positions) -> Array:
    mover = positions.to_play[:, None, None, None]
    planes = np.empty((len(positions), 17, SIZE, SIZE), np.float32)
    planes[:, 0:16:2] = positions.boards == mover
    planes[:, 1:16:2] = positions.boards == -mover
    planes[:, 16:] = mover == 1
    return planes


def load(path: Path) -> tuple[UserNet, object]:
    net = UserNet()
    net.load_state_dict(torch.load(path, weights_only=True))
    return net, "alphago-zero"


def load_with_own_encoding(path: Path) -> tuple[UserNet, object]:
    return load(path)[0], encode_one


def load_with_batch_encoding(path: Path) -> tuple[UserNet, object]:
    return load(path)[0], BatchEncoding(encode_batch)
