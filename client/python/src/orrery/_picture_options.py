"""The keywords of the picture calls, for type checkers. render.proto explains each."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from orrery._moments import MomentLike
from orrery._short_forms import Fields
from orrery.v1.geometry_pb2 import Vec3
from orrery.v1.lighting_pb2 import Lighting


class ImageOptions(TypedDict, total=False):
    """The size, camera and look of any picture."""

    width: int
    height: int
    image_quality: int
    eye: ArrayLike | Vec3
    target: ArrayLike | Vec3
    up: ArrayLike | Vec3
    fov_degrees: float
    yaw_degrees: float
    pitch_degrees: float
    distance: float
    orthographic: bool
    orthographic_height: float
    near: float
    far: float
    quality: Literal["fast", "balanced", "high"]
    shading: Literal["unlit", "plain", "physical"]
    shadows: bool
    antialias: bool
    triangle_budget: int
    background: str
    lighting: Lighting | Fields
    skeleton: bool
    bounds: bool
    caption: str
    timestamp: bool
    text_size: float


class FileOptions(TypedDict, total=False):
    """What concerns a whole file or stream, which may have several frames."""

    max_bytes: int
    frames: int
    columns: int
    fps: float
    bitrate: int


class CameraOptions(ImageOptions, total=False):
    """One camera in a world."""

    follow: str
    labels: bool
    navigation: bool


class SnapshotOptions(CameraOptions, FileOptions, total=False):
    session: str
    time: float | None
    at: MomentLike | None
    pace: float
    seconds: float
    orbit_degrees_per_second: float
    reuse: bool


class ThumbnailOptions(ImageOptions, FileOptions, total=False):
    clip: str
    time: float | None
    animated: bool
    turntable: bool
    tint: ArrayLike
    hidden_nodes: Iterable[str]
    shown_nodes: Iterable[str]
    variant: str
    floor: bool
    padding: float
    revision: int
    hash: str
    if_none_match: str
