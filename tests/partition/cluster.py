"""PostgreSQL and the servers, each on its own host of the network."""

import http.client
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from network import ADDRESSES, DATABASE, SERVERS, SUBNET, on_host, run

import orrery

# Twice the default, so that a busy machine does not cost a server its lease where no cut does.
LEASE_SECONDS = 10
# How long anything that has to happen may take before the test fails.
PATIENCE_SECONDS = 12 * LEASE_SECONDS

_GRPC_PORT = 50051
_HTTP_PORT = 8080
_NOBODY = 65534


def wait_until(condition: Callable[[], object], what: str) -> None:
    start = time.monotonic()
    while not condition():
        assert time.monotonic() - start < PATIENCE_SECONDS, f"gave up waiting until {what}"
        time.sleep(0.2)
    print(f"{time.strftime('%X')} after {time.monotonic() - start:.1f} s, {what}")


def connect(server: str, *, timeout: float, retry: float = 0) -> orrery.Client:
    return orrery.Client(f"{ADDRESSES[server]}:{_GRPC_PORT}", timeout=timeout, retry=retry)


def is_ready(server: str) -> bool:
    connection = http.client.HTTPConnection(ADDRESSES[server], _HTTP_PORT, PATIENCE_SECONDS)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except ConnectionRefusedError:
        return False
    finally:
        connection.close()


class Postgres:
    """A new PostgreSQL, as Debian installs it, with its files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin/postgres")).parent
        self._databases = 0
        folder.mkdir()
        shutil.chown(folder, _NOBODY, _NOBODY)
        run(*self._command("initdb", folder), "--username=orrery", "--encoding=UTF8", "--no-sync")
        (folder / "pg_hba.conf").write_text(f"host all orrery {SUBNET} trust\n")
        self._process = subprocess.Popen(
            [
                *self._command("postgres", folder),
                f"--listen_addresses={ADDRESSES[DATABASE]}",
                "--unix_socket_directories=",
                "--shared_buffers=32MB",
                "--dynamic_shared_memory_type=mmap",
            ]
        )
        probe = (self._programs / "pg_isready", "--quiet", "--dbname", _url_of("postgres"))
        wait_until(lambda: subprocess.call(probe) == 0, "PostgreSQL answers")

    def stop(self) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait(PATIENCE_SECONDS)

    def create_database(self) -> str:
        """Returns its URL."""
        self._databases += 1
        name = f"test{self._databases}"
        self.query(_url_of("postgres"), f"CREATE DATABASE {name}")
        return _url_of(name)

    def query(self, url: str, sql: str) -> str:
        return run(str(self._programs / "psql"), "-XAtq", "--command", sql, url).strip()

    def _command(self, program: str, folder: Path) -> tuple[str, ...]:
        """PostgreSQL refuses to run as root."""
        unprivileged = ("setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups")
        words = ("env", "--chdir=/", str(self._programs / program), "-D", str(folder))
        return on_host(DATABASE, *unprivileged, *words)


def _url_of(database: str) -> str:
    return f"postgres://orrery@{ADDRESSES[DATABASE]}/{database}"


class Cluster:
    """Servers that share a new database."""

    def __init__(self, postgres: Postgres, log_folder: Path) -> None:
        self._postgres = postgres
        self._url = postgres.create_database()
        self._log_folder = log_folder
        self._processes: list[subprocess.Popen[bytes]] = []

    def start(self, *servers: str) -> None:
        for server in servers:
            command = (
                os.environ["ORRERY_SERVER_PROGRAM"],
                f"--grpc={ADDRESSES[server]}:{_GRPC_PORT}",
                f"--http={ADDRESSES[server]}:{_HTTP_PORT}",
                f"--database={self._url}",
                f"--lease-seconds={LEASE_SECONDS}",
                "--compact-log-bytes=20000",
                "--allow-anonymous",
            )
            with (self._log_folder / server).open("a") as log:
                process = subprocess.Popen(on_host(server, *command), stdout=log, stderr=log)
            self._processes.append(process)
        wait_until(lambda: all(map(is_ready, servers)), f"{', '.join(servers)} started")

    def kill(self) -> None:
        """Ends every server with SIGKILL, and fails if one had ended by itself."""
        processes, self._processes = self._processes, []
        for process in processes:
            process.kill()
        assert [process.wait() for process in processes] == [-signal.SIGKILL] * len(processes)

    def owner(self) -> str | None:
        """The server that the database says is serving the only world, if there is one."""
        address = self._postgres.query(
            self._url,
            "SELECT split_part(address, ':', 1) FROM orrery.worlds "
            "JOIN orrery.pods ON pods.id = owner WHERE serving",
        )
        return next((server for server in SERVERS if ADDRESSES[server] == address), None)

    def print_logs(self) -> None:
        for log in sorted(self._log_folder.iterdir()):
            print(f"{log.name}:\n{log.read_text()}")
