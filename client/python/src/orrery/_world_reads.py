from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._connection import Connection
from orrery._moments import MomentLike, as_moment
from orrery._short_forms import build, names, parse
from orrery._tags import Tags, tag_filter
from orrery.v1 import navigation_pb2, world_pb2
from orrery.v1.entity_pb2 import Entity, Event
from orrery.v1.geometry_pb2 import Box, Region


def _matrices(pose: world_pb2.Pose) -> dict[str, NDArray[np.float64]]:
    return {node.name: np.array(node.matrix).reshape(4, 4).T for node in pose.nodes}


class WorldReads:
    """The methods of World that read its entities and its history."""

    _connection: Connection
    name: str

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
        fields["tags"] = tag_filter(tags)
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

    def find_path(self, start: ArrayLike, goal: ArrayLike) -> navigation_pb2.FindPathResponse:
        """The way that an agent would walk. Unless it is `complete`, it ends as near as it can."""
        fields = {"world": self.name, "from": start, "to": goal}
        request = parse(fields, navigation_pb2.FindPathRequest)
        return self._connection.call("FindPath", request, navigation_pb2.FindPathResponse)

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
