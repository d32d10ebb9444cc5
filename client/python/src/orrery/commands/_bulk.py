"""Commands that change many entities, from arrays."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._packed import pack
from orrery._short_forms import build
from orrery.v1.command_pb2 import Command, SetNodes, SetTransforms

#: Names, or ids.
Entities = Sequence[str] | Sequence[int] | NDArray[Any]


def set_transforms(
    entities: Entities,
    *,
    positions: ArrayLike | None = None,
    rotations: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    over_seconds: float = 0,
) -> Command:
    """Moves many entities. Each array has a row for each entity, or one row for all."""
    message = SetTransforms(over_seconds=over_seconds)
    count = _set_entities(message, entities)
    pack(message, "positions", positions, (count, 3))
    pack(message, "rotations", rotations, (count, 4))
    pack(message, "scales", scales, (count, 3))
    return Command(set_transforms=message)


def set_nodes(
    entities: Entities,
    nodes: Iterable[str],
    *,
    positions: ArrayLike | None = None,
    rotations: ArrayLike | None = None,
    degrees: ArrayLike | None = None,
    axes: Iterable[ArrayLike] = (),
    over_seconds: float = 0,
) -> Command:
    """Sets the same nodes of many entities. Arrays are indexed by entity, and then by node.

    `degrees` turns each node from rest about its entry in `axes`.
    """
    message = build(SetNodes, nodes=nodes, axes=axes, over_seconds=over_seconds)
    shape = (_set_entities(message, entities), len(message.nodes))
    pack(message, "positions", positions, (*shape, 3))
    pack(message, "rotations", rotations, (*shape, 4))
    pack(message, "degrees", degrees, shape)
    return Command(set_nodes=message)


def _set_entities(message: SetTransforms | SetNodes, entities: Entities) -> int:
    listed = entities.tolist() if isinstance(entities, np.ndarray) else entities
    listed = [listed] if isinstance(listed, str) else listed
    if listed and isinstance(listed[0], str):
        message.entities.extend(map(str, listed))
    else:
        message.ids.extend(listed)
    return len(listed)
