import contextlib
from collections.abc import Iterator
from pathlib import Path

import pytest
from cluster import PATIENCE_SECONDS, Cluster, Postgres, connect
from network import SERVERS, Network
from workload import WORLD, Workload


@pytest.fixture(scope="session")
def network() -> Network:
    return Network()


@pytest.fixture(scope="session")
def postgres(network: Network) -> Iterator[Postgres]:
    # PostgreSQL's user cannot enter pytest's folders. This /run is the tests' own.
    postgres = Postgres(Path("/run/database"))
    yield postgres
    postgres.stop()


@pytest.fixture
def cluster(network: Network, postgres: Postgres, tmp_path: Path) -> Iterator[Cluster]:
    network.heal()
    cluster = Cluster(postgres, tmp_path)
    try:
        cluster.start(*SERVERS)
        yield cluster
    finally:
        cluster.print_logs()
        cluster.kill()


@pytest.fixture
def workload(cluster: Cluster) -> Iterator[Workload]:
    with connect(SERVERS[0], timeout=PATIENCE_SECONDS) as client:
        client.create_world(WORLD, tick_hz=10)
    with contextlib.closing(Workload()) as workload:
        workload.wait_for_service(SERVERS)
        yield workload
