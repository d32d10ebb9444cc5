from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from orrery._captures import Capture
from orrery._connection import Connection, Stream
from orrery._moments import MomentLike
from orrery._picture_options import CameraOptions, SnapshotOptions
from orrery._pictures import Format, Output, Picture, Progress, picture_request, record
from orrery._reopening import reopening_stream
from orrery._short_forms import Fields
from orrery._tags import Tags, tag_filter
from orrery.v1 import render_pb2

if TYPE_CHECKING:
    from typing_extensions import Unpack


class WorldPictures:
    """The methods of World that draw it."""

    _connection: Connection
    name: str

    def snapshot(
        self,
        *,
        output: Output = "color",
        format: Format = "npy",
        **options: "Unpack[SnapshotOptions]",
    ) -> Picture:
        """Draws the world. `options` are SnapshotRequest's fields, such as `width` and `eye`."""
        request = picture_request(
            render_pb2.SnapshotRequest, options, world=self.name, output=output, format=format
        )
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
        **options: "Unpack[CameraOptions]",
    ) -> Capture:
        """The pictures that each camera takes of one instant, and the entities that show in them.

        A camera is a mapping of SnapshotRequest's fields, and `options` are those that all share.
        `format` is for colour, and `data_format` for the other outputs. `tags` picks the entities
        to annotate.
        """
        own = [cameras] if isinstance(cameras, Mapping) else list(cameras) or [{}]
        shared: Fields = options
        fields = {
            "world": self.name,
            "session": session,
            "time": time,
            "at": at,
            "cameras": [{"format": format, **shared, **camera} for camera in own],
            "outputs": outputs,
            "data_format": data_format,
            "annotations": annotations,
            "tags": tag_filter(tags),
            "joints": joints,
        }
        request = picture_request(render_pb2.CaptureRequest, fields)
        return Capture(self._connection.call("Capture", request, render_pb2.CaptureResponse))

    def record_clip(
        self, *, progress: Progress | None = None, **options: "Unpack[SnapshotOptions]"
    ) -> Picture:
        """Records an MP4. `options` are SnapshotRequest's fields, such as `seconds` and `at`.

        `progress` is called with the number of frames drawn so far, and of all frames.
        """
        request = picture_request(render_pb2.SnapshotRequest, options, world=self.name)
        return record(self._connection, "RecordClip", request, progress)

    def frames(
        self,
        *,
        output: Output = "color",
        format: Format = "npy",
        **options: "Unpack[SnapshotOptions]",
    ) -> Stream[Picture]:
        """A snapshot now, and whenever the world changes, up to `fps` times a second.

        With `at`, it replays the world's history from there, at `pace`. With the format "h264" or
        "mp4", it is live video.
        """
        request = picture_request(
            render_pb2.SnapshotRequest, options, world=self.name, output=output, format=format
        )

        def resume(frame: render_pb2.Picture) -> None:
            if request.HasField("at"):
                request.at.Clear()
                request.at.time = frame.time

        frames = reopening_stream(
            self._connection, "StreamFrames", request, render_pb2.Picture, resume
        )
        return frames.map(Picture)
