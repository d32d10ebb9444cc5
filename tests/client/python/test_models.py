import io
import json
import os
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

import orrery
from orrery._gather import gather

COMMAND = os.environ.get("ORRERY_PROGRAM", "build/release/bin/orrery")
SAMPLES = Path("tests/assets/import/samples")
TRIANGLE = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0.5 0.5\nf 1/1 2/1 3/1\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_a_model_goes_down_and_up_again(client, tmp_path):
    write(tmp_path, {"robot.glb": client.download_model("walker")})
    uploaded = client.upload_model("robot", tmp_path / "robot.glb")
    assert [clip.name for clip in uploaded.clips] == [c.name for c in client.model("walker").clips]
    assert "robot" in [model.name for model in client.models()]
    client.delete_model("robot")
    assert "robot" not in [model.name for model in client.models()]


def test_an_upload_may_be_larger_than_a_message(client):
    padded = ("# padding\n" * 500_000 + TRIANGLE).encode()
    assert client.upload_model("padded", padded, filename="padded.obj").triangles == 1


def test_a_file_goes_with_its_material_and_texture(client, world, tmp_path):
    green = world.snapshot(width=4, height=4, background="00ff00", format="png").data
    write(
        tmp_path,
        {
            "models/sign.obj": "mtllib Paint.MTL\r\nusemtl paint\r\n" + TRIANGLE,
            "models/paint.mtl": "newmtl paint\nKd 1 1 1\nmap_Kd C:\\art\\grün farbe.png\n",
            "textures/grün farbe.png": green,
        },
    )
    assert not client.upload_model("sign", tmp_path / "models/sign.obj").warnings
    pixels = client.thumbnail("sign", width=32, shading="unlit", yaw_degrees=0).array
    np.testing.assert_array_equal(pixels[16, 16], [0, 255, 0, 255])


def test_only_companions_that_are_named_and_near_are_sent(tmp_path):
    uris = ["a%20b.bin", "skins/é.png", "keys.txt", "link.png", "../../../private/far.png"]
    names = ["a b.bin", "skins/é.png", "é.png", "keys.txt", "other.png", "../../../private/far.png"]
    folder = tmp_path / "art/animals/fox"
    write(folder, {"fox.gltf": json.dumps({"images": [{"uri": uri} for uri in uris]})})
    write(folder, dict.fromkeys(names, "data"))
    (folder / "link.png").symlink_to("keys.txt")

    filename, data = gather(folder / "fox.gltf")
    assert filename == "fox.gltf"
    assert zipfile.ZipFile(io.BytesIO(data)).namelist() == ["a b.bin", "fox.gltf", "skins/é.png"]


def compressed_directx(text):
    """In small blocks, each of which refers back into those before."""
    body = text.encode()[16:]
    packed = b"xof 0303tzip0032" + struct.pack("<I", 16 + len(body))
    for start in range(0, len(body), 200):
        block = body[start : start + 200]
        stream = zlib.compressobj(wbits=-15, zdict=body[:start])
        deflated = stream.compress(block) + stream.flush()
        packed += struct.pack("<HH", len(block), len(deflated) + 2) + b"CK" + deflated
    return packed


def model_naming(kind, texture):
    """The model comes first."""

    def sample(name):
        return (SAMPLES / name).read_text().replace("paint.png", texture)

    if kind == "gltf":
        return {
            "art/a.gltf": json.dumps(
                {"asset": {"version": "2.0"}, "nodes": [{}], "images": [{"uri": texture}]}
            )
        }
    if kind == "obj":
        return {"art/arm.obj": sample("arm.obj"), "art/arm.mtl": sample("arm.mtl")}
    if kind == "compressed x":
        return {"art/arm.x": compressed_directx(sample("arm.x"))}
    if kind == "utf-16 dae":
        return {"art/arm.dae": sample("arm.dae").encode("utf-16")}
    return {f"art/arm.{kind}": sample(f"arm.{kind}")}


@pytest.mark.parametrize("kind", ["gltf", "fbx", "x", "compressed x", "utf-16 dae", "obj", "ply"])
def test_companions_are_found_as_the_command_finds_them(address, client, tmp_path, kind):
    paths_by_reference = {
        ".\\WOOD\\Oak.PNG": "art/wood/oak.png",
        "old%20wood/dark%20oak.jpeg": "art/old wood/dark oak.jpeg",
        "chêne.png": "art/che\u0302ne.png",
        "../shared/oak.png": "shared/oak.png",
        "C:\\Users\\artist\\wood\\oak.png": "art/wood/oak.png",
        "/home/artist/oak.tiff": "textures/oak.png",
    }
    for number, (reference, path) in enumerate(paths_by_reference.items()):
        folder = tmp_path / str(number)
        files = {**model_naming(kind, reference), path: "image"}
        write(folder, {**files, "art/other.png": "image", "unrelated/oak.png": "image"})
        model = folder / next(iter(files))
        ours = zipfile.ZipFile(io.BytesIO(gather(model)[1])).namelist()
        assert sorted(map(os.path.basename, ours)) == sorted(map(os.path.basename, files))

        add = [COMMAND, "--server", address, "model", "add", "gathered", model]
        subprocess.run(add, check=True, capture_output=True)
        source = client.download_model("gathered", format="source")
        assert sorted(zipfile.ZipFile(io.BytesIO(source)).namelist()) == sorted(ours), reference


def test_a_picture_says_that_its_model_lost_a_texture(client):
    client.upload_model("bare", SAMPLES / "arm.x")
    assert "paint.png" in " ".join(client.thumbnail("bare", width=8).warnings)


def test_a_file_that_is_no_model_is_explained(client):
    with pytest.raises(orrery.Error, match="glTF") as failure:
        client.upload_model("notes", b"Buy milk.")
    assert failure.value.code == "INVALID_ARGUMENT"
