from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orrery._connection import Closing, Connection
from orrery._errors import Error
from orrery._packed import unpack
from orrery.commands import animation
from orrery.v1 import session_pb2
from orrery.v1.animation_pb2 import Animation
from orrery.v1.entity_pb2 import Entity
from orrery.v1.geometry_pb2 import Region, Transform
from orrery.v1.session_pb2 import SessionUpdate, View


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
    #: As the server sent it, with its events and the reasons for leaving.
    message: SessionUpdate

    @property
    def tick(self) -> int:
        return self.message.tick

    @property
    def time(self) -> float:
        """World time, in seconds."""
        return self.message.time

    @property
    def synced(self) -> bool:
        """Whether the initial state is complete."""
        return self.message.synced


class Session(Closing):
    """A live view of a world. Iterating gives its updates. World.subscribe makes one.

    The server builds the next update only when the reader has nearly caught up, so a slow loop
    skips ticks, and never falls behind. Closing it, from any thread, ends the iteration.
    """

    def __init__(self, connection: Connection, request: session_pb2.SubscribeRequest) -> None:
        self._connection = connection
        self._world = request.world
        self._acknowledge_every = max(1, request.max_unacknowledged // 2)
        self._entities: dict[int, Entity] = {}
        self._ids: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._positions: NDArray[np.float64] = np.empty((0, 3), np.float64)
        self._rotations: NDArray[np.float32] = np.empty((0, 4), np.float32)
        self._stream = connection.open("Subscribe", request, SessionUpdate)
        self._first: SessionUpdate | None = next(self._stream)
        #: For the `session` of a picture or a read. Whoever has it can act as this session.
        self.secret = self._first.session
        #: The name of the session's avatar, or empty.
        self.avatar = self._first.avatar

    @property
    def entities(self) -> Mapping[int, Entity]:
        """What is in view, by id, as it was last described. Updates tell where it is now."""
        return MappingProxyType(self._entities)

    def __iter__(self) -> Iterator[Update]:
        return self

    def __next__(self) -> Update:
        message, self._first = self._first or next(self._stream), None
        if message.sequence % self._acknowledge_every == 0:
            self._acknowledge(message.sequence)
        return self._apply(message)

    def look(self, view: Region | View) -> int:
        """Replaces the view. Gives the `message.sequence` of the first update that goes by it."""
        request = session_pb2.UpdateViewRequest(**self._identity, view=as_view(view))
        return self._connection.call("UpdateView", request, session_pb2.UpdateViewResponse).sequence

    def animate(self, entity: str, change: Animation | str | None) -> int:
        """Animates an entity for this session alone; None gives it back. Answers as `look`."""
        request = session_pb2.AnimatePrivatelyRequest(
            **self._identity,
            entity=entity,
            animation=animation(change) if isinstance(change, str) else change,
            release=change is None,
        )
        answer = session_pb2.AnimatePrivatelyResponse
        return self._connection.call("AnimatePrivately", request, answer).sequence

    def close(self) -> None:
        self._stream.close()

    @property
    def _identity(self) -> dict[str, Any]:
        return {"world": self._world, "session": self.secret}

    def _acknowledge(self, sequence: int) -> None:
        request = session_pb2.AcknowledgeRequest(**self._identity, sequence=sequence)
        try:
            self._connection.call("Acknowledge", request, session_pb2.AcknowledgeResponse)
        except Error as error:
            # The session has ended, and its stream is about to say why.
            if error.code != "NOT_FOUND":
                raise

    def _apply(self, message: SessionUpdate) -> Update:
        entered = _ids_of(message.entered)
        ids, positions, rotations = self._ids, self._positions.copy(), self._rotations.copy()
        if len(entered):
            fresh = np.sort(entered)
            places = np.searchsorted(ids, fresh)
            ids = np.insert(ids, places, fresh)
            positions = np.insert(positions, places, 0, axis=0)
            rotations = np.insert(rotations, places, 0, axis=0)

        described = [*message.entered, *message.changed]
        if described:
            self._entities.update((entity.id, _detached(entity)) for entity in described)
            transforms = [entity.world_transform for entity in described]
            rows = np.searchsorted(ids, _ids_of(described))
            positions[rows] = [(t.position.x, t.position.y, t.position.z) for t in transforms]
            rotations[rows] = [_rotation_of(t) for t in transforms]

        moved = np.fromiter(message.moved.ids, np.uint64)
        rows = np.searchsorted(ids, moved)
        positions[rows] = unpack(message.moved, "positions", np.float64).reshape(-1, 3)
        rotations[rows] = unpack(message.moved, "rotations", np.float32).reshape(-1, 4)

        left = _ids_of(message.left)
        if len(left):
            for gone in message.left:
                del self._entities[gone.id]
            stays = ~np.isin(ids, left)
            ids, positions, rotations = ids[stays], positions[stays], rotations[stays]

        ids.flags.writeable = positions.flags.writeable = rotations.flags.writeable = False
        self._ids, self._positions, self._rotations = ids, positions, rotations
        return Update(ids, positions, rotations, entered, left, moved, message)


def as_view(view: Region | View) -> View:
    return View(region=view) if isinstance(view, Region) else view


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
