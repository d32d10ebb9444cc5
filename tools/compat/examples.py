"""Copies a release's example programs, which the tests then run against every later tree."""

import re
import shutil
from pathlib import Path


def copy(root: Path, released: Path) -> None:
    examples, manual = released / "examples", released / "manual"
    for folder in (examples, manual):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(
        root / "client/examples", examples, ignore=shutil.ignore_patterns("__pycache__")
    )

    manual.mkdir()
    (manual / "python.py").write_text("".join(_blocks(root / "docs/python.md", "python")))
    for number, block in enumerate(_blocks(root / "docs/cpp-sdk.md", "cpp"), start=1):
        (manual / f"cpp-sdk-{number}.inc").write_text(block)


def _blocks(page: Path, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
