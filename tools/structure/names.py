"""Finds two types of one name. The linker merges their inline functions without a warning."""

import re
from collections.abc import Iterator, Mapping

DECLARATION = re.compile(
    r"^namespace ([\w:]+) \{|^(?:class|struct|enum class) (\w+)(?: final)?(?: : [^{;]+)? \{",
    re.MULTILINE,
)


def problems(sources: Mapping[str, str]) -> Iterator[str]:
    homes: dict[str, str] = {}
    for path, text in sources.items():
        if not path.endswith(".h"):
            continue
        namespace = ""
        for opened, name in DECLARATION.findall(text):
            namespace = opened or namespace
            home = homes.setdefault(f"{namespace}::{name}", path) if name else path
            # The tests are many programs, so two of them may use one name.
            if home != path and not (home.startswith("tests/") and path.startswith("tests/")):
                yield f"{path}: {namespace}::{name} is also defined in {home}"
