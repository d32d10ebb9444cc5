"""Commands that concern a world as a whole."""

from collections.abc import Iterable, Mapping
from typing import Any

from orrery._short_forms import build
from orrery.v1.command_pb2 import Command


def message(
    name: str,
    data: Mapping[str, Any] | None = None,
    *,
    entity: str = "",
    to: str = "",
    audience: Iterable[str] = (),
) -> Command:
    """Raises an event with any JSON object. In a session's batch it is input for the backend.

    Otherwise it is for the sessions that see `entity`, have the avatar `to`, and are in `audience`.
    """
    fields = {"name": name, "data": data, "entity": entity, "to": to, "audience": audience}
    return build(Command, message=fields)


def set_lighting(*, reset: bool = False, **lighting: Any) -> Command:
    """Changes how pictures are lit. `lighting` are Lighting's fields, such as `sun_direction`."""
    return build(Command, set_lighting={"lighting": lighting, "reset": reset})
