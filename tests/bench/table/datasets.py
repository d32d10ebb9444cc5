"""What text and annotations add to a picture of the crowd of Knights."""

import http.client
import json
import statistics
import time
from collections.abc import Iterator

from .knights import CAMERA, COUNT, make_crowd
from .pictures import ask, connect
from .programs import Failure, Programs
from .rows import Row

REPEATS = 5
SNAPSHOT = f"/v1/worlds/crowd/snapshot.jpg?quality=fast&{CAMERA}"
CAPTURE = "/orrery.v1.RenderService/Capture"


def datasets(programs: Programs) -> Iterator[Row]:
    for file in programs.models("Knight").values():
        with programs.server() as server, connect(server) as connection:
            make_crowd(connection, file)
            yield from _labels(connection)
            yield from _captures(connection)


def _labels(connection: http.client.HTTPConnection) -> Iterator[Row]:
    updates = [{"update": {"entity": f"knight-{i}", "label": {"name": True}}} for i in range(COUNT)]
    batch = json.dumps({"world": "crowd", "commands": updates}).encode()
    ask(connection, "POST", "/orrery.v1.WorldService/Apply", batch).read()
    for work, labels in ("without labels", "false"), ("with a label each", "true"):
        cost, _ = _median_ms(connection, f"{SNAPSHOT}&labels={labels}")
        yield Row(f"Snapshot of {COUNT:,} Knights {work}", cost, "ms")


def _captures(connection: http.client.HTTPConnection) -> Iterator[Row]:
    """From above, so that a few dozen Knights show, as in a data set."""
    camera = {"eye": [0, 9, 6], "target": [0, 0, 0], "width": 640, "quality": "balanced"}
    request: dict[str, object] = {"world": "crowd", "cameras": [camera], "dataFormat": "png"}
    request["outputs"] = ["color", "depth", "ids", "normals"]
    cost, _ = _median_ms(connection, CAPTURE, request | {"annotations": False})
    yield Row("Capture of four outputs at 360p", cost, "ms")
    cost, answer = _median_ms(connection, CAPTURE, request)
    count = len(json.loads(answer)["views"][0]["entities"])
    if count < 10:
        raise Failure(f"the capture has only {count} annotations")
    yield Row(f"The same with {count} annotations", cost, "ms")


def _median_ms(
    connection: http.client.HTTPConnection, target: str, request: object = None
) -> tuple[float, bytes]:
    """With the last answer. The first call compiles shaders, and is not counted."""
    body = None if request is None else json.dumps(request).encode()
    seconds = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        answer = ask(connection, "POST" if body else "GET", target, body).read()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds[1:]), answer
