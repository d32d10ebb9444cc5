import numpy as np
import pytest

from orrery import commands
from orrery._picture_options import SnapshotOptions, ThumbnailOptions
from orrery.v1.render_pb2 import SnapshotRequest, ThumbnailRequest

HEAD_ON = {"eye": (0, 0, 5), "target": (0, 0, 0), "width": 96, "height": 64}


def test_colour_depth_and_ids_are_arrays_with_the_top_row_first(world):
    crate = world.spawn("crate", "box", tint=(1, 0, 0))
    ball = world.spawn("ball", "sphere", position=(0, 1.5, 0))
    color = world.snapshot(shading="unlit", **HEAD_ON).array
    depth = world.snapshot(output="depth", **HEAD_ON).array
    ids = world.snapshot(output="ids", **HEAD_ON).array

    assert (color.shape, color.dtype) == ((64, 96, 4), np.uint8)
    assert color[32, 48, 0] > 200 and color[32, 48, 1:].tolist() == [0, 0, 255]
    assert (depth.shape, depth.dtype) == ((64, 96), np.float32)
    assert depth[32, 48] == pytest.approx(4.5, abs=1e-3) and depth[0, 0] == 0
    assert (ids[32, 48], ids[9, 48], ids[55, 48]) == (crate, ball, 0)


def test_the_matrices_find_an_entity_in_the_picture(world):
    place = (1.5, -1, 0.5)
    ball = world.spawn("ball", "sphere", position=place, scale=0.3)
    picture = world.snapshot(output="ids", **HEAD_ON)
    x, y, _, w = picture.projection_matrix @ picture.view_matrix @ (*place, 1)
    assert picture.array[int((1 - y / w) * 32), int((1 + x / w) * 48)] == ball


def test_a_picture_may_be_larger_than_grpc_takes_by_default(world):
    assert world.snapshot(output="ids", width=np.int64(1024), height=600).array.nbytes > 4 << 20


def test_a_thumbnail_is_saved_only_as_what_it_is(client, tmp_path):
    picture = client.thumbnail("walker", clip="walk", time=0.25, width=48, format="png")
    picture.save(tmp_path / "walker.png")
    assert (tmp_path / "walker.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="this is a .png file"):
        picture.save(tmp_path / "walker.jpg")
    with pytest.raises(ValueError, match="format='npy'"):
        picture.array
    with pytest.raises(ValueError, match="widht"):
        client.thumbnail("walker", widht=48)


def test_frames_come_as_the_world_changes(world):
    world.spawn("crate", "box")
    with world.frames(output="depth", **HEAD_ON) as frames:
        assert next(frames).array[32, 48] == pytest.approx(4.5, abs=1e-3)
        world.apply(commands.set_transforms(["crate"], positions=(0, 0, -2)))
        assert next(frames).array[32, 48] == pytest.approx(6.5, abs=1e-3)


def test_a_clip_and_a_preview_report_their_progress(client, world, tmp_path):
    world.spawn("crate", "box")
    counts = []
    clip = world.record_clip(
        seconds=1, fps=5, progress=lambda *both: counts.append(both), **HEAD_ON
    )
    assert (counts[0], counts[-1]) == ((1, 5), (5, 5))
    assert (clip.message.duration_seconds, clip.message.width) == (1, 96)
    clip.save(tmp_path / "crate.mp4")
    assert (tmp_path / "crate.mp4").read_bytes()[4:8] == b"ftyp"
    preview = client.record_preview("walker", clip="walk", width=32, frames=4, quality="fast")
    assert (preview.message.content_type, preview.message.frames) == ("video/mp4", 4)


def test_live_video_starts_on_a_key_frame(world):
    with world.frames(format="h264", **HEAD_ON) as frames:
        first = next(frames)
    assert first.message.key_frame and first.data.startswith(b"\0\0\0\1")


@pytest.mark.parametrize(
    "options, request_type, subject",
    [(SnapshotOptions, SnapshotRequest, "world"), (ThumbnailOptions, ThumbnailRequest, "model")],
)
def test_the_typed_keywords_are_the_fields_of_the_request(options, request_type, subject):
    typed = {*options.__annotations__, subject, "output", "format"}
    assert typed == set(request_type.DESCRIPTOR.fields_by_name)
