"""A crowd of a real model: how fast it streams, and how far it strays from the best preset."""

import http.client
import json
import struct
from collections.abc import Iterator
from pathlib import Path

from .pictures import ask, connect, watch
from .programs import Failure, Programs
from .rows import Row

COUNT = 2000
WIDTH, HEIGHT = 1280, 720
CAMERA = "eye=0,9,52&target=0,0,20"
BLOCK = 8
FIRST_ROW = 200  # Above it there is little but sky and empty ground.


def knights(programs: Programs) -> Iterator[Row]:
    for file in programs.models("Knight").values():
        with programs.server() as server:
            with connect(server) as connection:
                make_crowd(connection, file)
                error = block_error(
                    unlit_picture(connection, "fast"), unlit_picture(connection, "high")
                )
                _call(connection, "SetClock", {"world": "crowd", "paused": False})
            rate, _ = watch(server, "crowd", f"quality=fast&{CAMERA}")
        yield Row(f"{COUNT:,} Knights at `fast`", rate, "frames a second", at_least=20)
        yield Row(f"{COUNT:,} Knights at `fast`, error", error, "of 255", at_most=8)


def make_crowd(connection: http.client.HTTPConnection, file: Path) -> None:
    """A paused world named `crowd`."""
    ask(connection, "PUT", f"/v1/models/knight?filename={file.name}", file.read_bytes()).read()
    scatter = {
        "entity": {"name": "knight", "model": "knight", "animation": "Walking_A"},
        "count": COUNT,
        "disc": {"radius": 45},
        "randomPhase": True,
        "paths": {"radius": 6},
    }
    commands = [{"spawn": {"name": "ground", "model": "ground"}}, {"scatter": scatter}]
    _call(connection, "CreateWorld", {"name": "crowd", "paused": True})
    _call(connection, "Apply", {"world": "crowd", "commands": commands})


def unlit_picture(connection: http.client.HTTPConnection, quality: str) -> bytes:
    """RGBA, top row first."""
    query = f"quality={quality}&shading=unlit&shadows=false&{CAMERA}"
    npy = ask(connection, "GET", f"/v1/worlds/crowd/snapshot.npy?{query}").read()
    header_end = 10 + struct.unpack_from("<H", npy, 8)[0]
    pixels = npy[header_end:]
    if len(pixels) != 4 * WIDTH * HEIGHT:
        raise Failure(f"the crowd's picture is not {WIDTH} x {HEIGHT}")
    return pixels


def block_error(a: bytes, b: bytes) -> float:
    """The mean, over blocks of pixels, of the largest difference between their mean channels."""

    def difference(x: int, y: int, channel: int) -> float:
        starts = [4 * ((y + row) * WIDTH + x) + channel for row in range(BLOCK)]
        rows = [slice(start, start + 4 * BLOCK, 4) for start in starts]
        return abs(sum(sum(a[row]) - sum(b[row]) for row in rows)) / BLOCK**2

    errors = [
        max(difference(x, y, channel) for channel in range(3))
        for y in range(FIRST_ROW, HEIGHT, BLOCK)
        for x in range(0, WIDTH, BLOCK)
    ]
    return sum(errors) / len(errors)


def _call(connection: http.client.HTTPConnection, method: str, request: object) -> None:
    target = f"/orrery.v1.WorldService/{method}"
    ask(connection, "POST", target, json.dumps(request).encode()).read()
