"""Reads an update's `patches`. docs/wire-format.md is the contract."""

import enum
import math
from collections.abc import Callable
from typing import Any

from google.protobuf.message import DecodeError

from orrery._errors import Error
from orrery.v1.entity_pb2 import Entity

_MAX_WIDTH = 55
_MAX_PLACES = 6
_MAX_EXPONENT = 1000


class _Operation(enum.IntEnum):
    DOUBLE = 0
    MESSAGE = 1
    LIST = 2
    REPLACE = 3
    MERGE = 4


class _Form(enum.IntEnum):
    BINARY64 = 0
    TICK = 1
    DECIMAL = 2
    BINARY32 = 3


def read_patches(
    patches: bytes, tick: int, tick_hz: float, description_of: Callable[[int], Entity]
) -> list[Entity]:
    """Gives an edited copy of each description that a patch names by its index."""
    reader = _Reader(patches, tick, tick_hz)
    patched = []
    try:
        while reader.has_more():
            entity = Entity()
            entity.CopyFrom(description_of(reader.number(5)))
            reader.edit(entity)
            patched.append(entity)
    except (AttributeError, DecodeError, IndexError, TypeError, ValueError) as fault:
        raise Error("DATA_LOSS", "BAD_UPDATE", f"a patch cannot be read: {fault}") from None
    return patched


class _Reader:
    def __init__(self, data: bytes, tick: int, tick_hz: float) -> None:
        self._data = data
        self._position = 0
        self._tick = tick
        self._tick_hz = tick_hz

    def has_more(self) -> bool:
        """Whether more than padding is left."""
        return 8 * len(self._data) - self._position >= 8 or self._peek(8) != 0

    def number(self, order: int) -> int:
        """An exponential Golomb code."""
        width = self._choice(_MAX_WIDTH - order) + order
        return (1 << width) - (1 << order) + self._take(width)

    def edit(self, message: Any) -> None:
        """With None for a field that only a newer server knows, it reads and changes nothing."""
        fields = {} if message is None else message.DESCRIPTOR.fields_by_number
        number = 0
        while True:
            number += self.number(0)
            operation = self._choice(_Operation.MERGE)
            if number == 0 and operation == _Operation.DOUBLE and isinstance(message, Entity):
                _restart_linear_motions(message, self._double())
            else:
                self._edit_field(
                    operation, message, fields[number].name if number in fields else ""
                )
            number += 1
            if not self._take(1):
                return

    def _edit_field(self, operation: int, message: Any, name: str) -> None:
        if operation == _Operation.DOUBLE:
            value = self._double()
            if name:
                setattr(message, name, value)
        elif operation == _Operation.MESSAGE:
            if name:
                getattr(message, name).SetInParent()
            self.edit(getattr(message, name) if name else None)
        elif operation == _Operation.LIST:
            self._edit_list(getattr(message, name) if name else None)
        else:
            size = self.number(4)
            data = self._take(8 * size).to_bytes(size, "little")
            if name:
                _merge(message, name, data, replace=operation == _Operation.REPLACE)

    def _edit_list(self, items: Any) -> None:
        size = self.number(1)
        if items is not None:
            del items[size:]
        for index in range(size):
            if items is not None and index == len(items):
                items.add()
            if self._take(1):
                self.edit(None if items is None else items[index])

    def _double(self) -> float:
        form = self._choice(_Form.BINARY32)
        if form == _Form.TICK:
            return (self._tick - self.number(1)) / self._tick_hz
        if form == _Form.DECIMAL:
            places = _at_most(self.number(0), _MAX_PLACES)
            return self._signed(4) / float(10**places)
        bits = 52 if form == _Form.BINARY64 else 23
        sign = -1 if self._take(1) else 1
        exponent = _at_most(self._signed(1), _MAX_EXPONENT)
        return sign * math.ldexp((1 << bits) + self._take(bits), exponent - bits)

    def _signed(self, order: int) -> int:
        code = self.number(order)
        return -(code + 1) // 2 if code % 2 else code // 2

    def _choice(self, last: int) -> int:
        """Counts the 0 bits before the next 1."""
        bits = self._peek(last + 1)
        if not bits:
            raise ValueError("a code is cut short or too long")
        zeros = (bits & -bits).bit_length() - 1
        self._position += zeros + 1
        return zeros

    def _take(self, count: int) -> int:
        if self._position + count > 8 * len(self._data):
            raise ValueError("it is cut short")
        bits = self._peek(count)
        self._position += count
        return bits

    def _peek(self, count: int) -> int:
        start, shift = divmod(self._position, 8)
        word = int.from_bytes(self._data[start : start + count // 8 + 2], "little")
        return (word >> shift) & ((1 << count) - 1)


def _merge(message: Any, name: str, data: bytes, replace: bool) -> None:
    if replace:
        message.ClearField(name)
    else:
        # Some builds of protobuf would otherwise keep two entries for one key of a map.
        entries = getattr(message, name)
        for key in getattr(type(message).FromString(data), name):
            if key in entries:
                del entries[key]
    message.MergeFromString(data)


def _at_most(value: int, limit: int) -> int:
    if abs(value) > limit:
        raise ValueError("a number is out of range")
    return value


def _restart_linear_motions(entity: Entity, time: float) -> None:
    for motion in entity.motions:
        if motion.HasField("linear"):
            position, velocity = entity.transform.position, motion.linear.velocity
            position.x += velocity.x * (time - motion.start_time)
            position.y += velocity.y * (time - motion.start_time)
            position.z += velocity.z * (time - motion.start_time)
            motion.start_time = time
