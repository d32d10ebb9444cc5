import re
import subprocess
import sys
from pathlib import Path

import orrery


def test_the_examples_in_the_manual_run(start_server, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text(), re.DOTALL)
    with start_server() as address:
        monkeypatch.setenv("ORRERY_SERVER", address)
        with orrery.Client() as client:
            (tmp_path / "Fox.glb").write_bytes(client.download_model("walker"))
        output = subprocess.check_output([sys.executable, "-c", "".join(blocks)], cwd=tmp_path)
    assert b"bird-" in output
    assert (tmp_path / "wood.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "fox.webp").read_bytes().startswith(b"RIFF")
