"""Three servers are cut off from their database and from each other, while clients reach all."""

import itertools
import os
import random
import time
from collections.abc import Iterable

import pytest
from cluster import LEASE_SECONDS, PATIENCE_SECONDS, Cluster, connect, is_ready
from network import DATABASE, SERVERS, Link, Network
from workload import WORLD, Read, Workload, entity_name

import orrery

# Which packets are dropped, as seen from the servers that are cut off.
DIRECTIONS = ("both", "outbound", "inbound")
RANDOM_CUTS = 8

each_direction = pytest.mark.parametrize("direction", DIRECTIONS)


def links(servers: Iterable[str], others: Iterable[str], direction: str) -> list[Link]:
    outbound = list(itertools.product(servers, others))
    inbound = [(target, source) for source, target in outbound]
    return {"both": outbound + inbound, "outbound": outbound, "inbound": inbound}[direction]


def peers_of(server: str) -> list[str]:
    return [peer for peer in SERVERS if peer != server]


def owner_in(cluster: Cluster) -> str:
    owner = cluster.owner()
    assert owner, "no server has the world"
    return owner


def check_reads(reads: list[Read]) -> None:
    stale = [read for read in reads if read.batches < read.acknowledged_when_sent]
    assert not stale, f"{len(stale)} reads lack a batch that was acknowledged before they were sent"

    # Each load of the world has its own incarnation, which certainly served from its first answer
    # until its last read was sent. No two of those spans may overlap.
    spans = {}
    for incarnation in {read.incarnation for read in reads}:
        own = [read for read in reads if read.incarnation == incarnation]
        spans[incarnation] = (min(read.answered for read in own), max(read.sent for read in own))
    for (first, last), (other_first, other_last) in itertools.combinations(spans.values(), 2):
        assert last < other_first or other_last < first, "two servers served the world at once"


def check_stored_batches(cluster: Cluster, workload: Workload) -> None:
    """Kills every server first, so that only what the database has counts."""
    cluster.kill()
    cluster.start(SERVERS[0])
    with connect(SERVERS[0], timeout=PATIENCE_SECONDS, retry=PATIENCE_SECONDS) as client:
        ids = {entity.name: entity.id for entity in client.world(WORLD).entities()}

    # Ids rise, so they give the order in which the batches were applied.
    applied = sorted(ids, key=lambda name: ids[name])
    for writer, count in workload.acknowledged.items():
        expected = [entity_name(writer, batch) for batch in range(count)]
        assert [name for name in applied if name.startswith(writer)] == expected
    assert {name: ids[name] for name in workload.ids} == workload.ids


def heal_and_check(network: Network, cluster: Cluster, workload: Workload) -> None:
    network.heal()
    workload.wait_for_service(SERVERS)
    workload.wait_until(lambda: all(map(is_ready, SERVERS)), "every server is ready")
    workload.finish()
    check_reads(workload.reads)
    check_stored_batches(cluster, workload)
    print(f"{sum(workload.acknowledged.values())} batches and {len(workload.reads)} reads")


@each_direction
@pytest.mark.parametrize("from_peers", (False, True), ids=("database", "database_and_peers"))
def test_an_owner_without_the_database_stops_before_another_takes_over(
    network: Network, cluster: Cluster, workload: Workload, from_peers: bool, direction: str
) -> None:
    owner = owner_in(cluster)
    peers = peers_of(owner)
    events = workload.watch_events(owner)
    network.cut(links([owner], [DATABASE, *peers] if from_peers else [DATABASE], direction))

    workload.wait_until(lambda: cluster.owner() in peers, "another server has the world")
    workload.wait_for_service(peers)
    check_reads(workload.reads)
    assert not is_ready(owner)
    with pytest.raises(orrery.Error) as ending:
        events.result(PATIENCE_SECONDS)
    assert ending.value.code == "UNAVAILABLE"
    workload.wait_until(lambda: workload.refusals[owner] == "STORE_FAILED", "the owner refuses")
    heal_and_check(network, cluster, workload)


@each_direction
def test_an_owner_without_its_peers_keeps_the_world(
    network: Network, cluster: Cluster, workload: Workload, direction: str
) -> None:
    owner = owner_in(cluster)
    peers = peers_of(owner)
    network.cut(links([owner], peers, direction))

    workload.wait_until(
        lambda: all(workload.refusals[peer] == "OWNER_UNREACHABLE" for peer in peers),
        "the peers refuse",
    )
    workload.wait_for_service([owner])
    assert all(map(is_ready, SERVERS))
    heal_and_check(network, cluster, workload)
    assert len({read.incarnation for read in workload.reads}) == 1


@each_direction
def test_servers_without_the_database_all_stop_and_come_back(
    network: Network, cluster: Cluster, workload: Workload, direction: str
) -> None:
    network.cut(links(SERVERS, [DATABASE], direction))

    workload.wait_until(
        lambda: set(workload.refusals.values()) == {"STORE_FAILED"}, "every server refuses"
    )
    workload.wait_until(lambda: not any(map(is_ready, SERVERS)), "no server is ready")
    heal_and_check(network, cluster, workload)


def test_a_random_sequence_of_cuts(network: Network, cluster: Cluster, workload: Workload) -> None:
    """Cuts begin and end at any point of a lease, and often before the cluster has recovered."""
    seed = int(os.environ.get("ORRERY_TEST_SEED") or 1)
    print(f"ORRERY_TEST_SEED={seed}")
    generator = random.Random(seed)
    owner = owner_in(cluster)
    for _ in range(RANDOM_CUTS):
        owner = cluster.owner() or owner
        peers = peers_of(owner)
        servers, others = generator.choice(
            [
                ([owner], [DATABASE]),
                ([owner], peers),
                ([owner], [DATABASE, *peers]),
                (list(SERVERS), [DATABASE]),
            ]
        )
        direction = generator.choice(DIRECTIONS)
        seconds = generator.uniform(0.3, 2) * LEASE_SECONDS
        network.cut(links(servers, others, direction))
        end = time.monotonic() + seconds
        workload.wait_until(
            lambda: time.monotonic() > end and network.has_dropped_packets(),
            f"the cut of {servers} from {others} ({direction}) ends",
        )
        if generator.random() < 0.5:
            network.heal()
            workload.wait_for_service(SERVERS)
    heal_and_check(network, cluster, workload)
