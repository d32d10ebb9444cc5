"""Training data: what World.capture returns."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orrery._geometry import as_array
from orrery._pictures import Picture
from orrery.v1 import annotation_pb2, render_pb2
from orrery.v1.annotation_pb2 import Keypoint, PixelBox

Floats = NDArray[np.float64]

_COCO_FLAGS = {Keypoint.VISIBILITY_OUT_OF_VIEW: 0, Keypoint.VISIBILITY_VISIBLE: 2}
# The corners of a unit cube about the origin. X changes fastest.
_CUBE = np.array([(x, y, z) for z in (-0.5, 0.5) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])


@dataclass(frozen=True)
class Annotation:
    """One entity that shows in a view. `message` has the rest, such as its tags and occlusion."""

    message: annotation_pb2.Annotation

    @property
    def id(self) -> int:
        return self.message.id

    @property
    def name(self) -> str:
        return self.message.name

    @property
    def model(self) -> str:
        return self.message.model

    @property
    def visible_share(self) -> float:
        """The share of its silhouette that is neither hidden nor beyond the picture's edges."""
        return self.message.visible_share

    @property
    def box(self) -> Floats:
        """x, y, width and height, around the pixels that show it."""
        return _box(self.message.box)

    @property
    def full_box(self) -> Floats | None:
        """The same around all of it. None if part of it is behind the camera."""
        return _box(self.message.full_box) if self.message.HasField("full_box") else None

    @property
    def corners(self) -> Floats:
        """(8, 3): those of its 3D box, in the world."""
        box = self.message.box_3d
        turn = box.rotation
        axis = np.array([turn.x, turn.y, turn.z])
        corners = _CUBE * as_array(box.size)
        turned: Floats = corners + 2 * np.cross(axis, np.cross(axis, corners) + turn.w * corners)
        return turned + as_array(box.center)

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.message.joints]

    @property
    def keypoints(self) -> Floats:
        """(joints, 3): x, y, and COCO's flag: 2 visible, 1 hidden, 0 out of view."""
        rows = [(j.x, j.y, _COCO_FLAGS.get(j.visibility, 1)) for j in self.message.joints]
        return np.array(rows, np.float64).reshape(-1, 3)

    @property
    def joint_positions(self) -> Floats:
        """(joints, 3), in the world."""
        return np.array([as_array(joint.position) for joint in self.message.joints]).reshape(-1, 3)


@dataclass(frozen=True)
class CameraView:
    """What one camera saw. Its arrays are those of Picture.array."""

    message: render_pb2.CaptureResponse.View

    def picture(self, output: str) -> Picture:
        """The "color", "depth", "ids" or "normals", for its `data` or to `save` it."""
        picture: render_pb2.Picture = getattr(self.message, output)
        if not picture.content_type:
            raise ValueError(f"this capture has no {output}; add it to outputs")
        return Picture(picture)

    @functools.cached_property
    def color(self) -> NDArray[Any]:
        return self.picture("color").array

    @functools.cached_property
    def depth(self) -> NDArray[Any]:
        return self.picture("depth").array

    @functools.cached_property
    def ids(self) -> NDArray[Any]:
        return self.picture("ids").array

    @functools.cached_property
    def normals(self) -> NDArray[Any]:
        return self.picture("normals").array

    @functools.cached_property
    def entities(self) -> dict[str, Annotation]:
        """Those that show, by name, in the order of their ids."""
        return {entity.name: Annotation(entity) for entity in self.message.entities}

    @property
    def boxes(self) -> Floats:
        """(entities, 4): the `box` of each."""
        return np.array([entity.box for entity in self.entities.values()]).reshape(-1, 4)

    @property
    def intrinsic_matrix(self) -> Floats:
        """(3, 3), as OpenCV has it. The middle of the first pixel is at 0.5, 0.5."""
        if not self.message.intrinsic_matrix:
            raise ValueError("an orthographic camera has no intrinsic matrix")
        return np.array(self.message.intrinsic_matrix).reshape(3, 3)

    @property
    def extrinsic_matrix(self) -> Floats:
        """(3, 4): from the world to the camera's space, with +X right, +Y down and +Z ahead."""
        return np.array(self.message.extrinsic_matrix).reshape(3, 4)


@dataclass(frozen=True)
class Capture:
    """One instant of a world. `message` has its tick and revision."""

    message: render_pb2.CaptureResponse

    @property
    def time(self) -> float:
        return self.message.time

    @functools.cached_property
    def views(self) -> list[CameraView]:
        """One for each camera."""
        return [CameraView(view) for view in self.message.views]


def _box(box: PixelBox) -> Floats:
    return np.array([box.x, box.y, box.width, box.height])
