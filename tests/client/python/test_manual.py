import re
import subprocess
import sys
from pathlib import Path

import pytest

import orrery

MANUAL = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
RELEASED_MANUAL = Path("tests/released/manual/python.py").read_text()


@pytest.mark.parametrize("code", ["".join(MANUAL), RELEASED_MANUAL], ids=["present", "released"])
def test_the_examples_in_the_manual_run(start_server, tmp_path, monkeypatch, code):
    with start_server() as address:
        monkeypatch.setenv("ORRERY_SERVER", address)
        with orrery.Client() as client:
            (tmp_path / "Fox.glb").write_bytes(client.download_model("walker"))
        output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    assert b"bird-" in output
    assert (tmp_path / "wood.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "fox.webp").read_bytes().startswith(b"RIFF")
