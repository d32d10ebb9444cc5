"""Finds the manual's links that lead to no file or heading."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path

CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\(([^):# ]*)(?:#([^) ]+))?\)")


@functools.cache
def _prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text())


def _anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = HEADING.findall(_prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def problems(page: Path) -> Iterator[str]:
    for file, anchor in RELATIVE_LINK.findall(_prose(page)):
        target = page.parent / file if file else page
        if not target.exists():
            yield f"{page}: there is no {file}"
        elif anchor and anchor not in _anchors(target):
            yield f"{page}: {file or 'it'} has no heading #{anchor}"
