"""The rows that orrery-bench measures."""

from collections.abc import Iterator

from .programs import Programs
from .rows import Peer, Row

CLIPS = {"Fox": ("Walk", "Run"), "Knight": ("Walking_A", "Running_A")}


def pose(programs: Programs) -> Iterator[Row]:
    models = programs.models(*CLIPS)
    if not models:
        return
    ozz = programs.ozz()
    for name, file in models.items():
        walk, run = CLIPS[name]
        for work, *clips in [name, walk], [f"{name} blended", walk, "--blend", run]:
            ours = programs.bench("pose", "--model", file, "--clip", *clips)
            peer = Peer("ozz-animation", ozz.get(work))
            yield Row(f"Pose {work}", ours["ns_per_joint"], "ns a joint", peer, times_better=5)
    yield Row("A controller that fades", ours["controller_bytes"], "B", at_most=256)


def replicate(programs: Programs) -> Iterator[Row]:
    ours = programs.bench("replicate")
    theirs = programs.script("colyseus.mjs", "packed", "1")
    peer = Peer("Colyseus", theirs.get("total_ms"))
    yield Row("Replicate", ours["cpu_ms_per_tick"], "CPU ms a tick", peer, times_better=15)
    peer = Peer("Colyseus", theirs.get("bytes_per_update"))
    yield Row("Replicate", ours["bytes_per_update"], "B an update", peer, at_most=3)
    for work, *flags in ["erratic motion", "--erratic"], ["plain encoding", "--encoding", "plain"]:
        ours = programs.bench("replicate", "--ticks", "100", *flags)
        yield Row(f"Replicate, {work}", ours["bytes_per_update"], "B an update")


def octree(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("octree")
    for name, prefix in ("Boost's R-tree", "rtree_"), ("nanoflann", "kdtree_"):
        peer = Peer(name, figures[f"{prefix}ms_per_tick"])
        yield Row("Octree, move and query", figures["ms_per_tick"], "ms", peer, times_better=2)


def load(programs: Programs) -> Iterator[Row]:
    with programs.server() as server:
        figures = programs.bench("load", "--grpc", server.grpc, "--http", server.http)
    yield Row("Load, mean tick", figures["mean_tick_ms"], "ms")
    yield Row("Load, 99% of ticks within", figures["p99_tick_ms"], "ms", at_most=33)
    yield Row("Load, ticks skipped", figures["skipped_percent"], "%", under=1)
    yield Row("Load, memory", figures["memory_bytes_per_entity"], "B an entity", at_most=1000)


def scale(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("scale")
    yield Row("Scale, 100,000 and 200 clients", figures["small_tick_ms"], "CPU ms a tick")
    for work, name in {
        "the world's time": "world_ms",
        "the clients' time": "clients_ms",
        "the world's memory": "world_mb",
        "the clients' memory": "clients_mb",
    }.items():
        yield Row(f"Tenfold, {work}", figures[f"{name}_growth"], "times as much", at_most=10)
    # Merely visiting each of them would take ten times this aim.
    yield Row("1,000,000 at rest", figures["resting_tick_ms"], "CPU ms a tick", under=0.1)
