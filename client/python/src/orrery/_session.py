import contextlib
import itertools
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._acknowledger import Acknowledger
from orrery._connection import Closing, Connection, Stream
from orrery._errors import Error
from orrery._geometry import as_array
from orrery._moments import MomentLike, as_moment
from orrery._own_avatar import OwnAvatar
from orrery._packed import unpack
from orrery._patches import read_patches
from orrery._retries import is_outage
from orrery._short_forms import Fields, build, parse, parse_short
from orrery.commands import Change, CommandLike
from orrery.commands._animation import fields_of
from orrery.v1 import session_pb2, world_pb2
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import Entity
from orrery.v1.geometry_pb2 import Region, Transform, Vec3
from orrery.v1.history_pb2 import Moment
from orrery.v1.session_pb2 import SessionUpdate, View

# The server ends an abandoned session anyway.
_CLOSE_SECONDS = 2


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


class Session(Closing):
    """A live view of a world. Iterating gives its updates. World.subscribe makes one.

    The server builds the next update only when the reader has nearly caught up, so a slow loop
    skips ticks, and never falls behind. When the stream breaks, the iteration waits and subscribes
    again. Closing it, from any thread, ends the iteration.
    """

    def __init__(self, connection: Connection, request: session_pb2.SubscribeRequest) -> None:
        self._connection = connection
        self._request = request
        self._closed = threading.Event()
        self._acknowledge_every = max(1, request.max_unacknowledged // 2)
        self._acknowledger = Acknowledger(connection)
        weakref.finalize(self, self._acknowledger.close)
        self._streams_acknowledgements = False
        self._tick_hz = 1.0
        self._entities: dict[int, Entity] = {}
        self._members = _MemberList()
        self._ids: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._positions: NDArray[np.float64] = np.empty((0, 3), np.float64)
        self._rotations: NDArray[np.float32] = np.empty((0, 4), np.float32)
        #: For the `session` of a picture or a read. Whoever has it can act as this session. It
        #: changes when an update's `message.reset` says that the session was lost.
        self.secret = ""
        #: The name of the session's avatar, or empty.
        self.avatar = ""
        self._avatar_id = 0
        #: Whether a backend has despawned the avatar. The session goes on without one.
        self.avatar_despawned = False
        self._own_avatar = OwnAvatar(connection, request.world)
        weakref.finalize(self, self._own_avatar.close)
        self._stream: Stream[SessionUpdate] | None = None
        self._first: SessionUpdate | None = self._read()

    @property
    def entities(self) -> Mapping[int, Entity]:
        """What is in view, by id, as it was last described. Updates tell where it is now."""
        return MappingProxyType(self._entities)

    def __iter__(self) -> Iterator[Update]:
        return self

    def __next__(self) -> Update:
        message, self._first = self._first or self._read(), None
        self._request.after_event = message.last_event
        self._resume_at(message.time if message.replay else None)
        if message.sequence % self._acknowledge_every == 0:
            self._acknowledge(message.sequence)
        update = self._apply(message)
        self.avatar_despawned |= message.avatar_despawned
        self._own_avatar.observe(message, self._last_avatar_position())
        return update

    def steer(self, velocity: ArrayLike) -> None:
        """Walks the avatar on the ground at this velocity, until the next.

        It does not wait for the server, and sends only what has changed, so a game may call it in
        every frame. If the server refused the last one, it raises that error instead.
        """
        self._own_avatar.steer(as_array(parse_short(velocity, Vec3, "velocity")))

    def avatar_position(self) -> NDArray[np.float64] | None:
        """Where to draw the avatar: ahead of the server by the steers that are on their way.

        Updates correct it, so keep iterating, on this thread or another. It is None while the
        avatar is not in view.
        """
        return self._own_avatar.position() if self._avatar_id in self._entities else None

    def apply(self, *batch: CommandLike) -> world_pb2.ApplyResponse:
        """Applies commands in this session. The answer's `cuts` tell what a token's rules cut."""
        parsed = [parse(command, Command) for command in batch]
        if any(map(_moves, parsed)):
            self._own_avatar.forget_steer()
        request = world_pb2.ApplyRequest(**self._identity, commands=parsed)
        return self._connection.call("Apply", request, world_pb2.ApplyResponse)

    def look(self, view: Region | View | Fields) -> int:
        """Replaces the view. Gives the `message.sequence` of the first update that goes by it."""
        request = session_pb2.UpdateViewRequest(**self._identity, view=as_view(view))
        answer = self._connection.call("UpdateView", request, session_pb2.UpdateViewResponse)
        self._request.view.CopyFrom(request.view)
        return answer.sequence

    def animate(self, entity: str, change: Change | None, *more: Change) -> int:
        """Animates an entity for this session alone; None gives it back. Answers as `look`."""
        request = build(
            session_pb2.AnimatePrivatelyRequest,
            **self._identity,
            entity=entity,
            release=change is None,
            **({} if change is None else fields_of(change, *more)),
        )
        answer = session_pb2.AnimatePrivatelyResponse
        return self._connection.call("AnimatePrivately", request, answer).sequence

    def seek(self, at: MomentLike, *, pace: float | None = None) -> int:
        """Replays the world's history from `at`. Answers as `look`."""
        return self._control_replay(at=as_moment(at), pace=pace)

    def set_pace(self, pace: float) -> int:
        """Sets the replay's pace; 0 pauses. A live session replays from now. Answers as `look`."""
        return self._control_replay(pace=pace)

    def go_live(self) -> int:
        """Ends the replay. Answers as `look`."""
        return self._control_replay(live=True)

    def close(self) -> None:
        """Ends the session, so that its avatar goes at once."""
        if self._closed.is_set():
            return
        self._end()
        request = session_pb2.CloseSessionRequest(**self._identity)
        with contextlib.suppress(Error):
            answer = session_pb2.CloseSessionResponse
            self._connection.call_once("CloseSession", request, answer, _CLOSE_SECONDS)

    @property
    def _identity(self) -> dict[str, Any]:
        return {"world": self._request.world, "session": self.secret}

    def _control_replay(self, **fields: Any) -> int:
        request = session_pb2.ControlReplayRequest(**self._identity, **fields)
        answer = self._connection.call("ControlReplay", request, session_pb2.ControlReplayResponse)
        self._resume_at(None if request.live else answer.time)
        if request.HasField("pace"):
            self._request.pace = request.pace
        elif request.live:
            self._request.ClearField("pace")
        return answer.sequence

    def _resume_at(self, time: float | None) -> None:
        """Makes the next stream replay from a world time, or follow the present."""
        self._request.ClearField("at")
        if time is not None:
            self._request.at.time = time

    def _end(self) -> None:
        self._closed.set()
        self._acknowledger.close()
        self._own_avatar.close()
        self._close_stream()

    def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            stream.close()

    def _read(self) -> SessionUpdate:
        retries = self._connection.retries(self._closed)
        while not self._closed.is_set():
            try:
                stream = self._stream
                return next(stream) if stream else self._subscribe()
            except Error as error:
                self._close_stream()
                if error.code == "ABORTED":
                    self._end()  # It is closed already, or is another stream's now.
                    raise
                try:
                    retries.pause_or_raise(error)
                except Error:
                    if not self._closed.is_set():
                        raise
        raise StopIteration

    def _subscribe(self) -> SessionUpdate:
        self._request.session = self.secret
        if self.secret and not self._request.HasField("at"):
            self._request.ClearField("pace")
            self._place_avatar_as_last_seen()
        stream = self._stream = self._connection.open("Subscribe", self._request, SessionUpdate)
        if self._closed.is_set():
            stream.close()
        first = next(stream)
        self.secret, self.avatar, self._avatar_id = first.session, first.avatar, first.avatar_id
        self._tick_hz = first.tick_hz
        self.avatar_despawned = first.avatar_despawned
        self._own_avatar.start_stream(first)
        # A server that knows no features has no AcknowledgeStream either.
        self._streams_acknowledgements = bool(first.features)
        return first

    def _last_avatar_position(self) -> NDArray[np.float64] | None:
        if self._avatar_id not in self._entities:
            return None
        return np.array(self._positions[np.searchsorted(self._ids, np.uint64(self._avatar_id))])

    def _place_avatar_as_last_seen(self) -> None:
        """In case the session has ended. A parent or motions would move it a second time."""
        avatar = self._request.avatar
        if self._avatar_id in self._entities and not avatar.parent and not avatar.motions:
            row = np.searchsorted(self._ids, np.uint64(self._avatar_id))
            _place(avatar.transform, self._positions[row], self._rotations[row])

    def _acknowledge(self, sequence: int) -> None:
        request = session_pb2.AcknowledgeRequest(**self._identity, sequence=sequence)
        if self._streams_acknowledgements:
            self._acknowledger.send(request)
            return
        try:
            self._connection.call("Acknowledge", request, session_pb2.AcknowledgeResponse)
        except Error as error:
            # If it was lost the server stops sending, but a new stream starts with an open window.
            if is_outage(error) or error.code == "DEADLINE_EXCEEDED":
                self._close_stream()
            # With NOT_FOUND the session has ended, and its stream is about to say why.
            elif error.code != "NOT_FOUND":
                raise

    def _apply(self, message: SessionUpdate) -> Update:
        entered = _ids_of(message.entered)
        ids, positions, rotations = self._ids, self._positions.copy(), self._rotations.copy()
        forgotten = ids if message.session else ids[:0]
        if message.session:
            self._entities.clear()
            self._members = _MemberList()
            ids, positions, rotations = ids[:0], positions[:0], rotations[:0]
        self._members.extend(entered.tolist())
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

        if message.patches:
            self._apply_patches(message, ids, positions, rotations)

        left = _ids_of(message.left)
        if len(left):
            for gone in message.left:
                del self._entities[gone.id]
                self._members.remove(gone.id)
            stays = ~np.isin(ids, left)
            ids, positions, rotations = ids[stays], positions[stays], rotations[stays]

        ids.flags.writeable = positions.flags.writeable = rotations.flags.writeable = False
        self._ids, self._positions, self._rotations = ids, positions, rotations
        return Update(
            ids, positions, rotations, entered, np.append(forgotten, left), moved, message
        )

    def _apply_patches(
        self,
        message: SessionUpdate,
        ids: NDArray[np.uint64],
        positions: NDArray[np.float64],
        rotations: NDArray[np.float32],
    ) -> None:
        """Turns the patches into whole descriptions, whose transforms come from the arrays."""
        for entity in read_patches(
            message.patches,
            message.tick,
            self._tick_hz,
            lambda index: self._entities[self._members.ids[index]],
        ):
            row = np.searchsorted(ids, np.uint64(entity.id))
            _place(entity.world_transform, positions[row], rotations[row])
            self._entities[entity.id] = entity
            message.changed.append(entity)
        message.ClearField("patches")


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


def as_view(view: Region | View | Fields) -> View:
    return View(region=view) if isinstance(view, Region) else parse(view, View)


def _moves(command: Command) -> bool:
    walks = command.WhichOneof("kind") in ("navigate", "steer", "move_to", "set_motions")
    return walks or command.set_transform.transform.HasField("position")


def _ids_of(items: Iterable[Entity | SessionUpdate.Left]) -> NDArray[np.uint64]:
    return np.fromiter((item.id for item in items), np.uint64)


def _place(
    transform: Transform, position: NDArray[np.float64], rotation: NDArray[np.float32]
) -> None:
    p, q = transform.position, transform.rotation
    p.x, p.y, p.z = position.tolist()
    q.x, q.y, q.z, q.w = rotation.tolist()


def _rotation_of(transform: Transform) -> tuple[float, float, float, float]:
    q = transform.rotation
    return (q.x, q.y, q.z, q.w) if transform.HasField("rotation") else (0, 0, 0, 1)


def _detached(entity: Entity) -> Entity:
    """A copy, because a part of a message keeps the whole of it alive."""
    copy = Entity()
    copy.CopyFrom(entity)
    return copy
