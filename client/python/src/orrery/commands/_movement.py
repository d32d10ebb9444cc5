"""Commands that move one entity, and the motions that it can follow."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from orrery._short_forms import Fields, build
from orrery.commands._animation import Loop
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import Motion


def set_transform(
    entity: str,
    *,
    position: ArrayLike | None = None,
    rotation: ArrayLike | Fields | None = None,
    scale: ArrayLike | None = None,
    over_seconds: float = 0,
) -> Command:
    """Places an entity in its parent's space, at once or by a glide."""
    transform = {"position": position, "rotation": rotation, "scale": scale}
    fields = {"entity": entity, "transform": transform, "over_seconds": over_seconds}
    return build(Command, set_transform=fields)


def move_to(
    entity: str,
    position: ArrayLike,
    *,
    speed: float | None = None,
    face_forward: bool | None = None,
) -> Command:
    """Goes straight to a position, through whatever is in the way, and raises an arrival."""
    fields = {"entity": entity, "position": position, "speed": speed, "face_forward": face_forward}
    return build(Command, move_to=fields)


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
    fields = {
        "entity": entity,
        "position": position,
        "follow": follow,
        "patrol": patrol,
        "stop": stop,
        "speed": speed,
        "distance": distance,
        "wait_seconds": wait_seconds,
        "avoid": avoid,
    }
    return build(Command, navigate=fields)


def steer(entity: str, velocity: ArrayLike) -> Command:
    """Walks in one direction, sliding along walls, until the next steer. Zero stops."""
    return build(Command, steer={"entity": entity, "velocity": velocity})


def set_motions(entity: str, *motions: Motion | Fields) -> Command:
    """Replaces an entity's motions without a jump."""
    return build(Command, set_motions={"entity": entity, "motions": motions})


def spin(
    axis: ArrayLike,
    degrees_per_second: float,
    *,
    pivot: ArrayLike | None = None,
    phase_degrees: float = 0,
) -> Motion:
    """A motion about one of the entity's own axes."""
    fields = {
        "axis": axis,
        "degrees_per_second": degrees_per_second,
        "pivot": pivot,
        "phase_degrees": phase_degrees,
    }
    return build(Motion, spin=fields)


def oscillate(
    axis: ArrayLike, amplitude: float, period_seconds: float, *, phase_degrees: float = 0
) -> Motion:
    """A motion to and fro along an axis."""
    fields = {
        "axis": axis,
        "amplitude": amplitude,
        "period_seconds": period_seconds,
        "phase_degrees": phase_degrees,
    }
    return build(Motion, oscillate=fields)


def linear(velocity: ArrayLike) -> Motion:
    """A motion in a straight line, for ever."""
    return build(Motion, linear={"velocity": velocity})


def path(
    points: Iterable[ArrayLike],
    *,
    speed: float | None = None,
    loop: Loop | None = None,
    smooth: bool = False,
    face_forward: bool = False,
    start_distance: float = 0,
    turn_seconds: float = 0,
) -> Motion:
    """A motion through points at a steady speed."""
    fields = {
        "points": points,
        "speed": speed,
        "loop": loop,
        "smooth": smooth,
        "face_forward": face_forward,
        "start_distance": start_distance,
        "turn_seconds": turn_seconds,
    }
    return build(Motion, path=fields)
