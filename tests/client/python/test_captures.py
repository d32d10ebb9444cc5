"""Annotations must agree with the pictures that come with them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM

import orrery
from orrery import commands
from orrery.v1.annotation_pb2 import Keypoint

EVERY_OUTPUT = ["color", "depth", "ids", "normals"]
SMALL = {"width": 240, "height": 160, "shading": "plain", "shadows": False, "antialias": False}
CAMERAS = [
    {"eye": (0, 2, 7), "target": (0, 1, 0)},
    {"eye": (-3, 1.5, -3), "target": (1, 1, 0), "fov_degrees": 70},
]
# Forty pixels to a metre, with the origin in the middle.
FRONT = {"eye": (0, 0, 10), "target": (0, 0, 0), "orthographic_height": 4, **SMALL}


def add_crowd(world):
    walker = commands.spawn("w", "walker", clip="walk", tags="person")
    area = orrery.sphere((0, 0, 0), 2.5)
    turn = {"axis": (1, 2, 0), "degrees": 40}
    world.apply(
        commands.spawn("floor", "plane", scale=30),
        commands.spawn("crate", "box", position=(1, 1, 2), rotation=turn, scale=(1, -0.5, 0.7)),
        commands.scatter(walker, 12, area, random_yaw=True, random_phase=True, paths={"radius": 1}),
    )


def surface_points(view):
    """The point of the world at each pixel, from the depth and the camera's matrices alone."""
    rows, columns = np.indices(view.depth.shape) + 0.5
    pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
    seen = pixels @ np.linalg.inv(view.intrinsic_matrix).T * view.depth[..., None]
    return (seen - view.extrinsic_matrix[:, 3]) @ view.extrinsic_matrix[:, :3]


