"""Compares the tree's public interfaces with the last release's; see docs/compatibility.md.

Each interface is listed as a set of lines, and a line is one use that works, such as one way to
call a function. The tree is compatible if it still has every line of the release. `./dev compat`
runs this from the repository's root.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from . import commands, cpp, javascript, python

RELEASED = Path("tests/released")


def interfaces(build: Path) -> dict[str, Callable[[], set[str]]]:
    """By the name of the file in tests/released that holds the release's lines."""
    return {
        "flags.txt": lambda: commands.server_flags(Path("docs/flags.md")),
        "command.txt": lambda: commands.client_command(build / "bin/orrery"),
        "python.txt": lambda: python.public_interface(Path("client/python/src")),
        "javascript.txt": javascript.public_interface,
        "headers.txt": lambda: cpp.installed_headers(build),
        "cpp.txt": lambda: cpp.documented_interface(Path(), build),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--release", action="store_true", help="if all is kept, renew the lists")
    flags = parser.parse_args()

    present = {name: list_lines() for name, list_lines in interfaces(flags.build).items()}
    lost = [
        f"{RELEASED / name}: this no longer works: {line}"
        for name, lines in present.items()
        for line in (RELEASED / name).read_text().splitlines()
        if line not in lines
    ]
    if lost:
        print(*lost, sep="\n", file=sys.stderr)
        return 1
    if flags.release:
        for name, lines in present.items():
            (RELEASED / name).write_text("".join(f"{line}\n" for line in sorted(lines)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
