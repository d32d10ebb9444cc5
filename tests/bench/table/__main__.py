"""Runs the benchmarks beside their peers, and prints one Markdown table."""

import argparse
import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from . import datasets, knights, pictures, restart, simulation, video
from .programs import Failure, Programs
from .rows import Row, markdown

SUITES: dict[str, Callable[[Programs], Iterator[Row]]] = {
    "pose": simulation.pose,
    "replicate": simulation.replicate,
    "octree": simulation.octree,
    "ray": simulation.ray,
    "load": simulation.load,
    "scale": simulation.scale,
    "restart": restart.restart,
    "history": simulation.history,
    "crowd": simulation.crowd,
    "game": simulation.game,
    "thumbnail": pictures.thumbnail,
    "stream": pictures.stream,
    "video": video.video,
    "knights": knights.knights,
    "datasets": datasets.datasets,
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--no-peers", action="store_true", help="leave out the scripted peers")
    parser.add_argument("--ozz", metavar="PROGRAM", help="prints ozz-animation's figures as JSON")
    arguments = parser.parse_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite '{name}'; choose from {', '.join(SUITES)}")
    return arguments


def hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", cpu, re.MULTILINE)
    vectors = "AVX-512" if " avx512f" in cpu else "AVX2" if " avx2" in cpu else None
    cores = f"{len(os.sched_getaffinity(0))} cores of {name[1] if name else os.uname().machine}"
    return f"{cores} with {vectors}" if vectors else cores


def main() -> int:
    arguments = read_arguments()
    programs = Programs(with_peers=not arguments.no_peers, ozz=arguments.ozz)
    rows: list[Row] = []
    failed = False
    for name in arguments.suites or SUITES:
        try:
            for row in SUITES[name](programs):
                rows.append(row)
        except (Failure, OSError, subprocess.SubprocessError) as error:
            # The other suites' minutes are not thrown away.
            programs.note(f"`{name}` failed: {error}")
            failed = True
    print(markdown(rows))
    print(f"\nMeasured in one run on {hardware()}.", *programs.notes, sep="\n")
    return 1 if failed else 0


sys.exit(main())
