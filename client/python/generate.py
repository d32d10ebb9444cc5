"""Generates the messages of orrery.v1 from the repository's protos, into the package's sources."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parent.parent / "proto"
SOURCES = HERE / "src"


def generate() -> str:
    """Returns the oldest version of protobuf that can load what was generated."""
    # pip brings grpcio-tools. Without pip's isolated build, the system's protoc will do.
    has_tools = importlib.util.find_spec("grpc_tools") is not None
    protoc = [sys.executable, "-m", "grpc_tools.protoc"] if has_tools else ["protoc"]
    files = sorted(str(path.relative_to(PROTOS)) for path in PROTOS.glob("orrery/v1/*.proto"))
    outputs = [f"--python_out={SOURCES}", f"--pyi_out={SOURCES}"]
    subprocess.run([*protoc, "-I.", *outputs, *files], cwd=PROTOS, check=True)

    # Older versions of protoc forget that None leaves a boolean unset.
    for stub in SOURCES.glob("orrery/v1/*.pyi"):
        text = stub.read_text(encoding="utf-8").replace(": bool = ...", ": bool | None = ...")
        stub.write_text(text, encoding="utf-8")

    module = (SOURCES / "orrery/v1/world_pb2.py").read_text(encoding="utf-8")
    stated = re.search(r"Protobuf Python Version: ([\d.]+)", module)
    return stated[1] if stated else "4.21"


if __name__ == "__main__":
    generate()
