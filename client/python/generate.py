"""Generates the messages of orrery.v1 from the repository's protos, into the package's sources.

The modules that protoc writes refuse any protobuf that is older than itself. So it writes only the
type stubs and the descriptors, and the modules are made here, with calls that every version has.
"""

import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

HERE = Path(__file__).resolve().parent
PROTOS = HERE.parent.parent / "proto"
SOURCES = HERE / "src"

MODULE = """\
# Generated from {proto}.
from google.protobuf import descriptor_pool as _pool
from google.protobuf.internal import builder as _builder

{imports}
DESCRIPTOR = _pool.Default().AddSerializedFile({descriptor!r})
_builder.BuildMessageAndEnumDescriptors(DESCRIPTOR, globals())
_builder.BuildTopDescriptorsAndMessages(DESCRIPTOR, __name__, globals())
"""


def stem_of(proto: str) -> str:
    return proto.removesuffix(".proto") + "_pb2"


def write_module(file: FileDescriptorProto) -> None:
    imports = "".join(f"import {stem_of(name).replace('/', '.')}\n" for name in file.dependency)
    text = MODULE.format(proto=file.name, imports=imports, descriptor=file.SerializeToString())
    (SOURCES / f"{stem_of(file.name)}.py").write_text(text, encoding="utf-8")


def generate() -> None:
    # pip brings grpcio-tools. Without pip's isolated build, the system's protoc will do.
    has_tools = importlib.util.find_spec("grpc_tools") is not None
    protoc = [sys.executable, "-m", "grpc_tools.protoc"] if has_tools else ["protoc"]
    files = sorted(path.relative_to(PROTOS).as_posix() for path in PROTOS.glob("orrery/v1/*.proto"))
    with tempfile.TemporaryDirectory() as folder:
        descriptors = Path(folder, "descriptors")
        outputs = [f"--descriptor_set_out={descriptors}", f"--pyi_out={SOURCES}"]
        subprocess.run([*protoc, "-I.", *outputs, *files], cwd=PROTOS, check=True)
        for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
            write_module(file)

    # Older versions of protoc forget that None leaves a boolean unset.
    for stub in SOURCES.glob("orrery/v1/*.pyi"):
        text = stub.read_text(encoding="utf-8").replace(": bool = ...", ": bool | None = ...")
        stub.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    generate()
