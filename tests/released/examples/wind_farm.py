#!/usr/bin/env python3
"""A floating wind farm, as a digital twin that telemetry drives.

Each second, every turbine reports its rotor speed, heading, heave and power. The server turns the
rotors and glides between the reports, so viewers see smooth motion from one batch a second.

    python3 wind_farm.py --turbines 48

Then open the server's page, and choose the world "wind-farm". Run it again, and it carries on.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import orrery
from orrery import commands
from orrery.v1.command_pb2 import Command

REPORT_SECONDS = 1
SPACING_METRES = 32
RATED_KILOWATTS = 90
HEALTHY, FAULTY = (1, 1, 1), (1, 0.35, 0.3)

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Telemetry:
    """One report from the whole farm, with a number for each turbine."""

    rpm: Numbers
    heading_degrees: Numbers
    heave_metres: Numbers
    kilowatts: Numbers
    faulty: NDArray[np.bool_]


def sites(count: int) -> Numbers:
    """A square grid about the origin."""
    side = int(np.ceil(np.sqrt(count)))
    rows, columns = np.divmod(np.arange(count), side)
    grid = SPACING_METRES * (np.stack([columns, rows], axis=1) - (side - 1) / 2)
    return np.stack([grid[:, 0], np.zeros(count), grid[:, 1]], axis=1)


def simulated_telemetry(places: Numbers) -> Iterator[Telemetry]:
    """Stands in for a real feed: gusts and swell roll through, and one turbine at a time trips."""
    x, z = places[:, 0], places[:, 2]
    for seconds in itertools.count(step=REPORT_SECONDS):
        wind = 9 + 3 * np.sin(0.25 * seconds + z / 40)
        faulty = np.arange(len(places)) == (seconds // 15 * 7) % len(places)
        yield Telemetry(
            rpm=np.where(faulty, 0, 1.6 * wind),
            heading_degrees=25 * np.sin(0.05 * seconds + x / 200),
            heave_metres=0.25 * np.sin(0.8 * seconds + (x + z) / 25),
            kilowatts=np.where(faulty, 0, RATED_KILOWATTS * (wind / 12) ** 3),
            faulty=faulty,
        )


def build(names: list[str], places: Numbers) -> Iterator[Command]:
    """What is there already is kept, so the feeder can simply restart."""
    yield commands.spawn("sea", "plane", scale=4000, tint=(0.13, 0.42, 0.62), if_exists="keep")
    for name, place in zip(names, places):
        raft, tower, rotor = f"{name}-raft", name, f"{name}-rotor"
        for part, model, parent, position in (
            (raft, "windmill-foundation", None, place.tolist()),
            (tower, "windmill-tower", raft, [0, 1.1, 0]),
            (rotor, "windmill-blades", tower, [0, 9.7, 2.75]),
        ):
            yield commands.spawn(part, model, parent=parent, position=position, if_exists="keep")


def show(names: list[str], places: Numbers, report: Telemetry) -> Iterator[Command]:
    half_turns = np.radians(report.heading_degrees) / 2
    yield commands.set_transforms(
        [f"{name}-raft" for name in names],
        positions=places + np.outer(report.heave_metres, (0, 1, 0)),
        over_seconds=REPORT_SECONDS,
    )
    yield commands.set_transforms(
        names,
        rotations=np.outer(np.sin(half_turns), (0, 1, 0, 0))
        + np.outer(np.cos(half_turns), (0, 0, 0, 1)),
        over_seconds=REPORT_SECONDS,
    )
    for name, rpm, kilowatts, faulty in zip(names, report.rpm, report.kilowatts, report.faulty):
        # A new rate keeps the rotor's phase, so it never jumps.
        yield commands.set_motions(f"{name}-rotor", commands.spin((0, 0, 1), 6 * rpm))
        yield commands.update(
            name,
            attributes={"rpm": round(rpm, 1), "kilowatts": round(kilowatts), "faulty": faulty},
            tint=FAULTY if faulty else HEALTHY,
        )


def run(client: orrery.Client, name: str, turbines: int, reports: int | None, pace: float) -> None:
    world = client.create_world(name, pace=pace, if_exists="update")
    names = [f"turbine-{number}" for number in range(turbines)]
    places = sites(turbines)
    world.apply(*build(names, places))
    with world.feed() as feeder:
        for report in itertools.islice(simulated_telemetry(places), reports):
            feeder.send(*show(names, places, report))
            working = turbines - report.faulty.sum()
            print(f"{report.kilowatts.sum():.0f} kW from {working} turbines", flush=True)
            time.sleep(REPORT_SECONDS / pace)


def main() -> None:
    parser = argparse.ArgumentParser(description="Drives a wind farm from simulated telemetry.")
    parser.add_argument("--server", help="HOST:PORT; by default $ORRERY_SERVER, or this machine")
    parser.add_argument("--world", default="wind-farm")
    parser.add_argument("--turbines", type=int, default=25)
    parser.add_argument("--reports", type=int, help="stop after so many")
    parser.add_argument("--pace", type=float, default=1, help="simulated seconds in a second")
    flags = parser.parse_args()
    if flags.turbines < 1:
        parser.error("--turbines must be at least 1")
    try:
        with orrery.Client(flags.server) as client:
            run(client, flags.world, flags.turbines, flags.reports, flags.pace)
    except orrery.Error as error:
        sys.exit(f"wind_farm: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
