"""Clients that write to one world and read it through every server, and record what they see."""

import itertools
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from cluster import LEASE_SECONDS, PATIENCE_SECONDS, connect, wait_until
from network import SERVERS

import orrery
from orrery import commands

WORLD = "partitioned"
# The writer that sends each attempt to the next server. The others are named for their servers.
ROAMING = "roaming"

# The pause between one client's calls. It bounds the load, and keeps a batch that is sent again
# after a cut among the 10,000 whose answers a world remembers.
_PAUSE_SECONDS = 0.1
_BATCHES_PER_FLUSH = 3
# Longer than the two leases for which a server looks for an owner, so that its reason arrives.
_READ_SECONDS = 3 * LEASE_SECONDS
# Short, so that a batch is often sent again while its earlier attempt is still on its way.
_ATTEMPT_SECONDS = 2


@dataclass(frozen=True)
class Read:
    """An answered GetWorld. Its times are from time.monotonic."""

    server: str
    sent: float
    answered: float
    acknowledged_when_sent: int
    batches: int
    incarnation: int


def entity_name(writer: str, batch: int) -> str:
    return f"{writer}-{batch}"


class Workload:
    """Each batch spawns one entity with a name of its own, so it is refused if it applies twice."""

    def __init__(self) -> None:
        # For each writer, how many of its batches were acknowledged.
        self.acknowledged = dict.fromkeys((*SERVERS, ROAMING), 0)
        # The ids that ROAMING was answered with. A feeder does not report them.
        self.ids: dict[str, int] = {}
        self.reads: list[Read] = []
        # For each server, why its latest read failed, or None if it was answered.
        self.refusals: dict[str, str | None] = dict.fromkeys(SERVERS)

        self._stopping = threading.Event()
        self._clients: list[orrery.Client] = []
        self._threads = ThreadPoolExecutor(max_workers=16)
        attempts = [self._open(server, _ATTEMPT_SECONDS) for server in SERVERS]
        self._tasks = [self._threads.submit(self._apply, attempts)]
        for server in SERVERS:
            patient = self._open(server, _READ_SECONDS, retry=float("inf"))
            self._tasks += [
                self._threads.submit(self._feed, server, patient),
                self._threads.submit(self._read, server, self._open(server, _READ_SECONDS)),
            ]

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Raises at once the error of any client that has failed."""

        def holds() -> object:
            for task in self._tasks:
                if task.done():
                    task.result()
            return condition()

        wait_until(holds, what)

    def wait_for_service(self, servers: Iterable[str]) -> None:
        """Waits until each of the servers has acknowledged new batches and answered a read."""
        start = time.monotonic()
        goals = {
            writer: self.acknowledged[writer] + 2 * _BATCHES_PER_FLUSH
            for writer in (*servers, ROAMING)
        }
        readers = goals.keys() - {ROAMING}
        self.wait_until(
            lambda: all(self.acknowledged[writer] >= goal for writer, goal in goals.items())
            and readers <= {read.server for read in self.reads if read.sent > start},
            f"the world is served through {', '.join(sorted(readers))}",
        )

    def watch_events(self, server: str) -> Future[list[object]]:
        """Opens a stream through the server, and reads it until it ends."""
        events = self._open(server, _READ_SECONDS).events()
        next(events)
        return self._threads.submit(lambda: list[object](events))

    def finish(self) -> None:
        """Stops once every batch that was sent has been acknowledged."""
        self._stopping.set()
        for task in self._tasks:
            task.result(PATIENCE_SECONDS)

    def close(self) -> None:
        self._stopping.set()
        for client in self._clients:
            client.close()
        self._threads.shutdown()

    def _open(self, server: str, timeout: float, retry: float = 0) -> orrery.World:
        self._clients.append(connect(server, timeout=timeout, retry=retry))
        return self._clients[-1].world(WORLD)

    def _feed(self, server: str, world: orrery.World) -> None:
        """Leaves it to the SDK to open a new stream and to send unanswered batches again."""
        with world.feed() as feeder:
            while not self._stopping.wait(_BATCHES_PER_FLUSH * _PAUSE_SECONDS):
                first = self.acknowledged[server]
                for batch in range(first, first + _BATCHES_PER_FLUSH):
                    feeder.send(commands.spawn(entity_name(server, batch)))
                feeder.flush()
                self.acknowledged[server] += _BATCHES_PER_FLUSH

    def _apply(self, worlds: list[orrery.World]) -> None:
        """Acts as a client behind a load balancer that knows nothing of the servers' health."""
        for world in itertools.cycle(worlds):
            name = entity_name(ROAMING, self.acknowledged[ROAMING])
            try:
                self.ids[name] = int(world.apply(commands.spawn(name), request_id=name)[0])
            except orrery.Error as error:
                _raise_unless_outage(error)
            else:
                self.acknowledged[ROAMING] += 1
                if self._stopping.is_set():
                    return
            time.sleep(_PAUSE_SECONDS)

    def _read(self, server: str, world: orrery.World) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS):
            acknowledged, sent = sum(self.acknowledged.values()), time.monotonic()
            try:
                info = world.info()
            except orrery.Error as error:
                _raise_unless_outage(error)
                self.refusals[server] = error.reason
            else:
                now = time.monotonic()
                read = Read(server, sent, now, acknowledged, info.entity_count, info.incarnation)
                self.reads.append(read)
                self.refusals[server] = None


def _raise_unless_outage(error: orrery.Error) -> None:
    if error.code not in ("UNAVAILABLE", "DEADLINE_EXCEEDED"):
        raise error
