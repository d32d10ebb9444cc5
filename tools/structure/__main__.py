"""Checks the layers and the type names of the C++ files that standard input lists."""

import sys
from pathlib import Path

from . import layers, names


def main() -> int:
    sources = {path: Path(path).read_text() for path in sys.stdin.read().splitlines()}
    found = [problem for path, text in sources.items() for problem in layers.problems(path, text)]
    found += names.problems(sources)
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


sys.exit(main())
