import numpy as np
import pytest

import orrery
from orrery import commands
from orrery._predictor import AvatarPredictor
from orrery.v1.entity_pb2 import Event
from orrery.v1.world_pb2 import ApplyResponse

VIEW = orrery.sphere((0, 0, 0), 50)


@pytest.fixture
def session(address, client, world):
    """Ada's, who may go 2 m/s on a floor."""
    floor = {"position": {"y": -0.5}, "scale": {"x": 20, "y": 1, "z": 20}}
    world.apply({"spawn": {"name": "floor", "model": "box", "solid": True, "transform": floor}})
    token = client.mint_token("player", subject="ada", rules={"avatar": {}, "maxSpeed": 2})
    with orrery.Client(address, token=token) as player:
        with player.world(world.name).subscribe(VIEW) as session:
            next(session)
            yield session


def test_steering_is_slowed_to_the_rules_and_predicted(world, session):
    world.set_clock(paused=False)
    session.steer((9, 0, 0))
    samples = []
    for update in session:
        ada = next(id for id, entity in session.entities.items() if entity.name == "ada")
        samples.append((update.time, update.positions[update.ids == ada][0, 0]))
        if samples[-1][1] > 2:
            break
    (start, x0), (end, x1) = next(each for each in samples if each[1] > 0), samples[-1]
    assert (x1 - x0) / (end - start) == pytest.approx(2, abs=0.01)
    assert session.avatar_position()[0] > 1


def test_cuts_messages_and_a_despawn(world, session):
    jump = {"setTransform": {"entity": "ada", "transform": {"position": {"x": 9}}}}
    with world.events(entities=["ada"]) as batches:
        next(batches)
        answer = session.apply(jump, commands.message("attack", {"at": [1, {"deep": True}]}))
        assert [cut.reason for cut in answer.cuts] == [ApplyResponse.Cut.REASON_SPEED]
        (event,) = next(batches).events
    assert (event.kind, event.message.sender) == (Event.KIND_MESSAGE, "ada")
    assert event.message.data["at"][1]["deep"] is True

    world.apply(commands.message("died", to="ada"), commands.despawn("ada"))
    update = next(update for update in session if session.avatar_despawned)
    assert [event.message.name for event in update.message.events] == ["died"]
    assert session.avatar_position() is None


def test_the_predictor_moves_at_once_and_gives_way_to_a_wall():
    predictor = AvatarPredictor()
    predictor.observe(np.zeros(3), 0, 0)
    number = predictor.steer(np.array([3.0, 0, 0]), 1)
    assert predictor.position_at(1.05) == pytest.approx((0.15, 0, 0))

    # The server is 50 ms away, and has a wall at x = 1.
    predictor.confirm(number, 1.05, 1.1)
    shown = []
    for tick in range(1, 60):
        time = 1.05 + tick / 30
        predictor.observe(np.array([min(tick / 10, 1), 0, 0]), time, time + 0.05)
        shown.append(predictor.position_at(time + 0.05)[0])
    assert shown[:5] == pytest.approx([0.4, 0.5, 0.6, 0.7, 0.8])
    assert np.abs(np.diff(shown)).max() < 0.2
    assert shown[-1] == pytest.approx(1, abs=1e-4)
