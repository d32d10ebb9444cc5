"""Makes messages from plain values: protobuf's JSON form, and the short forms of scene files."""

import base64
import functools
import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

#: The fields of a message, by name. A value may be a short form, or a message.
Fields = Mapping[str, Any]

_Message = TypeVar("_Message", bound=Message)

_TUPLES = {"Vec3": "xyz", "Quat": "xyzw", "Color": "rgba", "Range": ("min", "max")}
_ANY_JSON = ("google.protobuf.Value", "google.protobuf.Struct")
_HEX_COLOR = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", re.IGNORECASE)


def parse(value: _Message | Fields, kind: type[_Message]) -> _Message:
    """A message from its JSON form or its short forms, unless it is one already."""
    if not isinstance(value, (kind, Mapping)):
        raise TypeError(f"give a {kind.__name__} or a mapping, not {type(value).__name__}")
    return parse_short(value, kind, "")


def parse_short(value: Any, kind: type[_Message], path: str) -> _Message:
    """The same for any value, such as a vector's three numbers. Errors start with `path`."""
    if isinstance(value, kind):
        return value
    message = kind()
    try:
        json_format.ParseDict(_message(value, kind.DESCRIPTOR, path), message)
    except json_format.ParseError as error:
        raise ValueError(str(error)) from None
    return message


def build(kind: type[_Message], /, **fields: Any) -> _Message:
    """A message with these fields. One that is None is left out."""
    return parse(fields, kind)


def names(given: Iterable[str]) -> list[str]:
    """A lone string is one name, and not a name for each letter."""
    return [given] if isinstance(given, str) else list(given)


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


@functools.cache
def _fields_of(kind: Descriptor) -> dict[str, FieldDescriptor]:
    return {_folded(field.name): field for field in kind.fields}


@functools.cache
def _values_of(kind: EnumDescriptor) -> dict[str, str]:
    """Each value's name, by that without the prefix which all share."""
    prefix = kind.values[0].name.removesuffix("UNSPECIFIED")
    return {value.name.removeprefix(prefix).lower(): value.name for value in kind.values}


def _is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def _is_repeated(field: FieldDescriptor) -> bool:
    # This works in every version of protobuf; `label` and `is_repeated` each work in only some.
    return isinstance(field.default_value, list)


def _message(value: Any, kind: Descriptor, path: str) -> Any:
    if kind.full_name in _ANY_JSON:
        return _plain(value)
    if isinstance(value, Message):
        if value.DESCRIPTOR.full_name != kind.full_name:
            raise TypeError(f"{path}: give a {kind.name}, not a {value.DESCRIPTOR.name}")
        return json_format.MessageToDict(value)
    if kind.name == "Quat" and isinstance(value, Mapping) and set(value) == {"axis", "degrees"}:
        return _turn(value["axis"], value["degrees"], path)
    if not isinstance(value, Mapping):
        value = _expanded(value, kind, path)

    fields = {}
    for key, given in value.items():
        field = _fields_of(kind).get(_folded(key))
        inner = f"{path}.{key}" if path else key
        if field is None:
            known = ", ".join(field.name for field in kind.fields)
            raise ValueError(f"{inner}: there is no such field; {kind.name} has {known}")
        if field.name in fields:
            raise ValueError(f"{inner}: it is given twice; keep one")
        if given is not None:
            fields[field.name] = _field(given, field, inner)
    return fields


def _expanded(value: Any, kind: Descriptor, path: str) -> Fields:
    """The fields that a short form stands for."""
    if kind.name in _TUPLES:
        return _tuple(value, kind.name, path)
    if kind.name == "Moment":
        if isinstance(value, datetime):
            return {"utc": value.astimezone().isoformat()}
        return {"utc" if isinstance(value, str) and ":" in value else "time": value}
    if kind.name == "Label" and isinstance(value, str):
        return {"text": value}
    wraps_list = len(kind.fields) == 1 and _is_repeated(kind.fields[0]) and _is_list(value)
    if wraps_list or (kind.name == "Animation" and isinstance(value, str)):
        return {kind.fields[0].name: value}
    raise ValueError(f"{path}: give a mapping with the fields of {kind.name}, not {value!r}")


def _field(value: Any, field: FieldDescriptor, path: str) -> Any:
    kind = field.message_type
    if kind is not None and kind.GetOptions().map_entry:
        if not isinstance(value, Mapping):
            raise ValueError(f"{path}: give a mapping, not {value!r}")
        entry = kind.fields_by_name["value"]
        return {key: _one(item, entry, f"{path}[{key!r}]") for key, item in value.items()}
    if not _is_repeated(field):
        return _one(value, field, path)
    items = value if _is_list(value) else [value]
    return [_one(item, field, f"{path}[{index}]") for index, item in enumerate(items)]


def _one(value: Any, field: FieldDescriptor, path: str) -> Any:
    if field.message_type is not None:
        return _message(value, field.message_type, path)
    if field.enum_type is not None and isinstance(value, str):
        return _enum(value, field.enum_type, path)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else _plain(value)


def _enum(text: str, kind: EnumDescriptor, path: str) -> str:
    values = _values_of(kind)
    for short, name in values.items():
        if _folded(text) in (_folded(short), _folded(name), str(kind.values_by_name[name].number)):
            return name
    choices = ", ".join(short for short in values if short != "unspecified")
    raise ValueError(f"{path}: give one of {choices}, not {text!r}")


def _plain(value: Any) -> Any:
    """Without the types of NumPy, and the tuples, that protobuf's JSON reader does not know."""
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    if isinstance(value, Message):
        return json_format.MessageToDict(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if _is_list(value) else value


def _tuple(value: Any, kind: str, path: str) -> dict[str, float]:
    parts = _TUPLES[kind]
    if kind == "Color" and isinstance(value, str) and _HEX_COLOR.fullmatch(value):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        return dict(zip(parts, (byte / 255 for byte in bytes.fromhex(digits))))
    try:
        array = np.asarray(value.split(",") if isinstance(value, str) else value, np.float64)
    except (TypeError, ValueError):
        array = np.empty(0)
    if array.size == 1 and (kind == "Range" or path.endswith("scale")):
        array = np.full(len(parts), array.item())
    if kind == "Color" and array.size != 4:
        parts = parts[:3]
    if array.shape != (len(parts),):
        raise ValueError(f"{path}: give {len(parts)} numbers ({', '.join(parts)}), not {value!r}")
    return dict(zip(parts, array.tolist()))


def _turn(axis: Any, degrees: float, path: str) -> dict[str, float]:
    along = _tuple(axis, "Vec3", f"{path}.axis")
    length = math.hypot(*along.values())
    if length == 0:
        raise ValueError(f"{path}.axis: it must not be zero")
    half = math.radians(degrees) / 2
    return {name: x / length * math.sin(half) for name, x in along.items()} | {"w": math.cos(half)}
