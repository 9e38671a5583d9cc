"""Shogi networks as users have them: miniosl's, loaded as the manual says, and one made by hand."""

import re
from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.games.shogi.game import Shogi
from goleague.selfplay.games.shogi.rules.policy import move_index
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet
from support import ROOT, library

SHOGI = Shogi()


def miniosl_file():
    for name in ("minioslcc", "onnxruntime"):
        library(name)
    return distribution("miniosl").locate_file("miniosl/pretrained/eval.onnx")


def manuals_loader():
    page = (ROOT / "docs/how-to/load-your-model.md").read_text()
    return re.search(r"# my_miniosl\.py\n.*?(?=```)", page, re.DOTALL)[0]


@cache
def miniosl():
    """Return its function of arrays, which runs once for any input, and its encoding."""
    path, names, known = miniosl_file(), {}, {}
    exec(manuals_loader(), names)
    network, encoding = names["load"](path)

    def remembering(batch):
        keys = [hash(planes.tobytes()) for planes in batch]
        if new := {
            key: planes for key, planes in zip(keys, batch, strict=True) if key not in known
        }:
            outputs = zip(*network(np.stack(list(new.values()))), strict=True)
            known.update(zip(new, outputs, strict=True))
        return tuple(map(np.stack, zip(*map(known.get, keys), strict=True)))

    return remembering, encoding


def counting_network(planes):
    """From AlphaZero's planes, it takes what it can, and has habits in the opening."""
    worth = np.array([1, 3, 4, 5, 8, 10, 6, 0, 7, 6, 6, 6, 10, 12], np.float32)
    ours, theirs = (worth @ planes[:, n : n + 14].reshape(-1, 14, 81) for n in (0, 14))
    policy = theirs.take(SHOGI.policy_targets, axis=1).reshape(-1, 139, 81)
    policy[:, 66:132] += 2
    policy[:, 132:] = -1
    habits = "7g7f 2g2f 2f2e 6i7h 3i4h 5i6h 6g6f 8h7g 2h6h"
    for move in map(SHOGI.parse_move, habits.split()):
        policy.reshape(len(planes), -1)[:, move_index(move, BLACK)] += 2.5
    hands = (planes[:, 31:38, 0, 0] - planes[:, 38:45, 0, 0]) @ worth[:7]
    return policy.reshape(-1, 139, 9, 9), np.tanh(((ours - theirs).sum(axis=1) + hands) / 25)


def untrained(seed=0, inputs="alphazero"):
    torch.manual_seed(seed)
    return ResNet(SHOGI, Architecture(1, 8, inputs=inputs)).eval()
