import io
import json
import zipfile

import numpy as np
import pytest

import orrery
from orrery._gather import gather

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
    uris = ["a%20b.bin", "skins/é.png", "keys.txt", "link.png", "../private/photo.png"]
    names = ["a b.bin", "skins/é.png", "é.png", "keys.txt", "other.png", "../private/photo.png"]
    folder = tmp_path / "fox"
    write(folder, {"fox.gltf": json.dumps({"images": [{"uri": uri} for uri in uris]})})
    write(folder, dict.fromkeys(names, "data"))
    (folder / "link.png").symlink_to("keys.txt")

    filename, data = gather(folder / "fox.gltf")
    assert filename == "fox.gltf"
    assert zipfile.ZipFile(io.BytesIO(data)).namelist() == ["a b.bin", "fox.gltf", "skins/é.png"]


def test_a_file_that_is_no_model_is_explained(client):
    with pytest.raises(orrery.Error, match="glTF") as failure:
        client.upload_model("notes", b"Buy milk.")
    assert failure.value.code == "INVALID_ARGUMENT"
