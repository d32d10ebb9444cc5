"""What a session sees, rebuilt from its updates. docs/wire-format.md is the contract."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orrery._packed import unpack
from orrery._patches import read_patches
from orrery.v1.entity_pb2 import Entity
from orrery.v1.geometry_pb2 import Transform
from orrery.v1.history_pb2 import Moment
from orrery.v1.session_pb2 import SessionUpdate


@dataclass(frozen=True, eq=False)
class Update:
    """All that a session sees, as of one update, and what that update changed.

    `ids` is sorted, and the other arrays have a row for each. None of them is ever written to
    again, so an update may be kept.
    """

    ids: NDArray[np.uint64]
    #: In world space: x, y, z.
    positions: NDArray[np.float64]
    #: In world space: x, y, z, w.
    rotations: NDArray[np.float32]
    #: The ids of what came, went and moved.
    entered: NDArray[np.uint64]
    left: NDArray[np.uint64]
    moved: NDArray[np.uint64]
    #: With its events and the reasons for leaving. Its patches have become part of `changed`.
    message: SessionUpdate

    @property
    def tick(self) -> int:
        return self.message.tick

    @property
    def time(self) -> float:
        """World time, in seconds."""
        return self.message.time

    @property
    def moment(self) -> Moment:
        """For a read's `at`: the world exactly as this update shows it."""
        return Moment(revision=self.message.revision, time=self.message.time)

    @property
    def synced(self) -> bool:
        """Whether the initial state is complete."""
        return self.message.synced

    @property
    def replaying(self) -> bool:
        """Whether it shows the world's past."""
        return self.message.replay

    @property
    def fresh(self) -> bool:
        """Whether the view starts from nothing, as at first and after a reconnection or a seek.

        Then `left` has all that was in view, and what still is enters again.
        """
        return bool(self.message.session)


class Mirror:
    """Applies updates in the plain encoding. It knows no transport.

    Each update makes new arrays, so those of an earlier Update are never written to.
    """

    def __init__(self) -> None:
        self.entities: dict[int, Entity] = {}
        self._tick_hz = 1.0
        self._members = _MemberList()
        self._ids: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._positions: NDArray[np.float64] = np.empty((0, 3), np.float64)
        self._rotations: NDArray[np.float32] = np.empty((0, 4), np.float32)

    def apply(self, message: SessionUpdate) -> Update:
        self._positions, self._rotations = self._positions.copy(), self._rotations.copy()
        forgotten = self._restart(message) if message.session else self._ids[:0]
        entered, left = _ids_of(message.entered), _ids_of(message.left)
        self._add_rows(entered)
        self._describe([*message.entered, *message.changed])
        moved = self._move(message.moved)
        if message.patches:
            self._expand_patches(message)
        self._remove(left)

        ids, positions, rotations = self._ids, self._positions, self._rotations
        ids.flags.writeable = positions.flags.writeable = rotations.flags.writeable = False
        return Update(
            ids, positions, rotations, entered, np.append(forgotten, left), moved, message
        )

    def position_of(self, id: int) -> NDArray[np.float64] | None:
        """None if the entity is not in view."""
        return np.array(self._positions[self._row_of(id)]) if id in self.entities else None

    def write_place(self, id: int, transform: Transform) -> None:
        """Sets the position and rotation of `transform` to those of an entity in view."""
        row = self._row_of(id)
        p, q = transform.position, transform.rotation
        p.x, p.y, p.z = self._positions[row].tolist()
        q.x, q.y, q.z, q.w = self._rotations[row].tolist()

    def _row_of(self, id: int) -> int:
        return int(np.searchsorted(self._ids, np.uint64(id)))

    def _restart(self, first: SessionUpdate) -> NDArray[np.uint64]:
        """Empties the view, and returns the ids that were in it."""
        forgotten = self._ids
        self._tick_hz = first.tick_hz
        self.entities.clear()
        self._members = _MemberList()
        self._keep_rows(np.zeros(len(forgotten), np.bool_))
        return forgotten

    def _add_rows(self, entered: NDArray[np.uint64]) -> None:
        if len(entered):
            self._members.extend(entered.tolist())
            ids = np.sort(entered)
            rows = np.searchsorted(self._ids, ids)
            self._ids = np.insert(self._ids, rows, ids)
            self._positions = np.insert(self._positions, rows, 0, axis=0)
            self._rotations = np.insert(self._rotations, rows, 0, axis=0)

    def _describe(self, entities: list[Entity]) -> None:
        if entities:
            self.entities.update((entity.id, _detached(entity)) for entity in entities)
            transforms = [entity.world_transform for entity in entities]
            rows = np.searchsorted(self._ids, _ids_of(entities))
            self._positions[rows] = [(t.position.x, t.position.y, t.position.z) for t in transforms]
            self._rotations[rows] = [_rotation_of(t) for t in transforms]

    def _move(self, moved: SessionUpdate.Moved) -> NDArray[np.uint64]:
        ids = np.fromiter(moved.ids, np.uint64)
        rows = np.searchsorted(self._ids, ids)
        self._positions[rows] = unpack(moved, "positions", np.float64).reshape(-1, 3)
        self._rotations[rows] = unpack(moved, "rotations", np.float32).reshape(-1, 4)
        return ids

    def _expand_patches(self, message: SessionUpdate) -> None:
        """Turns the patches into whole descriptions, whose transforms come from the arrays."""
        for entity in read_patches(
            message.patches,
            message.tick,
            self._tick_hz,
            lambda index: self.entities[self._members.ids[index]],
        ):
            self.write_place(entity.id, entity.world_transform)
            self.entities[entity.id] = entity
            message.changed.append(entity)
        message.ClearField("patches")

    def _remove(self, left: NDArray[np.uint64]) -> None:
        if len(left):
            for id in left.tolist():
                del self.entities[id]
                self._members.remove(id)
            self._keep_rows(~np.isin(self._ids, left))

    def _keep_rows(self, kept: NDArray[np.bool_]) -> None:
        self._ids = self._ids[kept]
        self._positions, self._rotations = self._positions[kept], self._rotations[kept]


class _MemberList:
    """The list by whose indices patches name entities. The server keeps the same."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self._indices: dict[int, int] = {}

    def extend(self, ids: list[int]) -> None:
        self._indices.update(zip(ids, itertools.count(len(self.ids))))
        self.ids += ids

    def remove(self, gone: int) -> None:
        index, last = self._indices.pop(gone), self.ids.pop()
        if last != gone:
            self.ids[index] = last
            self._indices[last] = index


def _ids_of(items: Iterable[Entity | SessionUpdate.Left]) -> NDArray[np.uint64]:
    return np.fromiter((item.id for item in items), np.uint64)


def _rotation_of(transform: Transform) -> tuple[float, float, float, float]:
    q = transform.rotation
    return (q.x, q.y, q.z, q.w) if transform.HasField("rotation") else (0, 0, 0, 1)


def _detached(entity: Entity) -> Entity:
    """A copy, because a part of a message keeps the whole of it alive."""
    copy = Entity()
    copy.CopyFrom(entity)
    return copy
