import numpy as np
import pytest

import orrery
from orrery import commands

# Forty pixels to a metre, with the origin in the middle.
FRONT = {
    "eye": (0, 0, 10),
    "target": (0, 0, 0),
    "orthographic_height": 6,
    "width": 320,
    "height": 240,
    "quality": "fast",
}
RED = {"color": "#fff", "background": "#f00"}


def text_pixels(world, **options):
    """Where a picture differs from the same one without any text."""
    plain = {key: value for key, value in options.items() if key not in ("caption", "timestamp")}
    with_text = world.snapshot(**FRONT | options).array
    return (with_text != world.snapshot(**FRONT | plain, labels=False).array).any(axis=2)


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


@pytest.mark.parametrize("quality", ["fast", "high"])
def test_a_label_stands_over_its_entity_in_its_colours(world, quality):
    world.spawn("crate", "box", position=(1, 0, 0), label={"text": "HHH", "scale": 2, **RED})
    mask = text_pixels(world, quality=quality)
    left, top, right, bottom = bounds(mask)
    assert abs((left + right) / 2 - 200) <= 1 and 90 <= bottom <= 100 and 24 < bottom - top < 40

    colours = world.snapshot(**FRONT | {"quality": quality}).array[mask][:, :3]
    assert (colours == (255, 0, 0)).all(axis=1).mean() > 0.6
    assert (colours == (255, 255, 255)).all(axis=1).mean() > 0.05


def test_a_name_a_text_and_an_attribute_are_a_line_each(world):
    world.spawn("pump", "box", attributes={"heat": 21.5, "on": True, "n": 12345678.4, "s": "<b>"})

    def picture(label):
        world.apply(commands.update("pump", label=label))
        return world.snapshot(**FRONT).data

    assert picture({"name": True, "text": "a", "attribute": "heat"}) == picture("pump\na\n21.5")
    for key, shown in {"on": "true", "n": "12345678", "s": "<b>"}.items():
        assert picture({"attribute": key}) == picture(shown) != picture("")
    assert picture({"attribute": "absent"}) == picture("")
    assert not world.entity("pump").HasField("label")


@pytest.mark.parametrize("quality", ["fast", "high"])
@pytest.mark.parametrize("model", ["box", None])
def test_a_label_is_hidden_with_its_entity(world, model, quality):
    world.spawn("it", model, label="here")
    assert text_pixels(world, quality=quality).any()
    world.spawn("wall", "box", position=(0, 0, 2), scale=(1.5, 1.5, 0.1))
    assert not text_pixels(world, quality=quality).any()
    world.apply(commands.set_transform("wall", position=(0.9, 0, 2)))
    assert text_pixels(world, quality=quality).any()
    world.apply(
        commands.set_transform("wall", position=(0, 0, 2)), commands.update("wall", tint="#fff8")
    )
    assert text_pixels(world, quality=quality).any()

    world.apply(commands.update("it", tint="#fff0"))
    assert not text_pixels(world, quality=quality).any()


def test_a_label_is_not_drawn_far_away_behind_the_camera_or_without_its_parts(world):
    world.spawn("far", "box", label={"name": True, "max_distance": 9})
    world.spawn("behind", "box", position=(0, 0, 12), label={"name": True})
    world.spawn("empty", "walker", position=(2, 0, 0), label="?", hidden_nodes=["hips", "body"])
    assert not text_pixels(world).any()
    assert text_pixels(world, eye=(0, 0, 8)).any()


def test_of_labels_that_would_overlap_the_nearest_shows(world):
    world.spawn("near", position=(0, 0, 1), label={"text": "one", **RED})
    alone = world.snapshot(**FRONT).data
    world.spawn("far", position=(0.2, 0.1, 0), label="other")
    assert world.snapshot(**FRONT).data == alone


def test_text_is_only_in_colour_pictures(world):
    world.spawn("crate", "box", label="text")
    for output in ("depth", "ids", "normals"):
        with_text = world.snapshot(output=output, caption="a", timestamp=True, **FRONT)
        assert with_text.data == world.snapshot(output=output, labels=False, **FRONT).data


def test_the_caption_and_the_time_have_their_corners(client, world):
    left, top, _, bottom = bounds(text_pixels(world, caption="A caption"))
    assert left < 10 and 210 < top < bottom < 240
    left, top, _, bottom = bounds(text_pixels(world, timestamp=True))
    assert left < 10 and 0 < top < bottom < 30

    def clock(**options):
        picture = world.snapshot(**FRONT, background="black", **options).array
        left, top, right, bottom = bounds(picture[..., 0] > 0)
        return picture[top:bottom, left:right].tobytes()

    assert clock(timestamp=True, time=3725.25) == clock(caption="1:02:05.250")

    plain = client.thumbnail("box", width=128).array
    captioned = client.thumbnail("box", width=128, caption="Box").array
    assert (plain[:100] == captioned[:100]).all() and captioned[113, 7, 3] > 0


def test_streams_and_the_past_show_the_label_of_their_moment(client):
    world = client.create_world("labelled", paused=True, history_seconds=60)
    world.spawn("pump", "box", attributes={"heat": 1}, label={"attribute": "heat"})
    with world.frames(**FRONT) as frames:
        before = next(frames).data
        assert before == world.snapshot(**FRONT).data
        world.step()
        world.apply(commands.update("pump", attributes={"heat": 2}))
        after = world.snapshot(**FRONT)
        assert after.data != before
        latest = next(each for each in frames if each.message.revision == after.message.revision)
        assert latest.data == after.data
    assert world.snapshot(at=0, **FRONT).data == before
    world.delete()


@pytest.mark.parametrize(
    "label, reason, named",
    [
        ("é" * 257, "TEXT_TOO_LONG", "514 bytes"),
        ({"text": "a", "scale": 9}, "INVALID_NUMBER", "label.scale"),
        ({"text": "a", "max_distance": -1}, "INVALID_NUMBER", "label.maxDistance"),
        ({"color": "#f00"}, "EMPTY_LABEL", "nothing to show"),
        ({"attribute": "k" * 5000}, "TRAITS_TOO_LARGE", "--max-trait-bytes"),
    ],
    ids=["text", "scale", "distance", "empty", "key"],
)
def test_a_bad_label_is_refused_and_the_old_one_stays(world, label, reason, named):
    world.spawn("it", label="old")
    with pytest.raises(orrery.Error, match=named) as refused:
        world.apply(commands.update("it", label=label))
    assert refused.value.reason == reason
    assert world.entity("it").label.text == "old"


def test_a_server_without_a_font_says_so_and_draws_the_rest(start_server):
    with start_server("--font", "README.md") as address, orrery.Client(address) as client:
        with pytest.raises(orrery.Error, match="README.md.*--font"):
            client.thumbnail("box", width=32, caption="a")
        with pytest.raises(orrery.Error, match="caption takes 513 bytes"):
            client.thumbnail("box", caption="a" * 513)
        assert client.thumbnail("box", width=32).array.any()
