import importlib.resources
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import orrery
from orrery import commands
from orrery.v1 import entity_pb2, world_pb2


def position(entity):
    p = entity.world_transform.position
    return [p.x, p.y, p.z]


def test_the_installed_package_is_typed():
    files = importlib.resources.files("orrery")
    assert "site-packages" in str(files)
    assert (files / "py.typed").is_file() and (files / "v1/world_pb2.pyi").is_file()


def test_spawn_takes_tuples_arrays_and_numpy_scalars(world):
    attributes = {"load": np.float32(0.5), "open": np.bool_(True), "owner": "Zoë"}
    base = world.spawn("base", position=np.array([1, 2, 3]), scale=2)
    world.spawn("狐 1", "walker", parent="base", position=(1, 0, 0), clip="walk", tags="animal")
    world.apply(commands.update("狐 1", attributes=attributes, tint=(1, 0, 0, 0.5)))

    [fox] = world.entities(tags=["animal"])
    assert (fox.name, fox.parent_id, position(fox)) == ("狐 1", base, [3, 2, 3])
    assert fox.controller.layers[0].playing.clip == "walk"
    assert fox.attributes["load"].number_value == 0.5 and fox.attributes["open"].bool_value
    assert fox.tint.a == 0.5

    world.apply(commands.update("狐 1", attributes={"load": None}))
    assert sorted(world.entity("狐 1").attributes) == ["open", "owner"]


def test_commands_may_be_written_as_json_and_lists_gather_every_page(world):
    area = {"center": {}, "radius": 10}
    world.apply({"scatter": {"entity": {"name": "dot"}, "count": 2500, "disc": area}})
    assert len(world.entities()) == len(world.entities(orrery.box([-11] * 3, [11] * 3))) == 2500
    assert world.entities(orrery.frustum(eye=(0, 0, 20), target=(0, 0, 30), far=50)) == []


def test_transforms_are_set_in_bulk_by_id_or_by_name(world):
    names = [f"e{i}" for i in range(300)]
    ids = world.apply(*map(commands.spawn, names))
    places = np.asfortranarray(np.random.default_rng(1).uniform(-1e7, 1e7, (300, 3)))
    world.set_transforms(ids, positions=places, rotations=(0, 1, 0, 0))
    assert_array_equal([position(entity) for entity in world.entities()], places)
    assert world.entity("e299").world_transform.rotation.y == 1

    world.set_transforms(np.array(names[:2]), positions=[(0, 0, 0), (1, 2, 3)], scales=4)
    assert position(world.entity("e1")) == [1, 2, 3]
    assert world.entity("e1").world_transform.scale.z == 4


def test_a_pose_is_a_matrix_for_each_node(world):
    world.spawn("w", "walker", position=(5, 0, 0))
    world.apply(commands.animate("w", commands.animation("wave", loop="once", time=1.25)))
    pose = world.pose("w")
    assert_allclose(pose["hips"][3], [0, 0, 0, 1])
    assert abs(pose["hips"][0, 3] - 5) < 0.2
    assert max(pose["left_hand"][1, 3], pose["right_hand"][1, 3]) > 1.4


def test_many_entities_are_posed_at_once(world):
    world.apply(*(commands.spawn(f"w{x}", "walker", position=(x, 0, 0)) for x in (1, 2)))
    poses = world.poses(["w2", "w1"], nodes=["head"])
    assert [(name, list(pose)) for name, pose in poses.items()] == [
        ("w2", ["head"]),
        ("w1", ["head"]),
    ]
    assert_allclose(poses["w2"]["head"], world.pose("w2")["head"])


def test_nodes_are_hidden_and_shown(world):
    world.apply(commands.spawn("w", "walker", hidden_nodes=["body", "head"]))
    world.apply(commands.parts("w", hide=["hips"], show=["body"]))
    assert world.entity("w").hidden_nodes == ["head", "hips"]
    world.apply(commands.parts("w", show_all=True))
    assert world.entity("w").hidden_nodes == []


