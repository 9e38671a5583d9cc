"""Lc0's networks of any architecture, in ONNX Runtime."""

from functools import partial
from pathlib import Path

from goleague.selfplay.games.chess.features.lc0 import Lc0Encoder
from goleague.selfplay.networks.exported import ExportedNet
from goleague.selfplay.networks.onnx_model import OnnxModel


def lc0_onnx(source: Path | bytes, file_bytes: int, heads: str | None = None) -> ExportedNet:
    """Open a model that takes Lc0's 112 planes. Without `heads`, the outputs' names tell them."""
    return ExportedNet(partial(OnnxModel, source), Lc0Encoder(), "chess", heads, file_bytes)
