"""The rows that orrery-bench measures."""

from collections.abc import Iterator

from .programs import Figures, Programs
from .rows import Peer, Row

CLIPS = {"Fox": ("Walk", "Run"), "Knight": ("Walking_A", "Running_A")}
# So little is simulated or seen that nearly all the work is carrying calls and updates.
PLAYERS_ALONE = ("--knights=200", "--seen=5", "--no-video", "--warm-up-seconds=5", "--seconds=20")


def pose(programs: Programs) -> Iterator[Row]:
    models = programs.models(*CLIPS)
    if not models:
        return
    ozz = programs.ozz()
    for name, file in models.items():
        walk, run = CLIPS[name]
        for work, clips, aim in (name, [walk], 7), (f"{name} blended", [walk, "--blend", run], 12):
            ours = programs.bench("pose", "--model", file, "--clip", *clips)
            peer = Peer("ozz-animation", ozz.get(work))
            yield Row(f"Pose {work}", ours["ns_per_joint"], "ns a joint", peer, at_most=aim)
    yield Row("A controller that fades", ours["controller_bytes"], "B", at_most=256)


def replicate(programs: Programs) -> Iterator[Row]:
    ours = programs.bench("replicate")
    theirs = programs.script("colyseus.mjs", "packed", "1")
    peer = Peer("Colyseus", theirs.get("total_ms"))
    yield Row("Replicate", ours["cpu_ms_per_tick"], "CPU ms a tick", peer, times_better=25)
    peer = Peer("Colyseus", theirs.get("bytes_per_update"))
    yield Row("Replicate", ours["bytes_per_update"], "B an update", peer, at_most=3)
    for work, flag in ("erratic motion", "--erratic"), ("plain encoding", "--encoding=plain"):
        ours = programs.bench("replicate", "--ticks", "100", flag)
        yield Row(f"Replicate, {work}", ours["bytes_per_update"], "B an update")


