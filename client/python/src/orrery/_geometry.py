"""Regions to look at."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orrery._short_forms import build
from orrery.v1.geometry_pb2 import Region, Vec3


def as_array(vector: Vec3) -> NDArray[np.float64]:
    return np.array([vector.x, vector.y, vector.z])


def sphere(center: ArrayLike, radius: float) -> Region:
    """All within `radius` metres of `center`."""
    return build(Region, sphere={"center": center, "radius": radius})


def box(low: ArrayLike, high: ArrayLike) -> Region:
    """All between two corners, along the axes."""
    return build(Region, box={"min": low, "max": high})


def frustum(
    eye: ArrayLike, target: ArrayLike, far: float, fov_degrees: float = 60, aspect: float = 16 / 9
) -> Region:
    """All that a camera sees, up to `far` metres away."""
    camera = {"eye": eye, "target": target, "fov_degrees": fov_degrees, "aspect": aspect}
    return build(Region, frustum=camera | {"far": far})
