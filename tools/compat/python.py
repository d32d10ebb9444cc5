"""Lists the Python client's public names, and each way to call its functions."""

import dis
import importlib
import inspect
import sys
from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from typing import Any

_PROTOCOLS = ("__enter__", "__exit__", "__iter__", "__next__")


def public_interface(sources: Path) -> set[str]:
    """`sources` holds the package, with its generated messages."""
    sys.path.insert(0, str(sources))
    package = importlib.import_module("orrery")
    return {
        line for name in package.__all__ for line in _uses(f"orrery.{name}", getattr(package, name))
    }


def _uses(name: str, value: Any) -> Iterator[str]:
    yield name
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from _uses(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        yield from _class_uses(name, value)
    elif inspect.isfunction(value):
        yield from _calls(name, value)


def _class_uses(name: str, kind: type) -> Iterator[str]:
    constructor = getattr(kind, "__init__")
    # Users get the objects that take a Connection from a Client, and never make one themselves.
    if "connection" not in inspect.signature(constructor).parameters:
        yield from _calls(name, constructor)
    if issubclass(kind, Exception):
        yield f"except {name}"

    stored = (op.argval for op in dis.get_instructions(constructor) if op.opname == "STORE_ATTR")
    own_classes = [base for base in kind.__mro__ if base.__module__.startswith("orrery")]
    declared = (m for base in own_classes for m in (*vars(base), *inspect.get_annotations(base)))
    for member in {*stored, *declared}:
        if not member.startswith("_") or member in _PROTOCOLS:
            yield from _uses(f"{name}.{member}", getattr(kind, member, None))


def _calls(name: str, function: Any) -> Iterator[str]:
    """The required parameters are in every line, so a new required one loses all of them."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    required = [p.name for p in positional if p.default is p.empty]
    keywords = [f"{p.name}=..." for p in parameters if _is_required_keyword(p)]

    def call(*arguments: str) -> str:
        return f"{name}({', '.join([*arguments, *keywords])})"

    for count in range(len(required), len(positional) + 1):
        yield call(*(p.name for p in positional[:count]))
    for parameter in parameters:
        if parameter.default is not parameter.empty:
            yield call(*required, f"{parameter.name}={parameter.default!r}")
        elif parameter.kind is parameter.VAR_POSITIONAL:
            yield call(*(p.name for p in positional), "*arguments")
        elif parameter.kind is parameter.VAR_KEYWORD:
            yield call(*required, "**keywords")


def _is_required_keyword(parameter: Parameter) -> bool:
    return parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty
