"""Messages from tuples and arrays, and regions to look at."""

import numpy as np
from numpy.typing import ArrayLike

from orrery.v1.geometry_pb2 import Box, Color, Frustum, Quat, Region, Sphere, Transform, Vec3


def numbers(name: str, values: ArrayLike, parts: str) -> dict[str, float]:
    """One number for each letter of `parts`."""
    array = np.asarray(values, np.float64)
    if array.shape != (len(parts),):
        raise ValueError(f"{name}: give {len(parts)} numbers ({', '.join(parts)}), not {values!r}")
    return dict(zip(parts, array.tolist()))


def vector(name: str, values: ArrayLike | None) -> Vec3 | None:
    return None if values is None else Vec3(**numbers(name, values, "xyz"))


def color(name: str, values: ArrayLike | None) -> Color | None:
    if values is None:
        return None
    return Color(**numbers(name, values, "rgba" if np.size(values) == 4 else "rgb"))


def transform(
    position: ArrayLike | None, rotation: ArrayLike | None, scale: ArrayLike | None
) -> Transform:
    if scale is not None and np.ndim(scale) == 0:
        scale = np.full(3, scale)
    return Transform(
        position=vector("position", position),
        rotation=None if rotation is None else Quat(**numbers("rotation", rotation, "xyzw")),
        scale=vector("scale", scale),
    )


def sphere(center: ArrayLike, radius: float) -> Region:
    """All within `radius` metres of `center`."""
    return Region(sphere=Sphere(center=vector("center", center), radius=radius))


def box(low: ArrayLike, high: ArrayLike) -> Region:
    """All between two corners, along the axes."""
    return Region(box=Box(min=vector("low", low), max=vector("high", high)))


def frustum(
    eye: ArrayLike, target: ArrayLike, far: float, fov_degrees: float = 60, aspect: float = 16 / 9
) -> Region:
    """All that a camera sees, up to `far` metres away."""
    return Region(
        frustum=Frustum(
            eye=vector("eye", eye),
            target=vector("target", target),
            far=far,
            fov_degrees=fov_degrees,
            aspect=aspect,
        )
    )
