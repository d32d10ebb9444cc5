"""Makes commands for World.apply and Feeder.send, which apply several at once or none.

A vector is any three numbers. A rotation is a quaternion x, y, z, w, or a mapping with an `axis`
and `degrees`. A colour is sRGB from 0 to 1, or such as "#ff8800". Whatever is left out keeps its
value. Any command can also be written as a mapping, as in a scene file.
"""

from orrery._short_forms import Fields, names, parse
from orrery.commands._animation import (
    Change,
    Loop,
    RootMotion,
    Target,
    animate,
    animation,
    look_at,
    morph,
    node,
    two_bone_ik,
)
from orrery.commands._bulk import Entities, set_nodes, set_transforms
from orrery.commands._entities import (
    IfExists,
    despawn,
    despawn_tagged,
    parts,
    scatter,
    set_parent,
    spawn,
    update,
)
from orrery.commands._movement import (
    linear,
    move_to,
    navigate,
    oscillate,
    path,
    set_motions,
    set_transform,
    spin,
    steer,
)
from orrery.commands._world import message, set_lighting
from orrery.v1.command_pb2 import Command

CommandLike = Command | Fields

__all__ = [
    "Change",
    "CommandLike",
    "Entities",
    "Fields",
    "IfExists",
    "Loop",
    "RootMotion",
    "Target",
    "animate",
    "animation",
    "despawn",
    "despawn_tagged",
    "linear",
    "look_at",
    "message",
    "morph",
    "move_to",
    "names",
    "navigate",
    "node",
    "oscillate",
    "parse",
    "parts",
    "path",
    "scatter",
    "set_lighting",
    "set_motions",
    "set_nodes",
    "set_parent",
    "set_transform",
    "set_transforms",
    "spawn",
    "spin",
    "steer",
    "two_bone_ik",
    "update",
]
