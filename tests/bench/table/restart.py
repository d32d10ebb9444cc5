"""How long a server takes to load a stored world: the crowd of the `load` suite, in SQLite."""

import contextlib
import json
import math
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .pictures import ask, connect
from .programs import Failure, Programs, Server
from .rows import Row

WALKERS = 1_000_000
HALF_SIDE = math.sqrt(WALKERS * 40) / 2  # As in walkers.h.
TAIL_BATCHES = 100
TAIL_BATCH_SIZE = 1000
SAMPLE_STEP = 997  # Every so many walkers are compared.
PATIENCE_SECONDS = 300
AIM_SECONDS = 3

Message = dict[str, Any]


@dataclass(frozen=True)
class Contents:
    """What a restart must leave as it was."""

    entity_count: int
    moving_count: int
    sample: list[Message]


def restart(programs: Programs) -> Iterator[Row]:
    # The system's temporary folder may be in memory.
    with tempfile.TemporaryDirectory(dir="build") as folder:
        database = Path(folder) / "orrery.db"
        with programs.server("--data-dir", folder) as server:
            fill(server)
            _await_checkpoint(database)
            contents = _contents(server)
        yield Row(f"A stored world of {WALKERS:,}", _stored_bytes(database) / 1e6, "MB")

        with _restarted(programs, folder, contents) as (server, seconds):
            yield Row("Loading it after SIGTERM", seconds, "s", at_most=AIM_SECONDS)
            write_tail(server)
            contents = _contents(server)
            server.process.kill()

        with _restarted(programs, folder, contents) as (server, seconds):
            changes = TAIL_BATCHES * TAIL_BATCH_SIZE
            work = f"Loading it after `kill -9`, with {changes:,} changes in its log"
            yield Row(work, seconds, "s", at_most=AIM_SECONDS)


def fill(server: Server) -> None:
    _call(server, "CreateWorld", name="load", markers="MARKERS_WATCHED")
    scatter = {
        "entity": {"name": "walker", "model": "walker", "animation": "walk"},
        "count": WALKERS,
        "randomPhase": True,
        "paths": {"speed": {"min": 1, "max": 2}},
        "box": {"min": [-HALF_SIDE, 0, -HALF_SIDE], "max": [HALF_SIDE, 0, HALF_SIDE]},
    }
    _call(server, "Apply", world="load", commands=[{"scatter": scatter}])


def write_tail(server: Server) -> None:
    """In each batch, some walkers from all over the world start to run."""
    stride = WALKERS // TAIL_BATCH_SIZE
    for batch in range(TAIL_BATCHES):
        commands = [
            {"animate": {"entity": f"walker-{index}", "animation": {"clip": "run"}}}
            for index in range(batch, WALKERS, stride)
        ]
        _call(server, "Apply", world="load", commands=commands)


@contextlib.contextmanager
def _restarted(
    programs: Programs, folder: str, expected: Contents
) -> Iterator[tuple[Server, float]]:
    """A new server, and the seconds until its world had answered a query and had ticked."""
    start = time.monotonic()
    with programs.server("--data-dir", folder) as server:
        found = _call(server, "Query", world="load", region={"sphere": {"radius": 50}})
        tick = _call(server, "GetWorld", name="load")["tick"]
        while _call(server, "GetWorld", name="load")["tick"] == tick:
            _pause(start, "the loaded world does not tick", 0.002)
        seconds = time.monotonic() - start
        if not found.get("entities") or _contents(server) != expected:
            raise Failure("the loaded world differs from the one that was stored")
        yield server, seconds


def _contents(server: Server) -> Contents:
    world = _call(server, "GetWorld", name="load")
    sample = [
        _call(server, "GetEntity", world="load", entity=f"walker-{index}")
        for index in range(0, WALKERS, SAMPLE_STEP)
    ]
    for entity in sample:
        del entity["worldTransform"]
    return Contents(world["entityCount"], world["movingCount"], sample)


def _await_checkpoint(database: Path) -> None:
    """Waits until the server has compacted the crowd, as one that has run for a while has."""
    start = time.monotonic()
    while _number(database, "SELECT first_sequence FROM worlds") == 1:
        _pause(start, "the log was not compacted", 0.5)


def _stored_bytes(database: Path) -> int:
    """Without the free pages, which a compaction leaves for later entries."""
    pages = _number(database, "PRAGMA page_count") - _number(database, "PRAGMA freelist_count")
    return pages * _number(database, "PRAGMA page_size")


def _number(database: Path, query: str) -> int:
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return int(connection.execute(query).fetchone()[0])


def _pause(start: float, complaint: str, seconds: float) -> None:
    if time.monotonic() - start > PATIENCE_SECONDS:
        raise Failure(complaint)
    time.sleep(seconds)


def _call(server: Server, method: str, **request: Any) -> Message:
    with connect(server) as connection:
        body = json.dumps(request).encode()
        answer: Message = json.load(
            ask(connection, "POST", f"/orrery.v1.WorldService/{method}", body)
        )
        return answer
