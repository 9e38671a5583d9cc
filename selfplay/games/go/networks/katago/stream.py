"""The container of a KataGo network: tokens and arrays in one sequence, binary or text."""

import math
import re
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.networks.formats import damaged, diverged, unzipped

_TOKEN = re.compile(rb"\s*(\S{1,4096})")
_BINARY = re.compile(rb"\s*@BIN@")


class KataGoStream:
    """A cursor over a KataGo file. Binary arrays may hold any byte, so it never searches ahead."""

    def __init__(self, path: Path) -> None:
        self._data, self._at = unzipped(path), 0

    def word(self) -> str:
        if not (match := _TOKEN.match(self._data, self._at)):
            raise damaged("it ends early")
        self._at = match.end()
        return match[1].decode("ascii", "replace")

    def integers(self, count: int) -> list[int]:
        words = [self.word() for _ in range(count)]
        if not all(re.fullmatch("-?[0-9]{1,9}", word) for word in words):
            raise damaged(f"expected {count} integers before byte {self._at}")
        return [int(word) for word in words]

    def decimal(self) -> float:
        try:
            return float(self.word())
        except ValueError as error:
            raise damaged(f"expected a number before byte {self._at}") from error

    def positive(self) -> float:
        if not 0 < (number := self.decimal()) < math.inf:
            raise damaged(f"expected a positive number before byte {self._at}")
        return number

    def array(self, *shape: int) -> torch.Tensor:
        if min(shape) < 1:
            raise damaged(f"a layer has the shape {shape}")
        count = math.prod(shape)
        if marker := _BINARY.match(self._data, self._at):
            self._at = marker.end() + 4 * count
            if self._at > len(self._data):
                raise damaged("it ends early")
            values = np.frombuffer(self._data, "<f4", count, marker.end()).copy()
        else:
            values = self._text_array(count)
        if not np.isfinite(values).all():
            raise diverged()
        return torch.from_numpy(values).view(shape)

    def finish(self) -> None:
        if _TOKEN.match(self._data, self._at):
            raise damaged("data follows the last layer")

    def _text_array(self, count: int) -> np.typing.NDArray[np.float32]:
        window = self._data[self._at : self._at + 64 * (count + 1)]
        words = window.split(None, min(count, len(window)))
        if len(words) < count:
            raise damaged("it ends early")
        self._at += len(window) - sum(map(len, words[count:]))
        try:
            return np.fromiter(map(float, words), np.float32, count)
        except ValueError as error:
            raise damaged(f"a weight before byte {self._at} is not a number") from error
