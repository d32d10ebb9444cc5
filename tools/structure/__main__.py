"""Checks the files that standard input lists: layers and type names in C++, links in Markdown."""

import sys
from pathlib import Path

from . import layers, links, names


def main() -> int:
    paths = sys.stdin.read().splitlines()
    pages = [Path(path) for path in paths if path.endswith(".md")]
    sources = {path: Path(path).read_text() for path in paths if not path.endswith(".md")}
    found = [problem for path, text in sources.items() for problem in layers.problems(path, text)]
    found += names.problems(sources)
    found += [problem for page in pages for problem in links.problems(page)]
    for problem in found:
        print(problem, file=sys.stderr)
    return 1 if found else 0


sys.exit(main())
