"""Lists the JavaScript package's public names, and each way to call its functions."""

import subprocess
from pathlib import Path


def public_interface() -> set[str]:
    """Only TypeScript's compiler can read the package, so a script beside this file does it."""
    script = Path(__file__).with_suffix(".js")
    return set(subprocess.check_output(["node", script], text=True).splitlines())
