"""A researcher's small model, and the ways in which it may be exported."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import nn

from goleague.league.tournament.demo import SERIES
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.loading import load_network
from support import library

GAME = Go(5, 2.5)
CPU = torch.device("cpu")


class AsUsers(nn.Module):
    """A network in a built-in format, as a loader might return it."""

    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, *inputs):
        return self.network(*inputs)[:2]


class SmallNet(nn.Module):
    """`before` changes its input into planes, and `after` its policy and value into its outputs."""

    def __init__(self, planes=17, before=None, after=None, seed=0):
        super().__init__()
        torch.manual_seed(seed)
        self.body = nn.Sequential(nn.Conv2d(planes, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU())
        self.policy, self.value = nn.Linear(100, 26), nn.Linear(100, 1)
        self.body[1].running_mean.normal_(std=0.1)
        self.before, self.after = before, after
        self.eval()

    def forward(self, x):
        if self.before is not None:
            x = self.before(x)
        x = self.body(x).flatten(1)
        policy, value = self.policy(x), self.value(x).tanh()
        if self.after is not None:
            return self.after(policy, value)
        return policy, value


class Trained(torch.nn.Module):
    """The last bundled checkpoint, whose policy and value `after` makes into its outputs."""

    def __init__(self, after):
        super().__init__()
        self.network, self.after = load_network(max(SERIES.glob("*.safetensors"))), after

    def forward(self, planes, features):
        policy, value, *_ = self.network(planes, features)
        return self.after(policy, value.reshape(-1, 1))


def export(model, path, example, is_dynamic=False, **options):
    """The ending chooses the format: `.onnx`, `.pt2`, or else traced TorchScript."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    example = example if isinstance(example, tuple) else (example,)
    with warnings.catch_warnings(action="ignore"):
        if path.suffix == ".onnx":
            library("onnxruntime")
            axes = {"input_names": ["x"], "dynamic_axes": {"x": [0]}} if is_dynamic else {}
            torch.onnx.export(model, example, path, dynamo=False, **axes, **options)
        elif path.suffix == ".pt2":
            shapes = [{0: torch.export.Dim("batch", **options)}] if is_dynamic else None
            torch.export.save(torch.export.export(model, example, dynamic_shapes=shapes), path)
        else:
            torch.jit.trace(model, example, check_trace=False, strict=False).save(path)
    return path


def positions(count=7):
    return np.array(
        [GAME.random_state(moves, seed=moves).position for moves in range(3, 3 + count)]
    )


def outputs_of(network, count=7, method="float32/nchw"):
    backend = Backend(network, CPU, method, GAME)
    return backend(backend.encode(positions(count), np.zeros(count, np.uint8)), GAME)


def opened(path, encoding="alphago-zero", heads=None):
    return load_network(Path(path), Loader.of(encoding=encoding, heads=heads))


def assert_same(found, expected, tolerance=1e-5):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance)
