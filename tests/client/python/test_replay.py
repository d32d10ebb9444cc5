from datetime import datetime

import pytest

import orrery
from orrery import commands

VIEW = orrery.sphere((0, 0, 0), 50)


def record(world):
    """Three seconds, in each of which one more entity comes and walks a metre."""
    world.set_history(60)
    for name in "abc":
        walk = {"moveTo": {"entity": name, "position": {"x": 1}, "speed": 2}}
        world.apply(commands.spawn(name, "box"), walk)
        world.step(30)


def shown(session, sequence):
    update = next(update for update in session if update.message.sequence >= sequence)
    return update.replaying, update.time, len(update.ids)


def test_a_session_seeks_plays_and_goes_back_to_live(world):
    record(world)
    with world.subscribe(VIEW, at=0.25, pace=0) as session:
        assert next(session).positions.tolist() == [[0.5, 0, 0]]
        assert shown(session, session.seek(orrery.ago(1.5))) == (True, 1.5, 2)
        session.set_pace(100)
        assert next(event.entity for update in session for event in update.message.events) == "c"
        assert shown(session, session.go_live()) == (False, 3, 3)


def test_a_replay_goes_on_after_a_restart(storing_server):
    with orrery.Client(storing_server.public_address) as client:
        world = client.create_world("w", paused=True)
        record(world)
        with world.subscribe(VIEW) as session:
            assert shown(session, session.seek(1.5, pace=0)) == (True, 1.5, 2)
            storing_server.stop()
            storing_server.start()
            update = next(update for update in session if update.message.reset)
            assert (update.replaying, update.time, len(update.ids)) == (True, 1.5, 2)
        assert [segment.time for segment in world.clock().segments if segment.down] == [3]


def test_frames_and_events_of_the_past(world):
    record(world)
    with world.frames(at=1, pace=20, width=32) as frames:
        assert next(frames).message.time == 1
        assert next(frames).message.time > 1
    events = world.list_events(1, kinds=["arrival"])
    assert [(event.entity, event.time) for event in events] == [("b", 1.5), ("c", 2.5)]


def test_a_feeder_stamps_its_samples(world):
    world.spawn("twin")

    def sample(x):
        return commands.set_transforms(["twin"], positions=(x, 0, 0), over_seconds=5)

    with world.feed() as feeder:
        feeder.send(sample(0), sampled_at=datetime.now().astimezone())
    world.step(45)
    world.apply(sample(2), sampled_at=1)
    assert world.entity("twin").world_transform.position.x == pytest.approx(3)


def test_a_replay_shows_the_avatar_where_it_was_and_predicts_nothing(world):
    world.set_history(60)
    with world.subscribe(VIEW, avatar=commands.spawn("ada", position=(1, 0, 0))) as session:
        world.step(30)
        world.apply(commands.set_transform("ada", position=(3, 0, 0)))
        world.step()
        next(update for update in session if update.tick == 31)
        session.avatar_position()  # A prediction would ease from here.
        shown(session, session.seek(0.5, pace=0))
        assert session.avatar_position().tolist() == [1, 0, 0]
