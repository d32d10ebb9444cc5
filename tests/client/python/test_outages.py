"""To a client, a restart of one server looks like a world that moves in a cluster.

Each test runs against the server itself, and again through nginx.
"""

import math
import resource
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from signal import SIGKILL, SIGTERM

import pytest

import orrery
from orrery import commands

HERE = (0, 0, 0)


@pytest.fixture
def server(storing_server):
    return storing_server


@pytest.fixture
def world(server):
    with orrery.Client(server.public_address, retry=120) as client:
        yield client.create_world("w", paused=True)


def limit_files(server, size):
    """Until it is lifted, batches take effect but cannot be stored, and then are refused."""
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def names(world):
    return [entity.name for entity in world.entities()]


def unreachable():
    return pytest.raises(orrery.Error, match="SERVER_UNREACHABLE")


def test_calls_that_are_safe_to_repeat_wait_for_the_server(server, world):
    server.stop(SIGKILL)
    with unreachable():
        world.step()
    with ThreadPoolExecutor() as pool:
        spawned, drawn = pool.submit(world.spawn, "a"), pool.submit(world.snapshot, width=8)
        server.start()
    assert spawned.result() == world.entity("a").id
    assert drawn.result().array.shape[1] == 8


def test_batches_that_took_effect_unanswered_apply_once(server, world):
    limit_files(server, 0)
    with ThreadPoolExecutor() as pool, world.feed() as feeder:
        spawned = pool.submit(world.spawn, "a")
        feeder.send(commands.spawn("b"))
        while not names(world):
            pass
        with pytest.raises(orrery.Error, match="NOT_DURABLE|STORE_FAILED"):
            world.step()
        limit_files(server, resource.RLIM_INFINITY)
    assert spawned.result() == world.entity("a").id
    assert sorted(names(world)) == ["a", "b"]


def test_waiting_ends_with_patience_and_needs_an_earlier_answer(server, world):
    hasty, stranger = (
        orrery.Client(server.public_address, retry=s).world("w") for s in (0.2, math.inf)
    )
    session = hasty.subscribe(orrery.sphere(HERE, 10))
    server.stop(SIGKILL)
    with unreachable():
        list(session)
    for each in (hasty, stranger):
        with unreachable():
            each.info()
        with unreachable():
            each.subscribe(orrery.sphere(HERE, 10))
        with unreachable(), each.feed() as feeder:
            feeder.send(commands.spawn("a"))


def test_waiting_ends_with_the_timeout_or_on_closing(server, world):
    timed = orrery.Client(server.public_address, timeout=2, retry=math.inf)
    patient = orrery.Client(server.public_address, retry=math.inf)
    session = patient.world("w").subscribe(orrery.sphere(HERE, 10))
    timed.world("w").subscribe(orrery.sphere(HERE, 10))
    with ThreadPoolExecutor() as pool:
        server.stop(SIGKILL)
        updates, worlds = pool.submit(list, session), pool.submit(patient.worlds)
        with pytest.raises(orrery.Error):
            timed.worlds()
        session.close()
        assert len(updates.result()) == 1
        patient.close()
        assert isinstance(worlds.exception(), orrery.Error)


def test_a_feeder_outlasts_a_server_that_stops_and_cancels_its_stream(server, world):
    with world.feed() as feeder:
        for name in "abc":
            feeder.send(commands.spawn(name))
            feeder.flush()
            server.stop()
            server.start()
    assert names(world) == ["a", "b", "c"]


def test_a_feeder_applies_each_batch_once_and_in_order_across_restarts(server, world):
    sent = []
    with world.feed() as feeder:
        for how in (SIGKILL, SIGTERM, SIGKILL):
            for _ in range(200):
                sent.append(str(len(sent)))
                feeder.send(commands.spawn(sent[-1]))
            server.stop(how)
            server.start()
        feeder.send(commands.despawn("nobody"))
        with pytest.raises(orrery.Error, match="batch 600: .*nobody"):
            feeder.flush()
    assert names(world) == sent


@pytest.mark.parametrize("how", [SIGKILL, SIGTERM])
def test_a_session_comes_back_with_its_view_and_its_avatar_where_it_was(server, world, how):
    world.apply(commands.spawn("near"), commands.spawn("far", position=(100, 0, 0)))
    me = commands.spawn("me")
    with world.subscribe(orrery.sphere(HERE, 10), avatar=me, max_unacknowledged=1) as session:
        session.look(orrery.sphere((100, 0, 0), 10))
        world.set_transforms(["me"], positions=(99, 0, 0))
        before = next(u for u in session if u.positions[:, 0].tolist() == [100, 99])
        lost = session.secret
        server.stop(how)
        server.start()

        after = next(update for update in session if update.fresh)
        assert after.message.reset and session.secret != lost
        assert after.left.tolist() == before.ids.tolist()
        assert after.entered.size == 2 and after.positions[:, 0].tolist() == [100, 99]
        assert [session.entities[id].name for id in after.ids] == ["far", "me"]
        world.apply(commands.set_transforms(["me"], positions=(98, 0, 0)), session=session.secret)
        assert next(session).positions[1, 0] == 98
    assert names(world) == ["near", "far"]


def test_a_session_waits_for_its_world_to_be_made_again(server, world, tmp_path):
    with world.subscribe(orrery.sphere(HERE, 10)) as session, ThreadPoolExecutor() as pool:
        next(session)
        server.stop()
        shutil.rmtree(tmp_path / "data")
        server.start()
        resumed = pool.submit(next, (update for update in session if update.fresh))
        assert not wait([resumed], timeout=2).done
        with orrery.Client(server.address) as client:
            client.create_world("w", paused=True)
        assert resumed.result().message.reset


@pytest.mark.parametrize("how", [SIGKILL, SIGTERM])
def test_event_and_frame_streams_reopen(server, world, how):
    def arrive(name):
        world.apply(commands.spawn(name), {"moveTo": {"entity": name, "position": {"x": 0.001}}})
        return world.step(2)

    arrive("before")
    with world.events(after=0) as batches, world.frames(width=8, quality="fast") as frames:
        first = next(batches)
        assert [event.entity for event in first.events] == ["before"] and not first.reset
        next(frames)
        server.stop(how)
        server.start()

        # Its event may have the number of one that the stream has read already.
        now = arrive("after")
        second = next(batches)
        assert second.reset and second.events[-1].entity == "after"
        assert next(frames).message.tick == now.tick

        arrive("later")
        with world.events(second.last_number, incarnation=second.incarnation) as resumed:
            third = next(resumed)
        assert [event.entity for event in third.events] == ["later"] and not third.reset

        server.stop(how)
        with ThreadPoolExecutor() as pool:
            rest = pool.submit(list, batches)
            batches.close()
            assert len(rest.result()) <= 1