def test_events_are_streamed(world):
    world.spawn("w")
    with world.events() as batches:
        next(batches)
        world.apply({"moveTo": {"entity": "w", "position": {"x": 1}}})
        world.step(31)
        [event] = next(batches).events
    assert (event.kind, event.entity) == (entity_pb2.Event.KIND_ARRIVAL, "w")
    assert list(batches) == []


def test_any_method_is_within_reach(client, world):
    world.spawn("crate", "box")
    ray = world_pb2.RaycastRequest(world=world.name, origin={"z": 5}, direction={"z": -1})
    [hit] = client.call("Raycast", ray, world_pb2.RaycastResponse).hits
    assert hit.distance == pytest.approx(4.5)
    assert world.name in [each.name for each in client.worlds()]
    with pytest.raises(TypeError, match="GetPose takes GetPoseRequest"):
        client.call("GetPose", ray, world_pb2.Pose)


def test_a_feeder_reports_a_bad_batch_and_goes_on(world):
    ids = world.apply(commands.spawn("a"))
    with world.feed() as feeder:
        for x in range(200):
            feeder.send(commands.set_transforms(ids, positions=(x, 0, 0)))
        feeder.send(commands.despawn("nobody"))
        with pytest.raises(orrery.Error, match="batch 200: .*nobody") as refusal:
            feeder.flush()
        feeder.send(commands.spawn("b"))
    assert (refusal.value.code, refusal.value.reason) == ("NOT_FOUND", "ENTITY_NOT_FOUND")
    assert [position(entity) for entity in world.entities()] == [[199, 0, 0], [0, 0, 0]]


def test_an_error_has_its_code_and_reason(client):
    with pytest.raises(orrery.Error, match="nowhere") as failure:
        client.world("nowhere").info()
    error = pickle.loads(pickle.dumps(failure.value))
    assert (error.code, error.reason) == ("NOT_FOUND", "WORLD_NOT_FOUND")


def test_a_server_that_has_gone_is_named(start_server):
    with start_server() as address:
        client = orrery.Client(address)
    feeder = client.world("w").feed()
    with pytest.raises(orrery.Error, match=f"no server answers at {address}") as failure:
        feeder.send(commands.spawn("a"))
        feeder.close()
    assert failure.value.reason == "SERVER_UNREACHABLE"


@pytest.mark.parametrize(
    "mistake, complaint",
    [
        (lambda: commands.spawn("a", position=(1, 2)), r"position: give 3 numbers"),
        (lambda: commands.set_transforms([1, 2], positions=np.ones((3, 2))), r"must be \(2, 3\)"),
        (lambda: commands.set_motions("a", {"twirl": {}}), "twirl"),
        (lambda: orrery.Client("http://127.0.0.1:8080"), "HOST:PORT"),
        (lambda: orrery.Client(token="a\nb"), "printable ASCII"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(mistake, complaint):
    with pytest.raises(ValueError, match=complaint):
        mistake()


def test_reads_take_a_moment_of_the_past(client: orrery.Client) -> None:
    world = client.create_world("past", paused=True, history_seconds=60)
    world.spawn("crate", model="box", position=(0, 0, 5))
    with world.subscribe(orrery.sphere((0, 0, 0), 50)) as session:
        shown = next(session).moment
    world.apply(commands.despawn("crate"))
    world.step(30)

    assert world.entities(at=orrery.ago(1)) == []
    assert [entity.name for entity in world.entities(at=shown)] == ["crate"]
    assert world.entity("crate", at=shown).world_transform.position.z == 5
    assert [hit.entity for hit in world.raycast((0, 0, 0), (0, 0, 1), at=shown)] == ["crate"]
    assert world.snapshot(width=16, at=0.5).message.time == 0.5

    assert world.set_history(0.5).history.oldest_time == 0.5
    with pytest.raises(orrery.Error, match="outside the history"):
        world.entities(at=0.25)
