import inspect
import json
from datetime import datetime, timezone
from pathlib import Path

import numpy as np
import pytest
from google.protobuf.json_format import MessageToJson

import orrery
from orrery import _connection, commands
from orrery.v1 import access_pb2, animation_pb2, command_pb2, entity_pb2, navigation_pb2, world_pb2
from orrery.v1.command_pb2 import Command


@pytest.mark.parametrize(
    "short, full",
    [
        ({"animation": "Idle"}, {"animation": {"clip": "Idle"}}),
        ({"animation": {"loop": "ping-pong"}}, {"animation": {"loop": "LOOP_PING_PONG"}}),
        ({"animation": {"mask": ["arm"]}}, {"animation": {"mask": {"nodes": ["arm"]}}}),
        ({"always-visible": True, "tags": "tree"}, {"alwaysVisible": True, "tags": ["tree"]}),
        ({"tint": "#f003"}, {"tint": {"r": 1, "g": 0, "b": 0, "a": 0.2}}),
        ({"tint": np.array([1, 0.5, 0])}, {"tint": {"r": 1, "g": 0.5}}),
        ({"transform": {"position": "1, 2,3"}}, {"transform": {"position": dict(x=1, y=2, z=3)}}),
        ({"transform": {"scale": 2}}, {"transform": {"scale": dict(x=2, y=2, z=2)}}),
        (
            {"transform": {"rotation": {"axis": (0, 5, 0), "degrees": 90}}},
            {"transform": {"rotation": {"y": 0.5**0.5, "w": 0.5**0.5}}},
        ),
        ({"attributes": {"n": np.int8(3), "x": "1,2"}}, {"attributes": {"n": 3, "x": "1,2"}}),
    ],
)
def test_a_short_form_means_what_its_long_one_does(short, full):
    made = commands.parse(short, command_pb2.Spawn)
    expected = commands.parse(full, command_pb2.Spawn)
    assert rounded(made) == rounded(expected)


def rounded(message):
    return json.loads(MessageToJson(message), parse_float=lambda text: round(float(text), 6))


def test_a_moment_is_a_time_or_a_time_of_day():
    def at(value):
        return commands.parse({"at": value}, world_pb2.QueryRequest).at

    noon = datetime(2026, 1, 2, 12, tzinfo=timezone.utc)
    assert at(12.5).time == 12.5
    assert at("2026-01-02T12:00:00Z").utc == "2026-01-02T12:00:00Z"
    assert datetime.fromisoformat(at(noon).utc) == noon


@pytest.mark.parametrize(
    "fields, complaint",
    [
        ({"animation": {"loop": "twice"}}, "animation.loop: give one of repeat, once, ping_pong"),
        ({"motions": [{}, {"twirl": 1}]}, r"motions\[1\].twirl: there is no such field"),
        ({"tint": "red"}, "tint: give 3 numbers"),
        ({"transform": 3}, "transform: give a mapping with the fields of Transform"),
        ({"ifExists": "keep", "if_exists": "keep"}, "given twice"),
    ],
)
def test_a_bad_field_is_named(fields, complaint):
    with pytest.raises(ValueError, match=complaint):
        commands.parse(fields, command_pb2.Spawn)


def test_every_command_has_a_function_with_all_its_fields():
    functions = {field.message_type: field.name for field in Command.DESCRIPTOR.fields}
    functions |= {
        field.message_type: field.name
        for field in entity_pb2.Motion.DESCRIPTOR.oneofs_by_name["kind"].fields
    }
    functions |= {
        animation_pb2.Animation.DESCRIPTOR: "animation",
        animation_pb2.LookAt.DESCRIPTOR: "look_at",
        animation_pb2.TwoBoneIk.DESCRIPTOR: "two_bone_ik",
        animation_pb2.MorphOverride.DESCRIPTOR: "morph",
        animation_pb2.NodeOverride.DESCRIPTOR: "node",
    }
    given_otherwise = {
        "animate": {"animation", "nodes", "morphs", "look_at", "ik"},
        "despawn": {"tag"},
        "node": {"node"},
        "scatter": {"box", "disc"},
        "set_nodes": {"ids"},
        "set_transform": {"transform"},
        "set_transforms": {"ids"},
    }
    assert navigation_pb2.Steer.DESCRIPTOR in functions
    for kind, name in functions.items():
        parameters = inspect.signature(getattr(commands, name)).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            missing = set(kind.fields_by_name) - set(parameters)
            assert missing == given_otherwise.get(name, set()), name


def test_every_method_has_a_function():
    source = "".join(path.read_text() for path in Path(orrery.__file__).parent.glob("_*.py"))
    assert [name for name in _connection._METHODS if f'"{name}"' not in source] == []


def test_the_functions_build_a_world(client, world):
    floor = commands.spawn("floor", "plane", scale=(30, 1, 30), solid=True)
    tree = commands.spawn("tree", "cone", tags="tree")
    world.apply(
        floor,
        commands.scatter(tree, 5, orrery.sphere((0, 0, 0), 9), scale=(1, 2), tints=["#0a0"]),
        commands.spawn("ada", "walker", animation=["walk", commands.look_at((3, 1, 3))]),
        commands.spawn("hat", "box", motions=[commands.oscillate((0, 1, 0), 0.1, 2)]),
        commands.set_parent("hat", "ada"),
        commands.move_to("ada", (3, 0, 0), speed=3),
        commands.set_lighting(sun_direction=(0, 1, 0), backdrop="transparent"),
        {"update": {"entity": "hat", "tags": ["worn"], "tint": "#ff0000"}},
        write_behind=True,
    )
    world.step(60)
    assert world.entity("hat").world_transform.position.x == pytest.approx(3)
    assert world.info().lighting.sun_direction.y == 1
    assert world.overlap("ada", "hat").touching
    assert world.bounds("floor").max.x == pytest.approx(15)
    assert {entity.name for entity in world.entities(tags={"none": "tree"})} == {
        "floor",
        "ada",
        "hat",
    }

    joint = client.model("walker").nodes[1].name
    world.apply(commands.set_nodes(["ada"], joint, degrees=30, axes=[(0, 1, 0)]))
    assert world.entity("ada").controller.nodes[0].rotation.to.degrees == 30
    world.apply(commands.despawn_tagged("tree"))
    assert '"hat"' in world.export() and "tree-0" not in world.export()


def test_any_method_takes_a_mapping_and_sessions_can_be_ended(client, world):
    assert client.describe_token().role == access_pb2.ROLE_ADMIN
    world.spawn("box", "box")
    ray = {"world": world.name, "origin": (0, 9, 0), "direction": (0, -1, 0)}
    assert client.call("Raycast", ray, world_pb2.RaycastResponse).hits[0].entity == "box"

    with world.subscribe({"region": {"sphere": {"radius": 5}}}, avatar=commands.spawn("me")):
        (session,) = world.sessions()
        world.close_session(session.id)
        assert [entity.name for entity in world.entities()] == ["box"]
