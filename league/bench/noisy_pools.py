"""Pools of any size for the benchmarks, made by adding noise to one trained network."""

import re
from pathlib import Path

import numpy as np
import torch

from goleague.league.tournament.demo import SERIES
from goleague.ratings.units import Floats
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.formats import unzipped
from goleague.selfplay.networks.resnet import read_resnet

SLIGHT_NOISE = 0.05
"""As a share of a layer's standard deviation. With this much, a network still plays as well."""

_CONVOLUTION = re.compile(rb"\n3\n3\n(\d+)\n(\d+)\n1\n1\n@BIN@")


def noisy_series(folder: Path, count: int) -> None:
    """Write copies of the last bundled checkpoint, each with slight noise of its own."""
    folder.mkdir(parents=True, exist_ok=True)
    network = read_resnet(max(SERIES.glob("*.safetensors"))).requires_grad_(False)
    trained = {weights: weights.clone() for weights in network.parameters() if weights.dim() == 4}
    generator = torch.Generator().manual_seed(0)
    for step in range(count):
        for weights, original in trained.items():
            noise = torch.randn(original.shape, generator=generator)
            weights.copy_(original + SLIGHT_NOISE * original.std() * noise)
        network.write(folder / f"step-{step}.safetensors", steps=step)


def noisy_katago_pool(network: Path, folder: Path, shares: Floats) -> list[Path]:
    """Write a copy of a KataGo network for each share of noise. KataGo can load them too."""
    content = unzipped(network)
    if not (layers := list(_CONVOLUTION.finditer(content))):
        raise LeagueError(f"{network}: give a KataGo network in the binary format, with --network.")
    paths = [folder / f"step-{step}.bin" for step in range(len(shares))]
    for path, share in zip(paths, shares, strict=True):
        noisy, rng = bytearray(content), np.random.default_rng(0)
        for layer in layers:
            weights = np.frombuffer(noisy, "<f4", 9 * int(layer[1]) * int(layer[2]), layer.end())
            weights += share * weights.std() * rng.standard_normal(len(weights))
        path.write_bytes(noisy)
    return paths
