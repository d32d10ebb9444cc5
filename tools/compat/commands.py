"""Lists the command lines that the two programs accept."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path


def server_flags(manual: Path) -> set[str]:
    """A test holds the manual's table of flags equal to the server's own list."""
    return set(re.findall(r"^\| `(--[a-z-]+)` \|", manual.read_text(), re.MULTILINE))


def client_command(program: Path) -> set[str]:
    """The subcommands, arguments, flags and variables that `orrery --help` leads to."""
    return set(_uses(program, []))


def _uses(program: Path, words: list[str]) -> Iterator[str]:
    page = subprocess.check_output([program, *words, "--help"], text=True)
    command = " ".join(["orrery", *words])

    # An optional argument is in brackets, and gives one line without it and one with it.
    usage = re.findall(r"^Usage: .* \[OPTIONS\](.*)$", page, re.MULTILINE)[0]
    given = [command]
    for argument in usage.replace("[SUBCOMMAND]", "").split():
        if argument.startswith("["):
            yield " ".join(given)
        given.append(argument.strip("[]"))
    yield " ".join(given)

    for option in _entries(page, "Options"):
        names, _, rest = option.partition(" ")
        takes_value = re.match(r"[^\s(]", rest)
        yield from (f"{command} {name}{' VALUE' * bool(takes_value)}" for name in names.split(","))
        yield from (f"{name}=VALUE {command}" for name in re.findall(r"\(Env:(\w+)\)", rest))

    for subcommand in _entries(page, "Subcommands"):
        yield from _uses(program, [*words, subcommand.split()[0]])


def _entries(page: str, heading: str) -> list[str]:
    """The first line of each entry under a heading of a help page."""
    section = page.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\S.*)$", section, re.MULTILINE)
