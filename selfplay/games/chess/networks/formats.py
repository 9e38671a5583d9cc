"""The network files of other chess programs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.networks.onnx_files import starts_like_onnx
from goleague.selfplay.networks.protobuf import ProtoMessage, fields_of

_LC0_MAGIC = b"\x0d\xc0\x01\x00\x00"
_LC0_TRAINING = 5
_LC0_PRODUCER, _LC0_INPUT = b"\x12\x03Lc0", b"/input/planes"


def _is_lc0(start: bytes) -> bool:
    return start.startswith(_LC0_MAGIC)


def _read_lc0(path: Path) -> Any:
    from goleague.selfplay.games.chess.networks.lc0_reader import read_lc0

    return read_lc0(path)


def _steps_of_lc0(start: bytes) -> int | None:
    with suppress(ValueError):  # These bytes end in the middle of the weights.
        for number, value in fields_of(start):
            if number == _LC0_TRAINING and isinstance(value, memoryview):
                return ProtoMessage(value).integer(1) % 2**32 or None
    return None


def _is_lc0_onnx(start: bytes) -> bool:
    """`lc0 leela2onnx` signs its files. Other tools keep the name of the input."""
    return starts_like_onnx(start) and (start.startswith(_LC0_PRODUCER, 2) or _LC0_INPUT in start)


def _read_lc0_onnx(path: Path) -> Any:
    from goleague.selfplay.games.chess.networks.lc0_onnx import lc0_onnx

    return lc0_onnx(path, path.stat().st_size)


NETWORK_FORMATS = (
    NetworkFormat("Lc0", (".pb.gz",), _is_lc0, _read_lc0, steps=_steps_of_lc0),
    NetworkFormat("Lc0", (), _is_lc0_onnx, _read_lc0_onnx, onnx_encoding="lc0"),
)
