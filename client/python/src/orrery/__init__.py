"""The client of Orrery, a headless server for living 3D worlds.

    with orrery.Client("127.0.0.1:50051") as client:
        client.upload_model("fox", "Fox.glb")
        world = client.create_world("wood")
        world.spawn("fox", model="fox", clip="Walk")
        pixels = world.snapshot(width=640).array
"""

from orrery import commands
from orrery._captures import Annotation, CameraView, Capture
from orrery._client import Client
from orrery._connection import Stream
from orrery._errors import Error
from orrery._feeder import Feeder
from orrery._geometry import box, frustum, sphere
from orrery._mirror import Update
from orrery._moments import ago
from orrery._pictures import Picture
from orrery._session import Session
from orrery._world import World

__all__ = [
    "Annotation",
    "CameraView",
    "Capture",
    "Client",
    "Error",
    "Feeder",
    "Picture",
    "Session",
    "Stream",
    "Update",
    "World",
    "ago",
    "box",
    "commands",
    "frustum",
    "sphere",
]
