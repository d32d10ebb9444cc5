import contextlib
import threading
import weakref
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._acknowledger import Acknowledger
from orrery._connection import Closing, Connection, Stream
from orrery._errors import Error
from orrery._geometry import as_array
from orrery._mirror import Mirror, Update
from orrery._moments import MomentLike, as_moment
from orrery._own_avatar import OwnAvatar
from orrery._retries import is_outage
from orrery._short_forms import Fields, build, parse, parse_short
from orrery.commands import Change, CommandLike
from orrery.commands._animation import fields_of
from orrery.v1 import session_pb2, world_pb2
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import Entity
from orrery.v1.geometry_pb2 import Region, Vec3
from orrery.v1.session_pb2 import SessionUpdate, View

# The server ends an abandoned session anyway.
_CLOSE_SECONDS = 2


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
        self._mirror = Mirror()
        self._replaying = False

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
        return MappingProxyType(self._mirror.entities)

    def __iter__(self) -> Iterator[Update]:
        return self

    def __next__(self) -> Update:
        message, self._first = self._first or self._read(), None
        self._request.after_event = message.last_event
        self._resume_at(message.time if message.replay else None)
        if message.sequence % self._acknowledge_every == 0:
            self._acknowledge(message.sequence)
        update = self._mirror.apply(message)
        self._replaying = message.replay
        self.avatar_despawned |= message.avatar_despawned
        self._own_avatar.observe(message, self._mirror.position_of(self._avatar_id))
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
        avatar is not in view. In a replay it is the replayed position.
        """
        if self._replaying or self._avatar_id not in self._mirror.entities:
            return self._mirror.position_of(self._avatar_id)
        return self._own_avatar.position()

    def apply(self, *batch: CommandLike) -> world_pb2.ApplyResponse:
        """Applies commands in this session. The answer's `cuts` tell what a token's rules cut."""
        parsed = [parse(command, Command) for command in batch]
        if any(map(_moves, parsed)):
            self._own_avatar.forget_steer()
        request = world_pb2.ApplyRequest(**self._identity, commands=parsed)
        return self._connection.call("Apply", request, world_pb2.ApplyResponse)

    def look(self, view: Region | View | Fields) -> int:
        """Replaces the view. Returns the `message.sequence` of the first update that shows it."""
        request = session_pb2.UpdateViewRequest(**self._identity, view=as_view(view))
        answer = self._connection.call("UpdateView", request, session_pb2.UpdateViewResponse)
        self._request.view.CopyFrom(request.view)
        return answer.sequence

    def animate(self, entity: str, change: Change | None, *more: Change) -> int:
        """Animates an entity for this session alone; None undoes that. Returns what `look` does."""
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
        """Replays the world's history from `at`. Returns what `look` does."""
        return self._control_replay(at=as_moment(at), pace=pace)

    def set_pace(self, pace: float) -> int:
        """Sets the replay's pace; 0 pauses. A live session starts to replay from the present."""
        return self._control_replay(pace=pace)

    def go_live(self) -> int:
        """Ends the replay. Returns what `look` does."""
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
            stream = self._stream
            try:
                return next(stream) if stream else self._subscribe()
            except Error as error:
                self._close_stream()
                if error.code == "ABORTED":
                    self._end()  # It is closed already, or is another stream's now.
                    raise
                # A server that has restarted may not have been given its worlds yet, and a session
                # whose first update was lost holds the avatar's name until its grace period ends.
                resuming = stream is None and bool(self.secret)
                may_pass = resuming and error.code in ("NOT_FOUND", "ALREADY_EXISTS")
                try:
                    retries.pause_or_raise(error, may_pass=may_pass)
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
        self.avatar_despawned = first.avatar_despawned
        self._own_avatar.start_stream(first)
        # A server that knows no features has no AcknowledgeStream either.
        self._streams_acknowledgements = bool(first.features)
        return first

    def _place_avatar_as_last_seen(self) -> None:
        """In case the session has ended. A parent or motions would move it a second time."""
        avatar = self._request.avatar
        if self._avatar_id in self._mirror.entities and not avatar.parent and not avatar.motions:
            self._mirror.write_place(self._avatar_id, avatar.transform)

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


def as_view(view: Region | View | Fields) -> View:
    return View(region=view) if isinstance(view, Region) else parse(view, View)


def _moves(command: Command) -> bool:
    walks = command.WhichOneof("kind") in ("navigate", "steer", "move_to", "set_motions")
    return walks or command.set_transform.transform.HasField("position")
