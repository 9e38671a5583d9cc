"""The network files of other programs. Go's are listed in `games/go/networks/formats.py`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple


class NetworkFormat(NamedTuple):
    """One such kind of file. Only `read` may import torch."""

    name: str
    """The program that writes it, as messages name it."""
    suffixes: tuple[str, ...]
    """The endings of the files that a pool takes for networks of this kind."""
    matches: Callable[[bytes], object]
    """Whether a file is of this kind, from its first 4 kB, after any gzip."""
    read: Callable[[Path], Any]
    """It returns a `Network`, or raises PlayerError."""
    fixed_rules: Mapping[str, Any] = {}
    """The rules that its networks assume, because they have no input for them."""
    plays_any_size: bool = False
    steps: Callable[[bytes], int | None] = lambda _: None
    """The steps of training, from the same first bytes."""
    onnx_encoding: str | None = None
    """If its files are ONNX, which cannot say what inputs mean, the encoding that is assumed."""
