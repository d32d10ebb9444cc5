"""Makes commands for World.apply and Feeder.send, which apply several at once or none.

A vector is any three numbers, and a rotation is a quaternion x, y, z, w. Whatever is left out keeps
its value. A command that has no function here can be written as a mapping, in the API's JSON form.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import numpy as np
from google.protobuf import json_format
from google.protobuf.message import Message
from numpy.typing import ArrayLike, NDArray

from orrery import _geometry
from orrery._packed import pack
from orrery.v1 import animation_pb2, command_pb2, navigation_pb2
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import CollisionFilter, Motion

CommandLike = Command | Mapping[str, Any]
IfExists = Literal["fail", "keep", "update"]
Loop = Literal["repeat", "once", "ping_pong"]
RootMotion = Literal["authored", "in_place", "moves_entity"]
# The name of an entity, a point in the world, or any target.
Target = str | ArrayLike | animation_pb2.ConstraintTarget
# What `animate` and Session.animate take. A string is a clip to play.
Change = animation_pb2.Animation | animation_pb2.LookAt | animation_pb2.TwoBoneIk | str
# Names, or ids.
Entities = Sequence[str] | Sequence[int] | NDArray[Any]

_Message = TypeVar("_Message", bound=Message)


def parse(value: _Message | Mapping[str, Any], kind: type[_Message]) -> _Message:
    """A message from its JSON form, unless it is one already."""
    if isinstance(value, Mapping):
        try:
            value = json_format.ParseDict(dict(value), kind())
        except json_format.ParseError as error:
            raise ValueError(str(error)) from None
    if not isinstance(value, kind):
        raise TypeError(f"give a {kind.__name__} or a mapping, not {type(value).__name__}")
    return value


def animation(
    clip: str | None = None,
    *,
    time: float | None = None,
    paused: bool | None = None,
    speed: float | None = None,
    loop: Loop | None = None,
    fade_seconds: float | None = None,
    one_shot: bool = False,
    layer: int = 0,
    weight: float | None = None,
    locomotion: Iterable[str] | None = None,
    blend_space: Mapping[str, float] | None = None,
    parameter: float | None = None,
    root_motion: RootMotion | None = None,
) -> animation_pb2.Animation:
    """A change to one layer of a controller, for `animate` and Session.animate.

    Instead of one `clip`, `locomotion` blends clips by the entity's speed, and `blend_space` by
    `parameter`. The latter gives each clip its position.
    """
    gaits = None if locomotion is None else animation_pb2.Locomotion(clips=names(locomotion))
    points = [
        animation_pb2.BlendSpace.Point(clip=name, position=position)
        for name, position in (blend_space or {}).items()
    ]
    return animation_pb2.Animation(
        clip=clip,
        time=time,
        paused=paused,
        speed=speed,
        loop=loop and f"LOOP_{loop.upper()}",
        fade_seconds=fade_seconds,
        one_shot=one_shot,
        layer=layer,
        weight=weight,
        locomotion=gaits,
        blend_space=None if blend_space is None else animation_pb2.BlendSpace(points=points),
        parameter=parameter,
        root_motion=root_motion and f"ROOT_MOTION_{root_motion.upper()}",
    )


def look_at(
    target: Target | None = None,
    *,
    nodes: Iterable[str] = (),
    max_degrees: float | None = None,
    weight: float | None = None,
    fade_seconds: float = 0,
    release: bool = False,
) -> animation_pb2.LookAt:
    """Turns `nodes`, by default the neck and head, to face a target. It is a Change."""
    return animation_pb2.LookAt(
        nodes=names(nodes),
        target=_target(target),
        max_degrees=max_degrees,
        weight=weight,
        fade_seconds=fade_seconds,
        release=release,
    )


def two_bone_ik(
    nodes: Iterable[str],
    target: Target | None = None,
    *,
    pole: ArrayLike | None = None,
    weight: float | None = None,
    fade_seconds: float = 0,
    release: bool = False,
) -> animation_pb2.TwoBoneIk:
    """Bends a limb, given by its three nodes or its last, to reach a target. It is a Change."""
    return animation_pb2.TwoBoneIk(
        nodes=names(nodes),
        target=_target(target),
        pole=_geometry.vector("pole", pole),
        weight=weight,
        fade_seconds=fade_seconds,
        release=release,
    )


def spawn(
    name: str,
    model: str | None = None,
    *,
    position: ArrayLike | None = None,
    rotation: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    parent: str | None = None,
    socket: str = "",
    clip: str | None = None,
    motions: Iterable[Motion | Mapping[str, Any]] = (),
    tags: Iterable[str] = (),
    attributes: Mapping[str, str | float | bool] | None = None,
    tint: ArrayLike | None = None,
    collider: bool | None = None,
    collision: CollisionFilter | Mapping[str, Any] | None = None,
    droppable: bool | None = None,
    solid: bool | None = None,
    if_exists: IfExists = "fail",
    hidden_nodes: Iterable[str] = (),
) -> Command:
    """Adds an entity. `scale` may be one number, and `tint` is sRGB from 0 to 1."""
    message = command_pb2.Spawn(
        name=name,
        model=model,
        parent=parent,
        socket=socket,
        transform=_geometry.transform(position, rotation, scale),
        animation=None if clip is None else animation(clip),
        motions=[parse(motion, Motion) for motion in motions],
        tags=names(tags),
        hidden_nodes=names(hidden_nodes),
        tint=_geometry.color("tint", tint),
        collider=collider,
        collision=None if collision is None else parse(collision, CollisionFilter),
        droppable=droppable,
        solid=solid,
        # A player may not give this field, even with its default.
        if_exists=None if if_exists == "fail" else f"IF_EXISTS_{if_exists.upper()}",
    )
    _set_attributes(message, attributes)
    return Command(spawn=message)


def despawn(entity: str, *, if_present: bool = False) -> Command:
    """Removes an entity, with its descendants."""
    return Command(despawn=command_pb2.Despawn(entity=entity, if_present=if_present))


def animate(entity: str, change: Change) -> Command:
    """Plays a clip, or makes a change that `animation`, `look_at` or `two_bone_ik` describes."""
    return Command(animate=command_pb2.Animate(entity=entity, **fields_of(change)))


def parts(
    entity: str, *, hide: Iterable[str] = (), show: Iterable[str] = (), show_all: bool = False
) -> Command:
    """Hides and shows nodes of an entity's model, with their descendants. `show_all` acts first."""
    message = command_pb2.UpdateEntity(
        entity=entity, hide_nodes=names(hide), show_nodes=names(show), show_all_nodes=show_all
    )
    return Command(update=message)


