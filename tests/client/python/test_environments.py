import pytest

import orrery
from orrery import commands

GREEN = b"#?RADIANCE\n\n-Y 1 +X 2\n" + 2 * b"\x00\x80\x00\x81"


def test_an_environment_lights_a_world_until_it_is_deleted(client, world, tmp_path):
    (tmp_path / "green.hdr").write_bytes(GREEN)
    info = client.upload_environment("green", tmp_path / "green.hdr")
    assert client.environment("green") == info and (info.width, info.height) == (2, 1)
    assert [each.name for each in client.environments()] == ["green", "studio"]
    assert client.download_environment("green").endswith(GREEN[-8:])

    world.apply(commands.set_lighting(environment="green"))
    red, green, blue, _ = world.snapshot(width=8, background="environment").array[0, 0]
    assert green > 200 > max(red, blue)

    client.delete_environment("green")
    with pytest.raises(orrery.Error, match="no environment"):
        client.environment("green")
