import itertools
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import Parse
from numpy.testing import assert_allclose, assert_array_equal

import orrery
from orrery import commands
from orrery._patches import read_patches
from orrery.v1.entity_pb2 import Entity

HERE = (0, 0, 0)


def catch_up(session, world):
    revision = world.info().revision
    return next(u for u in session if u.message.revision >= revision and not u.message.backlog)


def test_the_arrays_follow_the_server_through_comings_goings_and_moves(world):
    random = np.random.default_rng(1)
    serial = itertools.count()
    with world.subscribe(orrery.sphere(HERE, 10)) as session:
        update = next(session)
        assert update.synced and update.positions.shape == (0, 3)
        for _ in range(25):
            newcomers = [commands.spawn(f"e{next(serial)}") for _ in range(8)]
            gone = [commands.despawn(entity.name) for entity in world.entities()[::9]]
            world.apply(*gone, *newcomers)
            movers = [entity.id for entity in world.entities() if random.random() < 0.6]
            # Well inside the view, or well beyond its margin.
            places = random.uniform(-5, 5, (len(movers), 3)) + random.choice(
                [0, 50], (len(movers), 1)
            )
            turns = random.normal(size=(len(movers), 4))
            world.set_transforms(movers, positions=places, rotations=turns)

            update = catch_up(session, world)
            expected = world.entities(orrery.sphere(HERE, 10))
            assert update.ids.tolist() == sorted(session.entities) == [e.id for e in expected]
            p, q = zip(
                *((e.world_transform.position, e.world_transform.rotation) for e in expected)
            )
            assert_array_equal(update.positions, [(v.x, v.y, v.z) for v in p])
            assert_allclose(update.rotations, [(v.x, v.y, v.z, v.w) for v in q], atol=1e-6)


def test_an_update_says_what_changed_and_may_be_kept(world):
    a, b = world.apply(commands.spawn("a"), commands.spawn("b", position=(100, 0, 0)))
    with world.subscribe(orrery.sphere(HERE, 10)) as session:
        first = next(session)
        world.set_transforms([a], positions=(1, 2, 3))
        second = next(session)
        session.look(orrery.sphere((100, 0, 0), 10))
        third = next(session)
    assert (first.entered.tolist(), first.positions.tolist()) == ([a], [[0, 0, 0]])
    assert (second.moved.tolist(), second.positions.tolist()) == ([a], [[1, 2, 3]])
    assert (third.entered.tolist(), third.left.tolist()) == ([b], [a])
    assert session.entities[b].name == "b"


def test_patches_give_whole_descriptions_as_members_come_and_go(world):
    random = np.random.default_rng(2)
    serial = itertools.count()
    with world.subscribe(orrery.sphere(HERE, 10), max_unacknowledged=2) as session:
        for _ in range(15):
            entities = world.entities()
            changes = [
                {"update": {"entity": e.name, "attributes": {"n": random.random()}}}
                for e in entities[1::3]
            ] + [
                {"animate": {"entity": e.name, "animation": {"speed": random.random()}}}
                for e in entities[2::3]
            ]
            newcomers = [
                commands.spawn(f"e{next(serial)}", "walker", clip="walk") for _ in range(4)
            ]
            world.apply(*changes, *[commands.despawn(e.name) for e in entities[::6]], *newcomers)
            update = catch_up(session, world)
            assert len(update.message.changed) == len(changes)
            for expected in world.entities():
                expected.ClearField("transform")
                assert session.entities[expected.id] == expected
            world.step()


def test_the_patch_vectors_of_the_manual():
    page = Path("docs/wire-format.md").read_text().split("### Patch vectors")[1].split("###")[0]
    rows = re.findall(r"^\| `(.+)` \| `(\w+)` \| `(.+)` \|$", page, re.MULTILINE)
    assert len(rows) >= 6
    for before, patches, after in rows:
        members = {2: Parse(before, Entity())}
        data = bytes.fromhex(patches)
        assert read_patches(data, 100, 30, members.__getitem__) == [Parse(after, Entity())]
        for size in range(1, len(data)):
            with pytest.raises(orrery.Error, match="patch"):
                read_patches(data[:size], 100, 30, members.__getitem__)


@pytest.mark.parametrize("quiet", [True, False])
def test_quiet_ticks_are_asked_for_unless_declined(world, quiet):
    with world.subscribe(orrery.sphere(HERE, 10), quiet_ticks=quiet) as session:
        assert (next(session).message.heartbeat_seconds > 0) == quiet


def test_a_slow_reader_skips_ticks(world):
    with world.subscribe(orrery.sphere(HERE, 10), max_unacknowledged=4) as session:
        for _ in range(50):
            world.step()
        ticks = [update.tick for update in itertools.takewhile(lambda u: u.tick < 50, session)]
    assert len(ticks) <= 4


def test_a_private_animation_and_an_avatar_belong_to_the_session(world):
    def clip(**how):
        return world.entity("w", **how).controller.layers[0].playing.clip

    world.spawn("w", "walker", clip="walk")
    with world.subscribe(orrery.sphere(HERE, 10), avatar=commands.spawn("me")) as session:
        assert session.avatar == world.entity("me").name
        session.animate("w", "run")
        assert (clip(), clip(session=session.secret)) == ("walk", "run")
        session.animate("w", None)
        assert clip(session=session.secret) == "walk"


def test_gaits_and_constraints_come_in_their_own_forms(world):
    world.apply(
        commands.spawn("w", "walker"),
        commands.spawn("ball", position=(1, 1, 1)),
        commands.animate("w", commands.animation(locomotion=["idle", "walk", "run"])),
        commands.animate("w", commands.look_at("ball", fade_seconds=0.5)),
        {"moveTo": {"entity": "w", "position": {"z": 9}, "speed": 1.5}},
    )
    with world.subscribe(orrery.sphere((0, 0, 0), 50)) as session:
        sequence = session.animate("w", commands.two_bone_ik("left_hand", (1, 1, 0)))
        next(update for update in session if update.message.sequence >= sequence)
        controller = session.entities[world.entity("w").id].controller
    assert controller.layers[0].blend.gait.speed == 1.5
    assert [c.nodes[-1] for c in controller.constraints] == ["head", "left_hand"]
    assert controller.constraints[0].aims[0].target.entity == "ball"


def test_closing_from_another_thread_ends_the_loop(world):
    session = world.subscribe(orrery.sphere(HERE, 10))
    next(session)
    threading.Thread(target=session.close).start()
    assert list(session) == []


def test_a_deleted_world_ends_the_loop_with_an_error(world):
    with world.subscribe(orrery.sphere(HERE, 10), max_unacknowledged=1) as session:
        world.delete()
        with pytest.raises(orrery.Error, match=world.name):
            list(session)