def box_around(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def check_boxes(view):
    assert [entity.id for entity in view.entities.values()] == sorted(set(view.ids.flat) - {0})
    points = surface_points(view)
    for entity in view.entities.values():
        mask = view.ids == entity.id
        assert entity.message.pixels == mask.sum()
        assert entity.box.tolist() == box_around(mask)
        if entity.full_box is not None:
            assert (entity.full_box[:2] <= entity.box[:2] + 0.501).all()
            far_corner = entity.full_box[:2] + entity.full_box[2:]
            assert (far_corner >= entity.box[:2] + entity.box[2:] - 0.501).all()
        if entity.name == "floor":
            continue
        # Each of its pixels is a point inside its 3D box, as nearly as levels of detail allow.
        edges = entity.corners[[1, 2, 4]] - entity.corners[0]
        lengths = np.linalg.norm(edges, axis=1)
        along = (points[mask] - entity.corners[0]) @ edges.T / lengths
        half_pixel = 0.5 * view.depth[mask].max() / view.intrinsic_matrix[0, 0]
        assert (along > -half_pixel).all() and (along < lengths + half_pixel).all(), entity.name


def check_joints(view):
    """Returns the kinds of visibility that it met."""
    projection = view.intrinsic_matrix @ view.extrinsic_matrix
    kinds = set()
    for entity in view.entities.values():
        for joint, position in zip(entity.message.joints, entity.joint_positions):
            kinds.add(joint.visibility)
            x, y, depth = projection @ (*position, 1)
            assert joint.depth == pytest.approx(depth)
            inside = depth > 0 and 0 <= x / depth < 240 and 0 <= y / depth < 160
            assert inside == (joint.visibility != Keypoint.VISIBILITY_OUT_OF_VIEW)
            if not inside:
                continue
            assert (joint.x, joint.y) == pytest.approx((x / depth, y / depth))
            pixel = int(joint.y), int(joint.x)
            own, beneath = view.ids[pixel] == entity.id, depth - view.depth[pixel]
            if joint.visibility == Keypoint.VISIBILITY_VISIBLE:
                assert own and beneath < 0.5
            elif joint.visibility == Keypoint.VISIBILITY_SELF_OCCLUDED:
                assert own and beneath > 0.05
            elif joint.visibility == Keypoint.VISIBILITY_OCCLUDED:
                assert not own and view.ids[pixel] != 0 and beneath > 0
            else:
                assert not own
    return kinds


def test_annotations_agree_with_the_pictures(world):
    add_crowd(world)
    capture = world.capture(CAMERAS, outputs=EVERY_OUTPUT, time=2.25, **SMALL)
    kinds = set()
    for view in capture.views:
        assert len(view.entities) > 8 and view.boxes.shape == (len(view.entities), 4)
        assert ((view.depth > 0) == (view.ids > 0)).all()
        assert (view.normals.any(axis=2) == (view.ids > 0)).all()
        check_boxes(view)
        kinds |= check_joints(view)
    assert kinds >= {Keypoint.VISIBILITY_VISIBLE, Keypoint.VISIBILITY_OCCLUDED}


def test_every_camera_sees_one_instant_of_a_running_world(client):
    world = client.create_world("running", history_seconds=3600, pace=20)
    add_crowd(world)
    capture = world.capture(CAMERAS, outputs=EVERY_OUTPUT, **SMALL)
    moment = {"revision": capture.message.revision, "time": capture.time}
    first, second = (view.entities for view in capture.views)
    people = [name for name in first.keys() & second.keys() if name.startswith("w-")]
    assert people
    for name in people:
        assert (first[name].joint_positions == second[name].joint_positions).all()
        pose = world.pose(name, at=moment)
        expected = [pose[joint][:3, 3] for joint in first[name].joint_names]
        assert first[name].joint_positions == pytest.approx(np.array(expected), abs=1e-4)
    again = world.capture(CAMERAS, outputs=EVERY_OUTPUT, at=moment, **SMALL)
    assert again.message.views == capture.message.views
    for output in EVERY_OUTPUT:
        snapshot = world.snapshot(output=output, at=moment, **CAMERAS[1], **SMALL)
        assert snapshot.data == capture.views[1].picture(output).data

    # This moment moves on while the first camera is being copied.
    recent = world.capture([CAMERAS[0]] * 3, at=orrery.ago(0.1), **SMALL)
    assert recent.views[0].message == recent.views[2].message
    world.delete()


def test_occlusion_is_what_an_entity_loses_by_not_being_alone(world):
    add_crowd(world)
    view = world.capture(CAMERAS[0], outputs="ids", tags="person", **SMALL).views[0]
    assert all(name.startswith("w-") for name in view.entities)
    assert max(entity.message.occlusion for entity in view.entities.values()) > 0.5
    everyone = [entity.name for entity in world.entities()]
    for name, entity in view.entities.items():
        world.apply(*(commands.update(e, tint=(1, 1, 1, e == name)) for e in everyone))
        alone = (world.snapshot(output="ids", **CAMERAS[0], **SMALL).array == entity.id).sum()
        assert entity.message.occlusion == pytest.approx(1 - entity.message.pixels / alone)


def test_shares_and_boxes_of_simple_shapes(world):
    world.spawn("whole", "box", position=(-2, 1, 0))
    world.spawn("covered", "box", position=(0, 0, 0))
    world.spawn("cover", "box", position=(0.75, 0, 2))
    world.spawn("cut", "box", position=(3, -1.25, 0))
    world.spawn("unseen", "box", position=(-2, 1, -3), scale=0.5)
    entities = world.capture(**FRONT).views[0].entities
    shares = {name: entity.visible_share for name, entity in entities.items()}
    assert shares.pop("cut") == pytest.approx(0.5, abs=0.03)
    assert shares == {"whole": 1, "covered": 0.75, "cover": 1}
    assert entities["covered"].box.tolist() == [100, 60, 30, 40]
    assert entities["covered"].full_box == pytest.approx([100, 60, 40, 40])
    assert entities["cut"].full_box == pytest.approx([220, 110, 40, 40])
    assert entities["whole"].corners[[0, 7]].tolist() == [[-2.5, 0.5, -0.5], [-1.5, 1.5, 0.5]]
    assert entities["whole"].keypoints.shape == (0, 3)


def test_a_joint_behind_its_own_body_is_hidden(world):
    world.spawn("ada", "walker")
    front, left = world.capture(
        [{"eye": (0, 1, 4)}, {"eye": (4, 1.2, 0)}], target=(0, 1, 0), **SMALL
    ).views
    assert (front.entities["ada"].keypoints[:, 2] == 2).all()
    seen = {joint.name: joint.visibility for joint in left.entities["ada"].message.joints}
    assert seen["left_forearm"] == Keypoint.VISIBILITY_VISIBLE
    assert seen["right_forearm"] == Keypoint.VISIBILITY_SELF_OCCLUDED


def test_normals_are_along_the_worlds_axes(world):
    ball = world.spawn("ball", "sphere", position=(0, 1, 0), scale=(2, 2, -2))
    floor = world.spawn("floor", "plane", scale=9)
    view = world.capture(eye=(3, 3, 2), target=(0, 1, 0), outputs=EVERY_OUTPUT, **SMALL).views[0]
    outwards = surface_points(view)[view.ids == ball] - (0, 1, 0)
    assert np.abs(view.normals[view.ids == ball] - outwards).max() < 0.06
    assert np.abs(view.normals[view.ids == floor] - (0, 1, 0)).max() < 0.002


def test_entities_that_the_triangle_budget_drops_are_counted(world):
    for x in (-2, 0, 2):
        world.spawn(f"box{x}", "box", position=(x, 0, 0))
    view = world.capture(triangle_budget=24, **FRONT).views[0]
    assert (len(view.entities), view.message.entities_left_out) == (2, 1)


def test_a_capture_has_only_what_was_asked_for(world):
    world.spawn("ada", "walker", label="Ada")
    view = world.capture(outputs="depth", data_format="png", joints=False, **SMALL).views[0]
    assert view.picture("depth").data.startswith(b"\x89PNG")
    assert view.entities["ada"].joint_names == []
    with pytest.raises(ValueError, match="has no color"):
        view.color
    view = world.capture(annotations=False, **SMALL).views[0]
    assert view.entities == {}
    assert view.picture("color").data == world.snapshot(labels=False, **SMALL).data


@pytest.mark.parametrize(
    "fields, complaint",
    [
        ({"cameras": [{}] * 17}, "cameras is 17.*--max-capture-cameras"),
        ({"cameras": [{"width": 4096}] * 4}, "--max-picture-pixels"),
        ({"cameras": [{}, {"frames": 2}]}, r"cameras\[1\]: frames is not for a capture"),
        ({"cameras": [{"at": 1}]}, "at is the same for every camera"),
        ({"cameras": [{"fov_degrees": 200}]}, "fov_degrees"),
        ({"cameras": [{"follow": "nobody"}]}, "nobody"),
        ({"format": "mp4"}, "format"),
        ({"data_format": "jpeg"}, "dataFormat"),
        ({"at": 0, "time": 0}, "at or time"),
    ],
)
def test_a_bad_capture_is_refused(world, fields, complaint):
    with pytest.raises(orrery.Error, match=complaint):
        world.capture(**fields)


def dataset(address, folder, *flags):
    command = [Path(PROGRAM).with_name("orrery"), "--server", address, "dataset", "test"]
    flags = ("-o", folder, "--width", "240", "--height", "160", *flags)
    for setting in ("shading=plain", "shadows=false", "antialias=false"):
        flags += ("--set", setting)
    return subprocess.run([*command, *flags], capture_output=True, text=True)


def test_the_command_writes_a_coco_data_set(address, world, tmp_path):
    add_crowd(world)
    flags = ["--frames", "2", "--every", "0.5", "--with", "depth,ids", "--target", "0,1,0"]
    flags += ["--camera", '{"eye": [0, 2, 7]}', "--orbit-cameras", "2", "--class", "box"]
    done = dataset(address, tmp_path, *flags, "--class", "person")
    assert done.returncode == 0, done.stderr
    coco = json.loads((tmp_path / "annotations.json").read_text())
    images = {image["id"]: image for image in coco["images"]}
    assert [(image["time"], image["camera"]) for image in images.values()] == [
        (time, camera) for time in (0, 0.5) for camera in range(3)
    ]
    box, person = coco["categories"]
    assert (box["id"], box["name"], person["id"], person["name"]) == (1, "box", 2, "person")
    assert [person["keypoints"][index - 1] for index in person["skeleton"][0]] == ["hips", "spine"]
    assert f"6 images with {len(coco['annotations'])} annotations" in done.stdout

    for annotation in coco["annotations"]:
        image = images[annotation["image_id"]]
        ids = np.load(tmp_path / "ids" / image["ids_file"])
        counts = annotation["segmentation"]["counts"]
        mask = np.repeat(np.arange(len(counts)) % 2, counts).reshape(240, 160).T
        assert (mask == (ids == annotation["entity_id"])).all()
        assert (annotation["area"], annotation["bbox"]) == (mask.sum(), box_around(mask))
        keypoints = np.reshape(annotation["keypoints"], (-1, 3))
        assert len(keypoints) == len(coco["categories"][annotation["category_id"] - 1]["keypoints"])
        assert annotation["num_keypoints"] == (keypoints[:, 2] > 0).sum()
        assert all(mask[int(y), int(x)] for x, y, flag in keypoints if flag == 2)

    view = world.capture(CAMERAS[0], time=0.5, outputs=EVERY_OUTPUT, format="png", **SMALL).views[0]
    assert (tmp_path / "images" / images[4]["file_name"]).read_bytes() == view.picture("color").data
    assert (np.load(tmp_path / "depth" / images[4]["depth_file"]) == view.depth).all()
    assert images[4]["intrinsic_matrix"] == view.intrinsic_matrix.tolist()
    written = [each["entity"] for each in coco["annotations"] if each["image_id"] == 4]
    assert written == [name for name in view.entities if name != "floor"]

    assert "not an empty folder" in dataset(address, tmp_path).stderr


def test_the_command_steps_and_keeps_what_it_has_when_the_history_ends(address, world, tmp_path):
    world.set_history(60)
    world.spawn("ada", "walker", clip="walk")
    assert dataset(address, tmp_path / "a", "--step", "--frames", "3").returncode == 0
    failed = dataset(address, tmp_path / "b", "--at", "1", "--frames", "9", "--format", "jpeg")
    assert failed.returncode == 1 and "history" in failed.stderr
    stepped, replayed = (json.loads((tmp_path / f / "annotations.json").read_text()) for f in "ab")
    assert [image["file_name"] for image in replayed["images"]] == [
        "000000-00.jpg",
        "000001-00.jpg",
    ]
    assert replayed["annotations"][1]["keypoints"] == stepped["annotations"][2]["keypoints"]

    assert dataset(address, tmp_path / "c", "--frames", "1.5").returncode == 2
    assert dataset(address, tmp_path / "c", "--follow", "nobody").returncode == 1
    assert not (tmp_path / "c").exists()
