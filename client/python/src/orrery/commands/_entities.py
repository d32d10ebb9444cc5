"""Commands that add, describe and remove entities."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from orrery._short_forms import Fields, build, names
from orrery.commands._animation import Change, fields_of
from orrery.v1.animation_pb2 import Animation
from orrery.v1.command_pb2 import Command, Scatter
from orrery.v1.entity_pb2 import CollisionFilter, Label, Motion
from orrery.v1.geometry_pb2 import Region

IfExists = Literal["fail", "keep", "update"]


def spawn(
    name: str,
    model: str | None = None,
    *,
    position: ArrayLike | None = None,
    rotation: ArrayLike | Fields | None = None,
    scale: ArrayLike | None = None,
    parent: str | None = None,
    socket: str = "",
    clip: str | None = None,
    animation: Change | list[Change] | None = None,
    layers: Iterable[Animation | Fields] = (),
    motions: Iterable[Motion | Fields] = (),
    tags: Iterable[str] = (),
    attributes: Mapping[str, str | float | bool] | None = None,
    tint: ArrayLike | None = None,
    label: str | Label | Fields | None = None,
    hidden_nodes: Iterable[str] = (),
    shown_nodes: Iterable[str] = (),
    variant: str | None = None,
    audience: Iterable[str] = (),
    always_visible: bool | None = None,
    collider: bool | None = None,
    collision: CollisionFilter | Fields | None = None,
    droppable: bool | None = None,
    solid: bool | None = None,
    if_exists: IfExists = "fail",
    **fields: Any,
) -> Command:
    """Adds an entity. `scale` may be one number. `animation` takes what `animate` does.

    `fields` are Spawn's others, such as the `controller` of an entity that was read.
    """
    changes: list[Change] = [] if clip is None else [clip]
    if animation is not None:
        changes += animation if isinstance(animation, list) else [animation]
    described = {
        "name": name,
        "model": model,
        "transform": {"position": position, "rotation": rotation, "scale": scale},
        "parent": parent,
        "socket": socket,
        "layers": layers,
        "motions": motions,
        "tags": tags,
        "attributes": attributes,
        "tint": tint,
        "label": label,
        "hidden_nodes": hidden_nodes,
        "shown_nodes": shown_nodes,
        "variant": variant,
        "audience": audience,
        "always_visible": always_visible,
        "collider": collider,
        "collision": collision,
        "droppable": droppable,
        "solid": solid,
        # A player may not give this field, even with its default.
        "if_exists": None if if_exists == "fail" else if_exists,
    }
    return build(Command, spawn=described | fields_of(*changes) | fields)


def scatter(
    entity: Command,
    count: int,
    area: Region,
    *,
    seed: int = 0,
    random_yaw: bool = False,
    random_phase: bool = False,
    scale: ArrayLike | None = None,
    tints: Iterable[ArrayLike] = (),
    paths: Scatter.Paths | Fields | None = None,
    on_ground: bool = False,
) -> Command:
    """Adds copies of a `spawn` at random places in a box, or on the level disc of a sphere.

    `scale` is the least and the greatest factor. With `paths`, each walks a loop of its own.
    """
    if not area.HasField("box") and not area.HasField("sphere"):
        raise ValueError("area: give a box or a sphere")
    fields = {
        "entity": entity.spawn,
        "count": count,
        "seed": seed,
        "random_yaw": random_yaw,
        "random_phase": random_phase,
        "scale": scale,
        "tints": tints,
        "paths": paths,
        "on_ground": on_ground,
    }
    where = {"box": area.box} if area.HasField("box") else {"disc": area.sphere}
    return build(Command, scatter=fields | where)


def despawn(entity: str, *, if_present: bool = False) -> Command:
    """Removes an entity, with its descendants."""
    return build(Command, despawn={"entity": entity, "if_present": if_present})


def despawn_tagged(tag: str) -> Command:
    """Removes every entity that has a tag, with its descendants."""
    return build(Command, despawn={"tag": tag})


def set_parent(
    entity: str, parent: str | None, *, socket: str = "", keep_world: bool = False
) -> Command:
    """Attaches an entity to another, or to its joint `socket`. None detaches it."""
    fields = {"entity": entity, "parent": parent, "socket": socket, "keep_world": keep_world}
    return build(Command, set_parent=fields)


def parts(
    entity: str, *, hide: Iterable[str] = (), show: Iterable[str] = (), show_all: bool = False
) -> Command:
    """Hides and shows nodes of an entity's model, with their descendants. `show_all` acts first."""
    return update(entity, hide_nodes=hide, show_nodes=show, show_all_nodes=show_all)


def update(
    entity: str,
    *,
    model: str | None = None,
    attributes: Mapping[str, str | float | bool | None] | None = None,
    tint: ArrayLike | None = None,
    label: str | Label | Fields | None = None,
    variant: str | None = None,
    tags: Iterable[str] | None = None,
    add_tags: Iterable[str] = (),
    remove_tags: Iterable[str] = (),
    audience: Iterable[str] | None = None,
    always_visible: bool | None = None,
    collider: bool | None = None,
    collision: CollisionFilter | Fields | None = None,
    droppable: bool | None = None,
    solid: bool | None = None,
    **fields: Any,
) -> Command:
    """Changes what is said about an entity. An attribute that is None is removed.

    `label` replaces the whole label, and an empty one removes it.

    `fields` are UpdateEntity's others.
    """
    described = {
        "entity": entity,
        "model": model,
        "attributes": attributes,
        "tint": tint,
        "label": label,
        "variant": variant,
        "tags": None if tags is None else names(tags),
        "add_tags": add_tags,
        "remove_tags": remove_tags,
        "audience": None if audience is None else names(audience),
        "always_visible": always_visible,
        "collider": collider,
        "collision": collision,
        "droppable": droppable,
        "solid": solid,
    }
    return build(Command, update=described | fields)