def octree(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("octree")
    for name, prefix in ("Boost's R-tree", "rtree_"), ("nanoflann", "kdtree_"):
        peer = Peer(name, figures[f"{prefix}ms_per_tick"])
        yield Row("Octree, move and query", figures["ms_per_tick"], "ms", peer, times_better=2)


def ray(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("ray")
    for kind in "down", "slanting", "level":
        work = f"A {kind} ray, 500,000 triangles".replace("down", "downward")
        yield Row(work, figures[f"us_per_{kind}_ray"], "us", under=20)


def load(programs: Programs) -> Iterator[Row]:
    def run(*flags: str) -> Figures:
        with programs.server() as server:
            return programs.bench("load", "--grpc", server.grpc, "--http", server.http, *flags)

    kinds: dict[str, list[str]] = {
        "200 compact": [],
        "1,000 predicted": ["--clients=1000", "--predicted"],
    }
    for clients, flags in kinds.items():
        figures = run(*flags)
        work = f"Load, {clients}"
        yield Row(f"{work}, mean tick", figures["mean_tick_ms"], "ms")
        yield Row(f"{work}, 99% of ticks within", figures["p99_tick_ms"], "ms", under=33)
        yield Row(f"{work}, ticks skipped", figures["skipped_percent"], "%", under=1)
        memory = figures["memory_bytes_per_entity_with_clients"]
        yield Row(f"{work}, memory", memory, "B an entity", at_most=1024)
    figures = run("--entities", "500000", "--unwatched", "--seconds", "15")
    yield Row("500,000 walkers, unwatched", figures["server_cores"], "cores")


def crowd(programs: Programs) -> Iterator[Row]:
    for kind, *flags in ["Crossing flows"], ["Bottlenecks", "--bottleneck"]:
        figures = programs.bench("crowd", *flags)
        for work, name, unit, aim in [
            ("an update", "update_cpu_ms", "CPU ms", 4),
            ("mean arrival", "mean_arrival_seconds", "s", 1),
            ("last arrival", "last_arrival_seconds", "s", 1),
        ]:
            peer = Peer("DetourCrowd", figures[f"detour_{name}"])
            yield Row(f"{kind}, {work}", figures[name], unit, peer, times_better=aim)
        name = "overlap_seconds_per_agent"
        yield Row(
            f"{kind}, overlap", figures[name], "s an agent", at_most=figures[f"detour_{name}"]
        )
    with programs.server() as server:
        addresses = "--grpc", server.grpc, "--http", server.http
        size = "--entities", "10000", "--clients", "100"
        figures = programs.bench("load", *addresses, "--agents", *size)
    work = "10,000 agents and 100 clients"
    yield Row(f"{work}, mean tick", figures["mean_tick_ms"], "ms")
    yield Row(f"{work}, ticks skipped", figures["skipped_percent"], "%", under=1)


def game(programs: Programs) -> Iterator[Row]:
    for file in programs.models("Knight").values():
        yield from _game_rows("A game", programs.bench("game", "--model", file))
        quarter = programs.bench("game", "--model", file, "--knights=2500", "--players=50")
        yield from _game_rows("A quarter of it", quarter)
        bare = programs.bench("game", "--model", file, *PLAYERS_ALONE)
        yield Row("Its players alone, steers", bare["steers_per_player_per_second"], "a second")
        yield Row("Its players alone, the server", bare["server_cores"], "cores")
        yield Row("Its players alone, the clients", bare["client_cores"], "cores")


def _game_rows(game: str, figures: Figures) -> Iterator[Row]:
    yield Row(f"{game}, ticks", round(figures["ticks_per_second"]), "a second", at_least=30)
    yield Row(f"{game}, ticks skipped", figures["skipped_percent"], "%", under=1)
    for work, name, unit in [
        ("mean tick", "mean_tick_ms", "ms"),
        ("99% of ticks within", "p99_tick_ms", "ms"),
        ("sent to each client", "bytes_per_client_per_second", "B a second"),
        ("each player's steers", "steers_per_player_per_second", "a second"),
        ("median steer", "median_steer_ms", "ms"),
        ("99% of steers within", "p99_steer_ms", "ms"),
        ("video", "video_frames_per_second", "frames a second"),
        ("memory", "memory_mb", "MB"),
    ]:
        yield Row(f"{game}, {work}", figures[name], unit)


def scale(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("scale")
    yield Row("Scale, 100,000 and 200 clients", figures["small_tick_ms"], "CPU ms a tick")
    for work, name, aim in [
        ("walkers, the tick", "tick_ms", 1.5),
        ("walkers, their memory", "world_mb", 10),
        ("clients, the tick", "clients_ms", 10),
    ]:
        yield Row(f"Tenfold {work}", figures[f"{name}_growth"], "times as much", at_most=aim)
    # Merely visiting each of them would take ten times this aim.
    yield Row("1,000,000 at rest", figures["resting_tick_ms"], "CPU ms a tick", under=0.1)


def history(programs: Programs) -> Iterator[Row]:
    figures = programs.bench("history")
    growth = figures["walkers_memory_percent"]
    yield Row("History, 100,000 walkers for an hour", growth, "% more memory", under=10)
    for kind, aim in ("position", 32), ("rotation", 56):
        work = f"History, 10,000 driven with {kind}"
        yield Row(work, figures[f"{kind}_bytes_per_sample"], "B a sample", at_most=aim)
        for phase, key in ("filling", "cpu_percent"), ("full", "full_cpu_percent"):
            yield Row(f"{work}, {phase}", figures[f"{kind}_{key}"], "% more CPU", at_most=20)
    for read in "ray", "query":
        ratio = figures[f"past_{read}_us"] / figures[f"present_{read}_us"]
        yield Row(f"A {read} 100 ms back", ratio, "times a present one", at_most=2)
    yield Row("A seek 10 minutes back", figures["seek_ms"], "ms", under=50)
