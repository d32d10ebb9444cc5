"""Moves packed numbers between messages and arrays as bytes, and never one number at a time."""

from typing import Any, TypeVar

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

Number = TypeVar("Number", bound=np.generic)

_LENGTH_DELIMITED = 2
_WIRE_TYPES = {FieldDescriptor.TYPE_DOUBLE: "<f8", FieldDescriptor.TYPE_FLOAT: "<f4"}


def pack(message: Message, name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> None:
    """Sets a repeated float or double field. `values` is broadcast to `shape`."""
    if values is None or 0 in shape:
        return
    field = message.DESCRIPTOR.fields_by_name[name]
    array: NDArray[Any] = np.asarray(values, _WIRE_TYPES[field.type])
    try:
        data = np.broadcast_to(array, shape).tobytes()
    except ValueError:
        raise ValueError(f"{name}: its shape is {array.shape}, but must be {shape}") from None
    key = field.number << 3 | _LENGTH_DELIMITED
    message.MergeFromString(_varint(key) + _varint(len(data)) + data)


def unpack(message: Message, name: str, dtype: type[Number]) -> NDArray[Number]:
    """Reads a repeated float or double field, of a message that has only packed fields."""
    field = message.DESCRIPTOR.fields_by_name[name]
    data = memoryview(message.SerializeToString())
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        length, at = _read_varint(data, at)
        if key >> 3 == field.number:
            return np.frombuffer(data[at : at + length], _WIRE_TYPES[field.type]).astype(dtype)
        at += length
    return np.empty(0, dtype)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _read_varint(data: memoryview, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    if data[at] < 128:
        return data[at], at + 1
    rest, end = _read_varint(data, at + 1)
    return data[at] & 127 | rest << 7, end
