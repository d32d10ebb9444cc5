"""The rows of pictures, which the real server draws and sends over HTTP."""

import contextlib
import http.client
import json
import statistics
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .programs import Failure, Programs, Server
from .rows import Peer, Row

TIMES_THREE_JS = 3
PEER_PNG_SIZES = "./tests/bench/peer_png_sizes.js"
THUMBNAILS = 100
STREAM_SECONDS = 10
# These go uncounted, while each render thread compiles its shaders and uploads its models.
WARM_UP_THUMBNAILS = 5
WARM_UP_FRAMES = 5


def thumbnail(programs: Programs) -> Iterator[Row]:
    for name, file in programs.models("Fox", "CesiumMan", "Knight").items():
        with programs.server() as server:
            milliseconds, kilobytes = _time_thumbnails(server, file)
        theirs = programs.script("threejs.mjs", file, preload=PEER_PNG_SIZES)
        peer = Peer("three.js", theirs.get("warm_ms"))
        yield Row(f"Thumbnail of {name}", milliseconds, "ms", peer, times_better=TIMES_THREE_JS)
        peer = Peer("three.js", theirs["png_bytes"] / 1000 if theirs else None)
        yield Row(f"Thumbnail of {name}, its file", kilobytes, "KB", peer)
    looks = {"under the sky": "&lighting.environment=none", "on a floor": "&floor"}
    for file in programs.models("Fox").values():
        for look, query in looks.items():
            with programs.server() as server:
                milliseconds, _ = _time_thumbnails(server, file, query)
            yield Row(f"Thumbnail of Fox {look}", milliseconds, "ms")


def stream(programs: Programs) -> Iterator[Row]:
    with programs.server("--demo") as server:
        for quality, aim in ("fast", 20), ("balanced", 20), ("high", 6):
            rate, skipped = watch(server, "demo", f"quality={quality}")
            yield Row(f"Stream at `{quality}`", rate, "frames a second", at_least=aim)
            if quality == "fast":
                yield Row(f"Stream at `{quality}`, ticks skipped", skipped, "ticks", at_most=0)
            elif skipped:
                programs.note(f"The stream at `{quality}` cost the world {skipped} ticks.")


@contextlib.contextmanager
def connect(server: Server) -> Iterator[http.client.HTTPConnection]:
    try:
        with contextlib.closing(http.client.HTTPConnection(server.http, timeout=60)) as connection:
            yield connection
    except http.client.HTTPException as error:
        raise Failure(f"the server's answer broke off: {error!r}") from None


def ask(
    connection: http.client.HTTPConnection, method: str, target: str, body: bytes | None = None
) -> http.client.HTTPResponse:
    headers = {"Content-Type": "application/json"} if method == "POST" else {}
    connection.request(method, target, body, headers)
    response = connection.getresponse()
    if response.status != 200:
        raise Failure(f"{target} answered {response.status}: {response.read().decode()}")
    return response


def _time_thumbnails(server: Server, file: Path, query: str = "") -> tuple[float, float]:
    """The median time in milliseconds, and the mean size in kilobytes."""
    print(f"bench: thumbnails of {file}", file=sys.stderr)
    seconds = []
    sizes = []
    with connect(server) as connection:
        ask(connection, "PUT", "/v1/models/subject?filename=subject.glb", file.read_bytes()).read()
        for i in range(WARM_UP_THUMBNAILS + THUMBNAILS):
            # The peer's steps through the first clip. No time comes twice, so none is in the cache.
            target = f"/v1/models/subject/thumbnail.png?shadows=false&time={i * 0.037:.3f}{query}"
            start = time.perf_counter()
            png = ask(connection, "GET", target).read()
            seconds.append(time.perf_counter() - start)
            sizes.append(len(png))
            if png[12:24] != b"IHDR" + struct.pack(">II", 512, 512):
                raise Failure(f"{target} is not a PNG of 512 x 512")
    return 1000 * statistics.median(seconds[WARM_UP_THUMBNAILS:]), statistics.mean(sizes) / 1000


def _skipped_ticks(server: Server, world: str) -> int:
    with connect(server) as connection:
        request = json.dumps({"name": world}).encode()
        answer = ask(connection, "POST", "/orrery.v1.WorldService/GetWorld", request)
        return int(json.load(answer)["skippedTicks"])


def _read_frame(parts: http.client.HTTPResponse) -> None:
    while line := parts.readline():
        if line.startswith(b"Content-Length:"):
            while parts.readline().strip():
                pass
            if parts.read(int(line.split()[1])).endswith(b"\xff\xd9"):
                return
            break
    raise Failure("the stream broke off")


def watch(server: Server, world: str, query: str) -> tuple[float, int]:
    """Frames a second, and the ticks that the world skipped meanwhile."""
    print(f"bench: the stream of {world} with {query}", file=sys.stderr)
    with connect(server) as connection:
        parts = ask(connection, "GET", f"/v1/worlds/{world}/stream.mjpeg?fps=60&{query}")
        for _ in range(WARM_UP_FRAMES):
            _read_frame(parts)
        start = time.perf_counter()
        skipped = _skipped_ticks(server, world)
        frames = 0
        while (seconds := time.perf_counter() - start) < STREAM_SECONDS:
            _read_frame(parts)
            frames += 1
        return frames / seconds, _skipped_ticks(server, world) - skipped
