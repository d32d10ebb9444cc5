import contextlib
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

import orrery

PROGRAM = os.environ.get("ORRERY_SERVER_PROGRAM", "build/release/bin/orrery-server")


class Server:
    """The real server, on free ports. A restart keeps its gRPC `address`."""

    def __init__(self, *flags):
        self.flags = ["--http", "127.0.0.1:0", "--log-level", "warning", *flags]
        self.address = "127.0.0.1:0"
        self.start()

    def start(self):
        command = [PROGRAM, "--grpc", self.address, *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        announcements = (re.search(r"gRPC +(\S+)", line) for line in self.process.stdout)
        self.address = next(found[1] for found in announcements if found)
        self.http = re.search(r"HTTP +(\S+)", next(self.process.stdout))[1]

    def stop(self, how=signal.SIGTERM):
        with self.process:
            self.process.send_signal(how)
            self.process.wait()


@contextlib.contextmanager
def running_proxy(folder, upstream):
    """nginx at its defaults, before a server's gRPC port. Gives the address to call instead."""
    # nginx cannot take port 0, but can listen on a port that is only reserved.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        site = f"server {{ listen {address} http2; location / {{ grpc_pass {upstream}; }} }}"
        (folder / "site.conf").write_text(site)
        (folder / "nginx.conf").write_text(Path("tests/nginx/nginx.conf").read_text())
        command = ["/usr/sbin/nginx", "-p", folder, "-c", folder / "nginx.conf"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as nginx:
            try:
                assert any("getrlimit" in line for line in nginx.stderr), "nginx did not start"
                nginx.stderr.close()  # A full pipe would block it.
                yield address
            finally:
                nginx.kill()


@contextlib.contextmanager
def running_server(*flags):
    server = Server(*flags)
    try:
        yield server.address
    finally:
        server.stop()


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in ("ORRERY_SERVER", "ORRERY_TOKEN", "ORRERY_CA", "ORRERY_TLS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def start_server():
    return running_server


@pytest.fixture(params=["direct", "nginx"])
def storing_server(request, tmp_path):
    """Clients call its `public_address`."""
    server = Server("--data-dir", tmp_path / "data")
    direct = contextlib.nullcontext(server.address)
    with running_proxy(tmp_path, server.address) if request.param == "nginx" else direct as address:
        server.public_address = address
        yield server
    server.stop()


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
