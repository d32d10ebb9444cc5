import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from google.protobuf.message import Message

from orrery._connection import Answer, Closing, Connection, Stream, as_request
from orrery._gather import gather
from orrery._picture_options import ThumbnailOptions
from orrery._pictures import Format, Output, Picture, Progress, picture_request, record
from orrery._short_forms import Fields, build
from orrery._world import World
from orrery.commands import IfExists
from orrery.v1 import access_pb2, environment_pb2, model_pb2, render_pb2, world_pb2
from orrery.v1.environment_pb2 import EnvironmentInfo, UploadEnvironmentRequest
from orrery.v1.model_pb2 import ModelInfo, UploadModelRequest
from orrery.v1.navigation_pb2 import NavigationSettings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_CHUNK_BYTES = 1 << 20


def _upload_requests(kind: type[Message], header: Message, data: bytes) -> Iterator[Message]:
    """The header, and then the file in chunks."""
    yield kind(header=header)
    for start in range(0, len(data), _CHUNK_BYTES):
        yield kind(data=data[start : start + _CHUNK_BYTES])


class Client(Closing):
    """A connection to a server. Calls block, any thread may make them, and failures raise Error.

    It connects on first use, and again whenever it has to.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls: bool | None = None,
        ca: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        retry: float = 30,
    ) -> None:
        """`address` is HOST:PORT; by default $ORRERY_SERVER, or else 127.0.0.1:50051.

        `tls` trusts the usual authorities; `ca` is a PEM file to trust instead, and implies `tls`.
        These and `token` default to $ORRERY_TLS, $ORRERY_CA and $ORRERY_TOKEN. `timeout` is in
        seconds, for each call but those that stay open. `retry` is for how many seconds a session,
        a feeder, a stream or a call that is safe to repeat tries again on UNAVAILABLE.
        """
        address = address or os.environ.get("ORRERY_SERVER") or "127.0.0.1:50051"
        token = os.environ.get("ORRERY_TOKEN", "") if token is None else token
        if tls is None:
            tls = os.environ.get("ORRERY_TLS", "").lower() not in ("", "0", "false", "no", "off")
        ca = ca or os.environ.get("ORRERY_CA")
        ca_pem = Path(ca).read_bytes() if ca else None
        self._connection = Connection(
            address, token.strip(), tls or bool(ca), ca_pem, timeout, retry
        )

    def close(self) -> None:
        self._connection.close()

    def upload_model(
        self, name: str, source: str | os.PathLike[str] | bytes, **options: Any
    ) -> ModelInfo:
        """Adds or replaces a model. A file goes with the buffers and textures that it names.

        `options` are UploadModelHeader's fields, such as `filename`, `add_clips` and `joint_map`.
        """
        filename, data = ("", source) if isinstance(source, bytes) else gather(Path(source))
        options.setdefault("filename", filename)
        header = build(model_pb2.UploadModelHeader, name=name, size_bytes=len(data), **options)
        requests = _upload_requests(UploadModelRequest, header, data)
        return self._connection.call("UploadModel", requests, ModelInfo)

    def download_model(
        self, name: str, *, format: Literal["glb", "source", "rig"] = "glb", **options: Any
    ) -> bytes:
        """Any model as a GLB file, or as it was uploaded. `options` are `hash` and `source`."""
        request = build(model_pb2.DownloadModelRequest, name=name, format=format, **options)
        answer = model_pb2.DownloadModelResponse
        return b"".join(
            piece.data for piece in self._connection.read_all("DownloadModel", request, answer)
        )

    def model(self, name: str) -> ModelInfo:
        return self.call("GetModel", model_pb2.GetModelRequest(name=name), ModelInfo)

    def models(self) -> list[ModelInfo]:
        """All, by name, without their nodes."""
        request = model_pb2.ListModelsRequest()
        pages = self._connection.pages("ListModels", request, model_pb2.ListModelsResponse)
        return [model for page in pages for model in page.models]

    def delete_model(self, name: str) -> None:
        request = model_pb2.DeleteModelRequest(name=name)
        self.call("DeleteModel", request, model_pb2.DeleteModelResponse)

    def upload_environment(
        self, name: str, source: str | os.PathLike[str] | bytes
    ) -> EnvironmentInfo:
        """Adds or replaces a Radiance .hdr panorama, for `lighting={"environment": name}`."""
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        header = environment_pb2.UploadEnvironmentHeader(name=name, size_bytes=len(data))
        requests = _upload_requests(UploadEnvironmentRequest, header, data)
        return self._connection.call("UploadEnvironment", requests, EnvironmentInfo)

    def download_environment(self, name: str) -> bytes:
        """A Radiance .hdr file of at most 1024 x 512 pixels."""
        request = environment_pb2.DownloadEnvironmentRequest(name=name)
        answer = environment_pb2.DownloadEnvironmentResponse
        return self.call("DownloadEnvironment", request, answer).data

    def environment(self, name: str) -> EnvironmentInfo:
        request = environment_pb2.GetEnvironmentRequest(name=name)
        return self.call("GetEnvironment", request, EnvironmentInfo)

    def environments(self) -> list[EnvironmentInfo]:
        """All, by name."""
        request = environment_pb2.ListEnvironmentsRequest()
        answer = environment_pb2.ListEnvironmentsResponse
        pages = self._connection.pages("ListEnvironments", request, answer)
        return [environment for page in pages for environment in page.environments]

    def delete_environment(self, name: str) -> None:
        request = environment_pb2.DeleteEnvironmentRequest(name=name)
        self.call("DeleteEnvironment", request, environment_pb2.DeleteEnvironmentResponse)

    def thumbnail(
        self,
        model: str,
        *,
        output: Output = "color",
        format: Format = "npy",
        **options: "Unpack[ThumbnailOptions]",
    ) -> Picture:
        """Draws one model. `options` are ThumbnailRequest's fields, such as `width` and `clip`."""
        request = picture_request(
            render_pb2.ThumbnailRequest, options, model=model, output=output, format=format
        )
        return Picture(self.call("Thumbnail", request, render_pb2.Picture))

    def record_preview(
        self, model: str, *, progress: Progress | None = None, **options: "Unpack[ThumbnailOptions]"
    ) -> Picture:
        """Records an MP4 of one model. `options` are ThumbnailRequest's fields, such as `clip`.

        `progress` is called with the number of frames drawn so far, and of all frames.
        """
        request = picture_request(render_pb2.ThumbnailRequest, options, model=model)
        return record(self._connection, "RecordPreview", request, progress)

    def create_world(
        self,
        name: str,
        *,
        tick_hz: float | None = None,
        paused: bool | None = None,
        pace: float | None = None,
        if_exists: IfExists = "fail",
        markers: Literal["all", "watched"] | None = None,
        history_seconds: float | None = None,
        navigation: NavigationSettings | Fields | None = None,
        octree: world_pb2.OctreeSettings | Fields | None = None,
        tick: int = 0,
    ) -> World:
        request = build(
            world_pb2.CreateWorldRequest,
            name=name,
            tick_hz=tick_hz,
            paused=paused,
            pace=pace,
            if_exists=if_exists,
            markers=markers,
            history_seconds=history_seconds,
            navigation=navigation,
            octree=octree,
            tick=tick,
        )
        self.call("CreateWorld", request, world_pb2.World)
        return self.world(name)

    def world(self, name: str) -> World:
        """One that exists already. This makes no call."""
        return World(self._connection, name)

    def worlds(self) -> list[world_pb2.World]:
        """All, by name."""
        request = world_pb2.ListWorldsRequest()
        pages = self._connection.pages("ListWorlds", request, world_pb2.ListWorldsResponse)
        return [world for page in pages for world in page.worlds]

    def mint_token(
        self,
        role: Literal["admin", "viewer", "player"],
        *,
        world: str = "",
        subject: str = "",
        audiences: Iterable[str] = (),
        models: Iterable[str] = (),
        ttl_seconds: int | None = None,
        rules: access_pb2.PlayerRules | Fields | None = None,
    ) -> str:
        """A signed token. `models` limits it to those names, in which * stands for any text.

        A player's `rules` fix its `avatar`, its `maxSpeed` and its `commands`.
        """
        request = build(
            access_pb2.MintTokenRequest,
            role=role,
            world=world,
            subject=subject,
            audiences=audiences,
            models=models,
            ttl_seconds=ttl_seconds,
            rules=rules,
        )
        return self.call("MintToken", request, access_pb2.MintTokenResponse).token

    def describe_token(self) -> access_pb2.DescribeTokenResponse:
        """The role, world, subject and expiry of this client's own token."""
        request = access_pb2.DescribeTokenRequest()
        return self.call("DescribeToken", request, access_pb2.DescribeTokenResponse)

    def sign_url(self, url: str, *, ttl_seconds: int | None = None) -> str:
        """The URL of a picture or of a model.glb, with a signature in place of a token."""
        request = access_pb2.SignUrlRequest(url=url, ttl_seconds=ttl_seconds)
        return self.call("SignUrl", request, access_pb2.SignUrlResponse).url

    def call(self, method: str, request: Message | Fields, answer: type[Answer]) -> Answer:
        """Any method that answers once, by its name: call("Raycast", request, RaycastResponse)."""
        return self._connection.call(method, as_request(method, request), answer)

    def stream(
        self, method: str, request: Message | Fields, answer: type[Answer]
    ) -> Stream[Answer]:
        """Any method that answers with a stream."""
        return self._connection.open(method, as_request(method, request), answer)
