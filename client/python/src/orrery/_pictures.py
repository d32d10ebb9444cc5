import io
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._connection import Connection
from orrery._short_forms import parse
from orrery.v1 import render_pb2

Request = TypeVar(
    "Request", render_pb2.ThumbnailRequest, render_pb2.SnapshotRequest, render_pb2.CaptureRequest
)
Output = Literal["color", "depth", "ids", "normals"]
Format = Literal["npy", "png", "jpeg", "webp", "mp4", "h264"]
Progress = Callable[[int, int], object]

# The default protects gRPC clients with default settings, which this is not.
_MAX_BYTES = 1 << 30
_SUFFIXES = {
    "image/png": (".png",),
    "image/jpeg": (".jpg", ".jpeg"),
    "image/webp": (".webp",),
    "video/mp4": (".mp4",),
    "video/h264": (".h264",),
}


@dataclass(frozen=True)
class Picture:
    """What the server drew. `message` has the rest of its answer, such as the tick."""

    message: render_pb2.Picture

    @property
    def data(self) -> bytes:
        """A whole file in the format that was asked for, or one frame of live video."""
        return self.message.data

    @property
    def array(self) -> NDArray[Any]:
        """Top row first. Colour is uint8 RGBA, depth is float32 metres, and ids are uint64.

        Depth is along the line of sight. Normals are three float32, along the world's axes. All
        three are 0 where there is nothing.
        """
        if self.message.content_type in _SUFFIXES:
            raise ValueError(f"this is {self.message.content_type}; ask for format='npy'")
        array: NDArray[Any] = np.load(io.BytesIO(self.data))
        return array

    @property
    def view_matrix(self) -> NDArray[np.float64]:
        """From the world to view space, for `matrix @ column`."""
        return _matrix(self.message.camera.view_matrix)

    @property
    def projection_matrix(self) -> NDArray[np.float64]:
        """From view space to OpenGL's clip space."""
        return _matrix(self.message.camera.projection_matrix)

    @property
    def warnings(self) -> list[str]:
        """What a thumbnail lacks, such as textures that its model has lost."""
        return list(self.message.warnings)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `data`, under a name that suits its format."""
        suffixes = _SUFFIXES.get(self.message.content_type, (".npy",))
        if Path(path).suffix.lower() not in suffixes:
            raise ValueError(f"this is a {suffixes[0]} file; to save {path}, ask for that format")
        Path(path).write_bytes(self.data)


def picture_request(kind: type[Request], options: Mapping[str, Any], **fixed: Any) -> Request:
    """`options` and `fixed` are the request's fields, in their short forms."""
    return parse({"max_bytes": _MAX_BYTES, **options, **fixed}, kind)


def record(
    connection: Connection, method: str, request: Request, progress: Progress | None
) -> Picture:
    """Calls RecordClip or RecordPreview. It has no timeout, and starts again after an outage."""

    def attempt(_timeout: float | None) -> Picture:
        picture = render_pb2.Picture()
        pieces = []
        with connection.open(method, request, render_pb2.RecordingUpdate) as updates:
            for update in updates:
                if progress is not None:
                    progress(update.frames_drawn, update.frames)
                pieces.append(update.data)
                picture.MergeFrom(update.picture)
        picture.data = b"".join(pieces)
        return Picture(picture)

    return connection.with_retries(attempt)


def _matrix(columns: ArrayLike) -> NDArray[np.float64]:
    return np.array(columns, np.float64).reshape(4, 4).T
