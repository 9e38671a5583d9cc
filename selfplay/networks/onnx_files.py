"""What an ONNX file says of itself, read from its protocol buffer without the onnx package."""

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

# Field 1 is the version of the format. The producer, the domain, the graph or the like follows.
_START = re.compile(rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")
# An entry of a tensor's `external_data`: its key, and the length of its value.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")
# BatchNormalization's attribute: its name, and the integer 1.
_TRAINING_MODE = b"\x0a\x0dtraining_mode\x18\x01"
_DROPOUT = b"\x22\x07Dropout"  # A node's `op_type`.


def starts_like_onnx(start: bytes) -> bool:
    return bool(_START.match(start))


def external_data(path: Path) -> list[Path]:
    """Return the files in its folder that hold a model's weights. Another format has none."""
    with suppress(OSError):  # Whoever reads it next will report that.
        stat = path.stat()
        places = _locations(path.absolute(), stat.st_size, stat.st_ctime_ns)
        return [file for place in places if (file := path.parent / place).is_file()]
    return []


@lru_cache(4096)
def _locations(path: Path, *version: int) -> list[Path]:
    """A watched pool asks at each scan, and only a file that has changed is read again."""
    with path.open("rb") as stream:
        data = stream.read() if starts_like_onnx(stream.read(3)) else b""
    spans = [(found.end(), _varint(found[1])) for found in _LOCATION.finditer(data)]
    names = {os.fsdecode(data[start : start + length]) for start, length in spans}
    places = (Path(name) for name in sorted(names - {path.name}) if name.isprintable())
    return [place for place in places if not (place.is_absolute() or ".." in place.parts)]


def normalises_by_batch(model: bytes) -> bool:
    """Return whether it has a batch norm in training mode."""
    return _TRAINING_MODE in model


def has_dropout(model: bytes) -> bool:
    return _DROPOUT in model


def _varint(data: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(data))
