import contextlib
import os
import re
import subprocess

import pytest

import orrery

PROGRAM = os.environ.get("ORRERY_SERVER_PROGRAM", "build/release/bin/orrery-server")


@contextlib.contextmanager
def running_server(*flags):
    """The real server, on free ports. Gives its gRPC address."""
    ports = ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0", "--log-level", "warning"]
    with subprocess.Popen([PROGRAM, *ports, *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            announcements = (re.search(r"gRPC +(\S+)", line) for line in server.stdout)
            yield next(found[1] for found in announcements if found)
        finally:
            server.terminate()
            server.wait()


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in ("ORRERY_SERVER", "ORRERY_TOKEN", "ORRERY_CA", "ORRERY_TLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def start_server():
    return running_server


@pytest.fixture(scope="session")
def address():
    with running_server() as address:
        yield address


@pytest.fixture
def client(address):
    with orrery.Client(address, timeout=120) as client:
        yield client


@pytest.fixture
def world(client):
    """A paused one."""
    world = client.create_world("test", paused=True)
    yield world
    with contextlib.suppress(orrery.Error):
        world.delete()
