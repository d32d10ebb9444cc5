from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery import commands
from orrery._connection import Connection, Stream
from orrery._feeder import Feeder
from orrery._moments import MomentLike, as_moment, stamp_fields
from orrery._reopening import reopening_stream
from orrery._session import Session, as_view
from orrery._short_forms import Fields, build, names, parse
from orrery._tags import Tags, tag_filter
from orrery._world_pictures import WorldPictures
from orrery._world_reads import WorldReads
from orrery.commands import CommandLike, Entities
from orrery.v1 import session_pb2, world_pb2
from orrery.v1.command_pb2 import Command
from orrery.v1.geometry_pb2 import Region
from orrery.v1.session_pb2 import (
    FEATURE_EXTENDED_CONTROLLERS,
    FEATURE_PARTIAL_CHANGES,
    FEATURE_QUIET_TICKS,
    SubscribeRequest,
    View,
)


class World(WorldReads, WorldPictures):
    """One world on the server. Client.create_world and Client.world give one.

    `session`, wherever it is taken, is a Session's `secret`: the call then sees what that session
    does, private animations included. `at` reads the world as it was, if it keeps a history: give a
    world time, a datetime, `orrery.ago(seconds)` or an Update's `moment`.
    """

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = name

    def __repr__(self) -> str:
        return f"World({self.name!r})"

    def info(self) -> world_pb2.World:
        """Its tick, time, entity count and settings."""
        request = world_pb2.GetWorldRequest(name=self.name)
        return self._connection.call("GetWorld", request, world_pb2.World)

    def set_clock(
        self, *, paused: bool | None = None, pace: float | None = None
    ) -> world_pb2.World:
        """Pauses, resumes, or changes the seconds of world time in a second."""
        request = world_pb2.SetClockRequest(world=self.name, paused=paused, pace=pace)
        return self._connection.call("SetClock", request, world_pb2.World)

    def set_history(self, seconds: float) -> world_pb2.World:
        """Changes how many seconds of its past it keeps. 0 keeps none."""
        request = world_pb2.SetClockRequest(world=self.name, history_seconds=seconds)
        return self._connection.call("SetClock", request, world_pb2.World)

    def clock(self) -> world_pb2.Clock:
        """How its time maps to UTC, with its pauses and its downtime."""
        request = world_pb2.GetClockRequest(world=self.name)
        return self._connection.call("GetClock", request, world_pb2.Clock)

    def step(self, ticks: int = 1) -> world_pb2.World:
        """Advances a paused world."""
        request = world_pb2.StepRequest(world=self.name, ticks=ticks)
        return self._connection.call("Step", request, world_pb2.World)

    def delete(self) -> None:
        request = world_pb2.DeleteWorldRequest(name=self.name)
        self._connection.call("DeleteWorld", request, world_pb2.DeleteWorldResponse)

    def apply(
        self,
        *batch: CommandLike,
        request_id: str = "",
        session: str = "",
        sampled_at: float | datetime | None = None,
        write_behind: bool = False,
    ) -> NDArray[np.uint64]:
        """Applies commands in order, all or nothing. Gives the id of each `spawn`'s entity.

        `sampled_at` says when its transforms are true: a world time, or a time of day. With
        `write_behind`, the server answers before it has stored the batch.
        """
        request = world_pb2.ApplyRequest(
            world=self.name,
            request_id=request_id,
            session=session,
            write_behind=write_behind,
            commands=[parse(command, Command) for command in batch],
            **stamp_fields(sampled_at),
        )
        answer = self._connection.call("Apply", request, world_pb2.ApplyResponse)
        return np.fromiter(answer.ids, np.uint64)

    def spawn(self, name: str, model: str | None = None, **options: Any) -> int:
        """Applies one commands.spawn, and gives the entity's id."""
        return int(self.apply(commands.spawn(name, model, **options))[0])

    def set_transforms(
        self,
        entities: Entities,
        *,
        positions: ArrayLike | None = None,
        rotations: ArrayLike | None = None,
        scales: ArrayLike | None = None,
        over_seconds: float = 0,
    ) -> None:
        """Applies one commands.set_transforms."""
        parts = {"positions": positions, "rotations": rotations, "scales": scales}
        self.apply(commands.set_transforms(entities, over_seconds=over_seconds, **parts))

    def feed(self, *, session: str = "", write_behind: bool = False) -> Feeder:
        """Opens a stream for a steady flow of changes. `write_behind` is that of `apply`."""
        return Feeder(self._connection, self.name, session, write_behind)

    def subscribe(
        self,
        view: Region | View | Fields,
        *,
        avatar: Command | None = None,
        max_unacknowledged: int = 30,
        quiet_ticks: bool = True,
        at: MomentLike | None = None,
        pace: float | None = None,
        markers: bool | None = None,
        posed_joints: bool = False,
        heartbeat_seconds: float = 0,
    ) -> Session:
        """Starts a session. `avatar` is a commands.spawn, whose entity lasts as long as it does.

        With `quiet_ticks`, a running world leaves out the updates without news, but one a second.
        With `at`, the session replays the world's history from there, at `pace`.
        """
        request = SubscribeRequest(
            world=self.name,
            view=as_view(view),
            avatar=avatar and avatar.spawn,
            max_unacknowledged=max_unacknowledged,
            resumable=True,
            at=as_moment(at),
            pace=pace,
            markers=markers,
            posed_joints=posed_joints,
            heartbeat_seconds=heartbeat_seconds,
            features=[FEATURE_PARTIAL_CHANGES, FEATURE_EXTENDED_CONTROLLERS],
        )
        if quiet_ticks:
            request.features.append(FEATURE_QUIET_TICKS)
        return Session(self._connection, request)

    def sessions(self) -> list[session_pb2.SessionInfo]:
        """Those of every client."""
        request = session_pb2.ListSessionsRequest(world=self.name)
        pages = self._connection.pages("ListSessions", request, session_pb2.ListSessionsResponse)
        return [session for page in pages for session in page.sessions]

    def close_session(self, id: int) -> None:
        """Ends one of `sessions`, and removes its avatar."""
        request = session_pb2.CloseSessionRequest(world=self.name, id=id)
        self._connection.call("CloseSession", request, session_pb2.CloseSessionResponse)

    def events(
        self,
        after: int | None = None,
        *,
        incarnation: int | None = None,
        kinds: Iterable[str] = (),
        entities: Iterable[str] = (),
        tags: Tags = (),
    ) -> Stream[world_pb2.EventBatch]:
        """Markers, clip ends, arrivals, contacts and messages. The first batch comes at once.

        `kinds`, such as "contact_begin", `entities` and `tags` each leave out the others.

        To go on from a batch of an earlier stream, give its `last_number` and `incarnation`. After
        an outage the stream does so itself. A batch has `reset` if the world was loaded again.
        """
        request = build(
            world_pb2.WatchEventsRequest,
            world=self.name,
            after=after,
            incarnation=incarnation,
            entities=names(entities),
            tags=tag_filter(tags) if tags else None,
            kinds=kinds,
        )

        def resume(batch: world_pb2.EventBatch) -> None:
            request.after, request.incarnation = batch.last_number, batch.incarnation

        return reopening_stream(
            self._connection, "WatchEvents", request, world_pb2.EventBatch, resume
        )