def update(
    entity: str,
    *,
    attributes: Mapping[str, str | float | bool | None] | None = None,
    tint: ArrayLike | None = None,
    add_tags: Iterable[str] = (),
    remove_tags: Iterable[str] = (),
    collider: bool | None = None,
    collision: CollisionFilter | Mapping[str, Any] | None = None,
    droppable: bool | None = None,
) -> Command:
    """Changes what is said about an entity. An attribute that is None is removed."""
    message = command_pb2.UpdateEntity(
        entity=entity,
        tint=_geometry.color("tint", tint),
        add_tags=names(add_tags),
        remove_tags=names(remove_tags),
        collider=collider,
        collision=None if collision is None else parse(collision, CollisionFilter),
        droppable=droppable,
    )
    _set_attributes(message, attributes)
    return Command(update=message)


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
    command = command_pb2.MessageCommand(name=name, entity=entity, to=to, audience=names(audience))
    command.data.update(dict(data or {}))
    return Command(message=command)


def set_motions(entity: str, *motions: Motion | Mapping[str, Any]) -> Command:
    """Replaces an entity's motions without a jump."""
    parsed = [parse(motion, Motion) for motion in motions]
    return Command(set_motions=command_pb2.SetMotions(entity=entity, motions=parsed))


def spin(axis: ArrayLike, degrees_per_second: float) -> Motion:
    """A motion about one of the entity's own axes."""
    along = _geometry.vector("axis", axis)
    return Motion(spin=Motion.Spin(axis=along, degrees_per_second=degrees_per_second))


def navigate(
    entity: str,
    position: ArrayLike | None = None,
    *,
    follow: str = "",
    patrol: Iterable[ArrayLike] = (),
    stop: bool = False,
    speed: float | None = None,
    distance: float | None = None,
    wait_seconds: float = 0,
    avoid: bool | None = None,
) -> Command:
    """Walks round walls and other agents. Give one of `position`, `follow`, `patrol` and `stop`."""
    message = navigation_pb2.Navigate(
        entity=entity,
        position=_geometry.vector("position", position),
        follow=follow,
        patrol=[_geometry.numbers("patrol", point, "xyz") for point in patrol],
        stop=stop,
        speed=speed,
        distance=distance,
        wait_seconds=wait_seconds,
        avoid=avoid,
    )
    return Command(navigate=message)


def steer(entity: str, velocity: ArrayLike) -> Command:
    """Walks in one direction, sliding along walls, until the next steer. Zero stops."""
    along = _geometry.vector("velocity", velocity)
    return Command(steer=navigation_pb2.Steer(entity=entity, velocity=along))


def set_transforms(
    entities: Entities,
    *,
    positions: ArrayLike | None = None,
    rotations: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    over_seconds: float = 0,
) -> Command:
    """Moves many entities. Each array has a row for each entity, or one row for all."""
    message = command_pb2.SetTransforms(over_seconds=over_seconds)
    count = _set_entities(message, entities)
    pack(message, "positions", positions, (count, 3))
    pack(message, "rotations", rotations, (count, 4))
    pack(message, "scales", scales, (count, 3))
    return Command(set_transforms=message)


def names(given: Iterable[str]) -> list[str]:
    """A lone string is one name, and not a name for each letter."""
    return [given] if isinstance(given, str) else list(given)


def fields_of(change: Change) -> dict[str, Any]:
    """The field that holds `change` in an Animate or an AnimatePrivatelyRequest."""
    if isinstance(change, animation_pb2.LookAt):
        return {"look_at": change}
    if isinstance(change, animation_pb2.TwoBoneIk):
        return {"ik": [change]}
    return {"animation": animation(change) if isinstance(change, str) else change}


def _target(target: Target | None) -> animation_pb2.ConstraintTarget | None:
    if target is None or isinstance(target, animation_pb2.ConstraintTarget):
        return target
    if isinstance(target, str):
        return animation_pb2.ConstraintTarget(entity=target)
    return animation_pb2.ConstraintTarget(position=_geometry.vector("target", target))


def _set_entities(message: command_pb2.SetTransforms, entities: Entities) -> int:
    listed = entities.tolist() if isinstance(entities, np.ndarray) else entities
    listed = [listed] if isinstance(listed, str) else listed
    if listed and isinstance(listed[0], str):
        message.entities.extend(map(str, listed))
    else:
        message.ids.extend(listed)
    return len(listed)


def _set_attributes(message: Message, attributes: Mapping[str, object] | None) -> None:
    plain = {
        key: value.item() if isinstance(value, np.generic) else value
        for key, value in (attributes or {}).items()
    }
    json_format.ParseDict({"attributes": plain}, message)
