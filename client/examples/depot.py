#!/usr/bin/env python3
"""A digital twin of a depot, in which forklifts must keep out of a walkway.

    python3 depot.py feed        mirrors the forklifts, and raises alarms
    python3 depot.py wall        prints the address of a wall display
    python3 depot.py incident    saves the latest alarm as a video

docs/guides/digital-twin.md explains it.
"""

import argparse
import itertools
import sys
import threading
import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import numpy as np

import orrery
from orrery import commands
from orrery.v1.command_pb2 import Command
from orrery.v1.entity_pb2 import Event

WORLD = "depot"
FORKLIFTS = ["forklift-1", "forklift-2", "forklift-3"]
REPORT_SECONDS = 0.2
NORMAL, ALARMED = "#f0b020", "#e02020"


def layout() -> Iterator[Command]:
    yield commands.spawn("floor", "plane", scale=60, tint="#9aa0a6", if_exists="keep")
    yield commands.spawn(
        "walkway",
        "box",
        position=(9, 1, 0),
        scale=(3, 2, 20),
        tint="#30c06050",
        label="Walkway",
        collider=True,
        collision={"mask": "vehicle"},
        if_exists="keep",
    )
    for name in FORKLIFTS:
        yield commands.spawn(
            name,
            "box",
            position=(0, 0.6, 0),
            scale=(1.2, 1.2, 2.2),
            tint=NORMAL,
            label={"name": True, "attribute": "battery"},
            collider=True,
            collision={"groups": "vehicle"},
            if_exists="keep",
        )


def readings(seconds: float) -> Iterator[Command]:
    """Stands in for a real feed. The forklifts circle, and the third strays on to the walkway."""
    for index, name in enumerate(FORKLIFTS):
        radius = 3 + 2.5 * index
        angle = 4 * seconds / radius
        yield commands.set_transform(
            name,
            position=(radius * np.sin(angle), 0.6, radius * np.cos(angle)),
            rotation={"axis": (0, 1, 0), "degrees": np.degrees(angle) + 90},
            over_seconds=3 * REPORT_SECONDS,
        )
        yield commands.update(name, attributes={"battery": f"{100 - seconds / 60 % 100:.0f}%"})


def raise_alarms(world: orrery.World) -> None:
    for batch in world.events(entities="walkway", kinds=["contact_begin", "contact_end"]):
        for event in batch.events:
            entered = event.kind == Event.KIND_CONTACT_BEGIN
            world.apply(commands.update(event.other, tint=ALARMED if entered else NORMAL))
            if entered:
                print(f"Alarm: {event.other} is on the walkway", flush=True)


def feed(client: orrery.Client, reports: int | None) -> None:
    world = client.create_world(WORLD, history_seconds=2 * 86400, if_exists="update")
    world.apply(*layout())
    threading.Thread(target=raise_alarms, args=[world], daemon=True).start()
    with world.feed(write_behind=True) as feeder:
        for report in itertools.islice(itertools.count(), reports):
            feeder.send(*readings(report * REPORT_SECONDS), sampled_at=datetime.now(timezone.utc))
            time.sleep(REPORT_SECONDS)


def wall(client: orrery.Client, http: str) -> None:
    stream = f"/v1/worlds/{WORLD}/stream.mp4?eye=0,18,22&target=2,0,0&caption=Depot&timestamp=true"
    print(f"{http}/embed#src={quote(client.sign_url(stream, ttl_seconds=86400), safe='')}")


def incident(client: orrery.Client, hours_ago: float, output: str) -> None:
    world = client.world(WORLD)
    until = datetime.now(timezone.utc) - timedelta(hours=hours_ago)
    alarms = world.list_events(until=until, kinds="contact_begin", entity="walkway")
    if not alarms:
        sys.exit("depot: the history holds no alarm")
    alarm, info = alarms[-1], world.info()
    start = max(alarm.time - 2, info.history.oldest_time)
    world.record_clip(
        at=start,
        seconds=min(4, info.time - start),
        follow=alarm.other,
        distance=14,
        width=640,
        quality="balanced",
        caption=f"{alarm.other} enters the walkway",
        timestamp=True,
    ).save(output)
    print(output)


def main() -> None:
    parser = argparse.ArgumentParser(description="A digital twin of a depot.")
    parser.add_argument("task", choices=["feed", "wall", "incident"])
    parser.add_argument("--server", help="HOST:PORT; by default $ORRERY_SERVER, or this machine")
    parser.add_argument("--http", default="http://127.0.0.1:8080", help="as the display reaches it")
    parser.add_argument("--reports", type=int, help="stop feeding after so many")
    parser.add_argument("--hours-ago", type=float, default=0, help="take an alarm before then")
    parser.add_argument("--output", default="incident.mp4")
    flags = parser.parse_args()
    client = orrery.Client(flags.server)
    try:
        if flags.task == "feed":
            feed(client, flags.reports)
        elif flags.task == "wall":
            wall(client, flags.http)
        else:
            incident(client, flags.hours_ago, flags.output)
    except orrery.Error as error:
        sys.exit(f"depot: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
