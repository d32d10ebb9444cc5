"""The rows of live video: the demo at 1280 x 720, with the stream's defaults."""

import base64
import json
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .pictures import ask, connect
from .programs import Failure, Programs, Server, figures_of
from .rows import Row

SECONDS = 10
# Meanwhile the render threads compile their shaders, and the encoder finds its quantiser.
WARM_UP_FRAMES = 60
# One frame in so many is compared with a snapshot. It does not divide the key frames' interval.
COMPARE_EVERY = 7
LATENCY_SCRIPT = Path("build/js-tests/video_latency.mjs")

Picture = dict[str, Any]


def video(programs: Programs) -> Iterator[Row]:
    with programs.server("--demo") as server:
        eye, forward = _usual_camera(server)
        camera = {"eye": _point(eye, forward, 0), "target": _point(eye, forward, 30)}
        query = "&".join(f"{name}={point}" for name, point in camera.items())
        frames, seconds = _watch(server, camera)
        counted = frames[WARM_UP_FRAMES:]
        megabits = sum(8e-6 * len(base64.b64decode(frame["data"])) for frame in counted)
        # A frame that repeats a tick was not drawn.
        rate = len({frame["tick"] for frame in counted}) / seconds
        yield Row("Video", round(rate), "frames a second", at_least=30)
        yield Row("Video's bitrate", megabits / seconds, "Mbit/s", at_most=4.5)
        yield Row("Video's luma PSNR", _luma_psnr(server, query, frames), "dB", at_least=31)

        latency = _latency(server, query, _point(eye, forward, 3))
        work = "Video, from a command to Chromium's screen"
        yield Row(f"{work}, by `MediaSource`", latency["playWithLowLatency"], "ms", under=300)
        yield Row(f"{work}, by a plain `<video>`", latency["play"], "ms")


def _usual_camera(server: Server) -> tuple[list[float], list[float]]:
    """Its eye and its direction. Snapshots of the past would each choose another by themselves."""
    with connect(server) as connection:
        answer = ask(connection, "HEAD", "/v1/worlds/demo/snapshot.jpg?quality=fast")
        camera = json.loads(answer.headers["Orrery-Camera"])
    eye = [camera["eye"].get(axis, 0) for axis in "xyz"]
    return eye, [-number for number in camera["viewMatrix"][2:12:4]]


def _point(eye: list[float], forward: list[float], metres: float) -> str:
    return ",".join(f"{start + metres * step:.3f}" for start, step in zip(eye, forward))


def _watch(server: Server, camera: dict[str, str]) -> tuple[list[Picture], float]:
    """The frames, and how long those after the warm-up took to come."""
    print("bench: the demo's video", file=sys.stderr)
    request = json.dumps({"world": "demo", "format": "h264", "quality": "fast", **camera}).encode()
    frames: list[Picture] = []
    with connect(server) as connection:
        connection.request(
            "POST",
            "/orrery.v1.RenderService/StreamFrames",
            struct.pack(">BI", 0, len(request)) + request,
            {"Content-Type": "application/connect+json"},
        )
        answers = connection.getresponse()
        start = time.perf_counter()
        while (seconds := time.perf_counter() - start) < SECONDS:
            ended, size = struct.unpack(">BI", answers.read(5))
            frames.append(json.loads(answers.read(size)))
            if ended:
                raise Failure(f"the video broke off: {frames[-1]}")
            if len(frames) <= WARM_UP_FRAMES:
                start = time.perf_counter()
    return frames, seconds


def _luma_psnr(server: Server, query: str, frames: list[Picture]) -> float:
    """Against snapshots of the frames' own moments, from the world's history."""
    with tempfile.TemporaryDirectory() as folder, connect(server) as connection:
        Path(folder, "video.h264").write_bytes(
            b"".join(base64.b64decode(f["data"]) for f in frames)
        )
        for i, frame in enumerate(frames[WARM_UP_FRAMES::COMPARE_EVERY]):
            target = f"/v1/worlds/demo/snapshot.png?quality=fast&{query}&at={frame['time']}"
            Path(folder, f"{i}.png").write_bytes(ask(connection, "GET", target).read())
        chosen = f"gte(n,{WARM_UP_FRAMES})*not(mod(n-{WARM_UP_FRAMES},{COMPARE_EVERY}))"
        filters = (
            f"[0]select='{chosen}',settb=1,setpts=N[video];"
            "[1]scale=out_color_matrix=bt709,format=yuv420p,settb=1,setpts=N[stills];"
            "[video][stills]psnr"
        )
        command = ["ffmpeg", "-nostdin", "-i", "video.h264", "-i", "%d.png", "-lavfi", filters]
        log = subprocess.run(
            [*command, "-f", "null", "-"], cwd=folder, check=True, capture_output=True, text=True
        ).stderr
    if found := re.search(r"PSNR y:([\d.]+)", log):
        return float(found[1])
    raise Failure("ffmpeg printed no PSNR")


def _latency(server: Server, query: str, middle: str) -> dict[str, float]:
    bundle = "--bundle --platform=node --format=esm --packages=external --log-level=warning"
    source = "tests/client/web/video_latency.ts"
    subprocess.run(
        ["node_modules/.bin/esbuild", source, f"--outfile={LATENCY_SCRIPT}", *bundle.split()],
        check=True,
    )
    return figures_of("node", LATENCY_SCRIPT, f"http://{server.http}/", query, middle)
