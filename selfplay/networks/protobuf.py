"""Read a protocol buffer whose fields are known by their numbers, without the protobuf package."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

_VARINT, _LENGTH = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}

T = TypeVar("T", int, memoryview)


class ProtoMessage:
    """One message. A field that is absent reads as 0 or as empty. Damage raises ValueError."""

    def __init__(self, data: bytes | memoryview) -> None:
        self._fields: dict[int, list[int | memoryview]] = defaultdict(list)
        for number, value in fields_of(data):
            self._fields[number].append(value)

    def __contains__(self, number: int) -> bool:
        return number in self._fields

    def integer(self, number: int) -> int:
        return [0, *self._all(number, int)][-1]

    def data(self, number: int) -> memoryview:
        return [memoryview(b""), *self._all(number, memoryview)][-1]

    def real(self, number: int) -> float:
        if len(data := self.data(number)) not in (0, 4):
            raise ValueError(f"field {number} is not a float")
        return float(struct.unpack("<f", data)[0]) if data else 0.0

    def message(self, number: int) -> "ProtoMessage":
        return ProtoMessage(self.data(number))

    def messages(self, number: int) -> list["ProtoMessage"]:
        return list(map(ProtoMessage, self._all(number, memoryview)))

    def _all(self, number: int, kind: type[T]) -> list[T]:
        values = self._fields.get(number, [])
        if len(fitting := [it for it in values if isinstance(it, kind)]) < len(values):
            raise ValueError(f"field {number} is of the wrong type")
        return fitting


def fields_of(message: bytes | memoryview) -> Iterator[tuple[int, int | memoryview]]:
    """Yield each field's number and value, and raise ValueError on reaching any damage."""
    data, at = memoryview(message), 0
    while at < len(data):
        key, at = _varint(data, at)
        number, wire_type = divmod(key, 8)
        if not number or wire_type not in (_VARINT, _LENGTH, *_FIXED_BYTES):
            raise ValueError("it has bytes that belong to no field")
        if wire_type == _VARINT:
            value, at = _varint(data, at)
            yield number, value
            continue
        size, at = _varint(data, at) if wire_type == _LENGTH else (_FIXED_BYTES[wire_type], at)
        if at + size > len(data):
            raise ValueError(f"its last {at + size - len(data):,} bytes are missing")
        yield number, data[at : (at := at + size)]


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    """Return the number that begins here, and where it ends."""
    value = 0
    for place, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise ValueError("it has a number without an end")
