from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery import commands
from orrery._captures import Capture
from orrery._connection import Connection, Stream
from orrery._feeder import Feeder
from orrery._moments import MomentLike, as_moment, stamp_fields
from orrery._pictures import Format, Output, Picture, Progress, picture_request, record
from orrery._reopening import reopening_stream
from orrery._session import Session, as_view
from orrery._short_forms import Fields, build, names, parse
from orrery.commands import CommandLike, Entities
from orrery.v1 import navigation_pb2, render_pb2, session_pb2, world_pb2
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import Entity, Event, TagFilter
from orrery.v1.geometry_pb2 import Box, Region
from orrery.v1.session_pb2 import (
    FEATURE_EXTENDED_CONTROLLERS,
    FEATURE_PARTIAL_CHANGES,
    FEATURE_QUIET_TICKS,
    SubscribeRequest,
    View,
)

#: The tags that an entity must all have, or a filter with `any`, `all` and `none`.
Tags = Iterable[str] | TagFilter | Fields


def _tag_filter(tags: Tags) -> TagFilter:
    if isinstance(tags, Iterable) and not isinstance(tags, Mapping):
        return TagFilter(all=names(tags))
    return parse(tags, TagFilter)


def _matrices(pose: world_pb2.Pose) -> dict[str, NDArray[np.float64]]:
    return {node.name: np.array(node.matrix).reshape(4, 4).T for node in pose.nodes}


