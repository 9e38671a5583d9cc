"""A built-in network as a user's model, with one of the usual mistakes.

This file is also a loader. Its checkpoints are one line: the path of the network to wrap,
from the bundled series. The mistake is the word in the working directory's `mistake.txt`.
"""

import warnings
from pathlib import Path

import torch

from goleague.league.tournament.demo import SERIES
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.loading import load_network

LOADER = f"{__file__}:load"
KINDS = {
    "negated": "value_negated",
    "blacks_view": "value_for_black",
    "zero_to_one": "value_range",
    "transposed": "policy_transposed",
    "upside_down": "policy_turned",
    "pass_first": "pass_first",
    "sides_swapped": "plane_order",
    "planes_reversed": "plane_order",
    "softmax_twice": "softmax_twice",
    "traced_in_training": "training_mode",
}


class Wrapped(torch.nn.Module):
    def __init__(self, network, mistake=""):
        super().__init__()
        self.network, self.mistake, self.board_size = network, mistake, network.board_size
        self.dropout = torch.nn.Dropout(0.2)

    def forward(self, planes, *features):
        size, mistake = planes.shape[-1], self.mistake
        # KataGo's inputs have komi for the mover, and AlphaGo Zero's the colour.
        is_black = features[0][:, 5] < 0 if features else planes[:, -1, 0, 0] > 0
        if mistake == "sides_swapped":
            history = [plane ^ 1 for plane in range(16)] + [16]
            planes = planes[:, [0, 2, 1, *range(3, 22)] if features else history]
        planes = planes.flip(1) if mistake == "planes_reversed" else planes
        policy, value, *_ = self.network(planes, *features)
        board, passes = policy[:, :-1].reshape(-1, size, size), policy[:, -1:]
        policy = {
            "transposed": torch.cat([board.mT.flatten(1), passes], 1),
            "upside_down": torch.cat([board.flip(1).flatten(1), passes], 1),
            "pass_first": policy.roll(1, 1),
            "softmax_twice": policy.softmax(1).softmax(1),
        }.get(mistake, policy)
        value = {
            "negated": -value,
            "blacks_view": torch.where(is_black, value, -value),
            "zero_to_one": (value + 1) / 2,
        }.get(mistake, value)
        return self.dropout(policy), value


def wrapped(network, mistake, size):
    """As a loader returns it."""
    module, encoding = Wrapped(network, mistake), network.encoder.name
    if mistake == "traced_in_training":
        shapes = [(22, size, size), (19,)] if encoding == "katago" else [(17, size, size)]
        with warnings.catch_warnings(action="ignore"):
            inputs = tuple(torch.rand(2, *shape) for shape in shapes)
            module = torch.jit.trace(module.train(), inputs, check_trace=False)
    return module, encoding


def as_users(path, mistake="", size=9):
    network = load_network(path)
    return CustomNet(wrapped(network, mistake, size)[0], network.encoder)


def write_pool(*steps):
    Path("pool").mkdir(exist_ok=True)
    for step in steps:
        Path(f"pool/step_{step}.pt").write_text(f"step-{step:07}.safetensors")


def make_mistake(mistake):
    Path("mistake.txt").write_text(mistake)


def load(path):
    mistake = "".join(file.read_text() for file in Path().glob("mistake.txt"))
    return wrapped(load_network(SERIES / path.read_text()), mistake, size=9)
