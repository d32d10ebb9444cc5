"""Changes to an entity's controller."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from orrery._short_forms import Fields, build, names
from orrery.v1.animation_pb2 import (
    Animation,
    ConstraintTarget,
    Locomotion,
    LookAt,
    MorphOverride,
    NodeOverride,
    TwoBoneIk,
)
from orrery.v1.command_pb2 import Command

Loop = Literal["repeat", "once", "ping_pong"]
RootMotion = Literal["authored", "in_place", "moves_entity"]
#: The name of an entity, a point in the world, or any target.
Target = str | ArrayLike | ConstraintTarget | Fields
#: What `animate` and Session.animate take. A string is a clip to play.
Change = Animation | LookAt | TwoBoneIk | NodeOverride | MorphOverride | str

_LISTS = {TwoBoneIk: "ik", NodeOverride: "nodes", MorphOverride: "morphs"}


def animate(entity: str, change: Change, *more: Change) -> Command:
    """Plays a clip, or makes the changes that this module's other functions describe."""
    return build(Command, animate={"entity": entity, **fields_of(change, *more)})


def animation(
    clip: str | None = None,
    *,
    time: float | None = None,
    advance: float | None = None,
    start_time: float | None = None,
    paused: bool | None = None,
    speed: float | None = None,
    loop: Loop | None = None,
    fade_seconds: float | None = None,
    one_shot: bool = False,
    layer: int = 0,
    weight: float | None = None,
    mask: Iterable[str] | None = None,
    additive: bool | None = None,
    locomotion: Iterable[str] | Locomotion | Fields | None = None,
    blend_space: Mapping[str, float] | None = None,
    parameter: float | None = None,
    root_motion: RootMotion | None = None,
) -> Animation:
    """A change to one layer of a controller.

    Instead of one `clip`, `locomotion` blends clips by the entity's speed, and `blend_space` by
    `parameter`. The latter gives each clip its position.
    """
    if isinstance(locomotion, Iterable) and not isinstance(locomotion, Mapping):
        locomotion = {"clips": locomotion}
    points = [{"clip": name, "position": place} for name, place in (blend_space or {}).items()]
    return build(
        Animation,
        clip=clip,
        time=time,
        advance=advance,
        start_time=start_time,
        paused=paused,
        speed=speed,
        loop=loop,
        fade_seconds=fade_seconds,
        one_shot=one_shot,
        layer=layer,
        weight=weight,
        mask=None if mask is None else names(mask),
        additive=additive,
        locomotion=locomotion,
        blend_space=None if blend_space is None else points,
        parameter=parameter,
        root_motion=root_motion,
    )


def look_at(
    target: Target | None = None,
    *,
    nodes: Iterable[str] = (),
    forward: ArrayLike | None = None,
    max_degrees: float | None = None,
    weight: float | None = None,
    fade_seconds: float = 0,
    release: bool = False,
) -> LookAt:
    """Turns `nodes`, by default the neck and head, to face a target."""
    return build(
        LookAt,
        nodes=nodes,
        target=_target(target),
        forward=forward,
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
    max_degrees: float | None = None,
    min_bend_degrees: float | None = None,
    max_bend_degrees: float | None = None,
    weight: float | None = None,
    fade_seconds: float = 0,
    release: bool = False,
) -> TwoBoneIk:
    """Bends a limb, given by its three nodes or its last, to reach a target."""
    return build(
        TwoBoneIk,
        nodes=nodes,
        target=_target(target),
        pole=pole,
        max_degrees=max_degrees,
        min_bend_degrees=min_bend_degrees,
        max_bend_degrees=max_bend_degrees,
        weight=weight,
        fade_seconds=fade_seconds,
        release=release,
    )


def node(
    name: str,
    *,
    position: ArrayLike | None = None,
    rotation: ArrayLike | Fields | None = None,
    scale: ArrayLike | None = None,
    axis: ArrayLike | None = None,
    degrees: float | None = None,
    over_seconds: float = 0,
    release: bool = False,
) -> NodeOverride:
    """Sets one node of the model, whatever its clips do. `degrees` turns it about `axis`."""
    return build(
        NodeOverride,
        node=name,
        position=position,
        rotation=rotation,
        scale=scale,
        axis=axis,
        degrees=degrees,
        over_seconds=over_seconds,
        release=release,
    )


def morph(
    target: str,
    weight: float | None = None,
    *,
    node: str = "",
    over_seconds: float = 0,
    release: bool = False,
) -> MorphOverride:
    """Sets the weight of a morph target, whatever the clips do."""
    return MorphOverride(
        node=node, target=target, weight=weight, over_seconds=over_seconds, release=release
    )


def fields_of(*changes: Change) -> dict[str, Any]:
    """The fields that hold `changes` in an Animate, a Spawn or an AnimatePrivatelyRequest."""
    fields: dict[str, Any] = {}
    for change in changes:
        if type(change) in _LISTS:
            fields.setdefault(_LISTS[type(change)], []).append(change)
        elif (name := "look_at" if isinstance(change, LookAt) else "animation") in fields:
            raise ValueError(f"give one {name} at a time")
        else:
            fields[name] = change
    return fields


def _target(target: Target | None) -> ConstraintTarget | Fields | None:
    if target is None or isinstance(target, (ConstraintTarget, Mapping)):
        return target
    return {"entity" if isinstance(target, str) else "position": target}