class World:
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

    def entity(self, name: str, *, session: str = "", at: MomentLike | None = None) -> Entity:
        request = world_pb2.GetEntityRequest(
            world=self.name, entity=name, session=session, at=as_moment(at)
        )
        return self._connection.call("GetEntity", request, Entity)

    def entities(
        self,
        region: Region | None = None,
        *,
        tags: Tags = (),
        session: str = "",
        at: MomentLike | None = None,
    ) -> list[Entity]:
        """All, or those that touch `region`; with `tags`, only those that match."""
        fields: dict[str, Any] = {"world": self.name, "session": session, "at": as_moment(at)}
        fields["tags"] = _tag_filter(tags)
        pages: Iterable[world_pb2.ListEntitiesResponse | world_pb2.QueryResponse]
        if region is None:
            everything = world_pb2.ListEntitiesRequest(**fields)
            pages = self._connection.pages(
                "ListEntities", everything, world_pb2.ListEntitiesResponse
            )
        else:
            query = world_pb2.QueryRequest(region=region, **fields)
            pages = self._connection.pages("Query", query, world_pb2.QueryResponse)
        return [entity for page in pages for entity in page.entities]

    def pose(
        self,
        entity: str,
        *,
        time: float | None = None,
        session: str = "",
        at: MomentLike | None = None,
    ) -> dict[str, NDArray[np.float64]]:
        """For each node of an entity's model, its 4 x 4 matrix to world space."""
        request = world_pb2.GetPoseRequest(
            world=self.name, entity=entity, time=time, session=session, at=as_moment(at)
        )
        return _matrices(self._connection.call("GetPose", request, world_pb2.Pose))

    def poses(
        self,
        entities: Iterable[str],
        *,
        nodes: Iterable[str] = (),
        time: float | None = None,
        session: str = "",
        at: MomentLike | None = None,
    ) -> dict[str, dict[str, NDArray[np.float64]]]:
        """`pose` for up to 1,000 entities at one moment; with `nodes`, only for those."""
        request = world_pb2.GetPoseRequest(
            world=self.name,
            entities=names(entities),
            nodes=names(nodes),
            time=time,
            session=session,
            at=as_moment(at),
        )
        if not request.entities:
            return {}
        answer = self._connection.call("GetPose", request, world_pb2.Pose)
        return {pose.entity: _matrices(pose) for pose in answer.poses}

    def bounds(
        self,
        entity: str,
        *,
        time: float | None = None,
        session: str = "",
        at: MomentLike | None = None,
    ) -> Box:
        """The exact box round an entity's posed triangles, in world space."""
        request = world_pb2.GetPoseRequest(
            world=self.name,
            entity=entity,
            exact_bounds=True,
            time=time,
            session=session,
            at=as_moment(at),
        )
        return self._connection.call("GetPose", request, world_pb2.Pose).bounds

    def overlap(
        self, entity: str, other: str, *, session: str = "", at: MomentLike | None = None
    ) -> world_pb2.OverlapResponse:
        """Whether two entities are `touching`, and by which nodes."""
        request = world_pb2.OverlapRequest(
            world=self.name, entity=entity, other=other, session=session, at=as_moment(at)
        )
        return self._connection.call("Overlap", request, world_pb2.OverlapResponse)

    def export(self, *, at: MomentLike | None = None) -> str:
        """The world as a scene file, in JSON. It names its models, and does not hold them."""
        request = world_pb2.ExportWorldRequest(world=self.name, at=as_moment(at))
        pieces = self._connection.read_all("ExportWorld", request, world_pb2.ExportWorldResponse)
        return "".join(piece.text for piece in pieces)

    def raycast(
        self,
        origin: ArrayLike,
        direction: ArrayLike,
        *,
        at: MomentLike | None = None,
        **options: Any,
    ) -> list[world_pb2.RaycastResponse.Hit]:
        """What a ray hits, nearest first. `options` are RaycastRequest's other fields."""
        ray = {"origin": origin, "direction": direction}
        request = build(world_pb2.RaycastRequest, world=self.name, at=at, **ray, **options)
        return list(self._connection.call("Raycast", request, world_pb2.RaycastResponse).hits)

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

    def find_path(self, start: ArrayLike, goal: ArrayLike) -> navigation_pb2.FindPathResponse:
        """The way that an agent would walk. Unless it is `complete`, it ends as near as it can."""
        fields = {"world": self.name, "from": start, "to": goal}
        request = parse(fields, navigation_pb2.FindPathRequest)
        return self._connection.call("FindPath", request, navigation_pb2.FindPathResponse)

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
            tags=_tag_filter(tags) if tags else None,
            kinds=kinds,
        )

        def resume(batch: world_pb2.EventBatch) -> None:
            request.after, request.incarnation = batch.last_number, batch.incarnation

        return reopening_stream(
            self._connection, "WatchEvents", request, world_pb2.EventBatch, resume
        )

    def list_events(
        self,
        since: MomentLike | None = None,
        until: MomentLike | None = None,
        *,
        kinds: Iterable[str] = (),
        entity: str = "",
    ) -> list[Event]:
        """The events of a span of its history, oldest first. `kinds` are such as "arrival"."""
        request = build(
            world_pb2.ListEventsRequest,
            world=self.name,
            since=since,
            until=until,
            kinds=kinds,
            entity=entity,
        )
        pages = self._connection.pages("ListEvents", request, world_pb2.ListEventsResponse)
        return [event for page in pages for event in page.events]

    def snapshot(
        self, *, output: Output = "color", format: Format = "npy", **options: Any
    ) -> Picture:
        """Draws the world. `options` are SnapshotRequest's fields, such as `width` and `eye`."""
        options.update(world=self.name, output=output, format=format)
        request = picture_request(render_pb2.SnapshotRequest, options)
        return Picture(self._connection.call("Snapshot", request, render_pb2.Picture))

    def capture(
        self,
        cameras: Iterable[Fields] | Fields = (),
        *,
        outputs: Iterable[Output] | Output = "color",
        tags: Tags = (),
        annotations: bool = True,
        joints: bool = True,
        format: Format = "npy",
        data_format: Format = "npy",
        time: float | None = None,
        at: MomentLike | None = None,
        session: str = "",
        **options: Any,
    ) -> Capture:
        """The pictures that each camera takes of one instant, and the entities that show in them.

        A camera is a mapping of SnapshotRequest's fields, and `options` are those that all share.
        `format` is for colour, and `data_format` for the other outputs. `tags` picks the entities
        to annotate.
        """
        own = [cameras] if isinstance(cameras, Mapping) else list(cameras) or [{}]
        fields = {
            "world": self.name,
            "session": session,
            "time": time,
            "at": at,
            "cameras": [{"format": format, **options, **camera} for camera in own],
            "outputs": outputs,
            "data_format": data_format,
            "annotations": annotations,
            "tags": _tag_filter(tags),
            "joints": joints,
        }
        request = picture_request(render_pb2.CaptureRequest, fields)
        return Capture(self._connection.call("Capture", request, render_pb2.CaptureResponse))

    def clip(self, *, progress: Progress | None = None, **options: Any) -> Picture:
        """Records an MP4. `options` are SnapshotRequest's fields, such as `seconds` and `at`.

        `progress` is called with the number of frames drawn so far, and of all frames.
        """
        request = picture_request(render_pb2.SnapshotRequest, options | {"world": self.name})
        return record(self._connection, "RecordClip", request, progress)

    def frames(
        self, *, output: Output = "color", format: Format = "npy", **options: Any
    ) -> Stream[Picture]:
        """A snapshot now, and whenever the world changes, up to `fps` times a second.

        With `at`, it replays the world's history from there, at `pace`. With the format "h264" or
        "mp4", it is live video.
        """
        options.update(world=self.name, output=output, format=format)
        request = picture_request(render_pb2.SnapshotRequest, options)

        def resume(frame: render_pb2.Picture) -> None:
            if request.HasField("at"):
                request.at.Clear()
                request.at.time = frame.time

        frames = reopening_stream(
            self._connection, "StreamFrames", request, render_pb2.Picture, resume
        )
        return frames.map(Picture)
