"""Which folder may include which. docs/architecture.md draws the same."""

import re
from collections.abc import Iterator

SHARED = ["server/log", "server/metrics", "server/secrets"]
BELOW_SERVER = ["sim", "assets", "proto", "orrery", *SHARED]
HOST = [*BELOW_SERVER, "server/access", "server/store", "server/host/common"]
WORLDS = [*HOST, "server/host/models", "server/host/worlds"]

# A file goes by the longest folder here that holds it. It may include its own folder's headers and
# those under the listed ones. "orrery" stands for the headers that protoc generates.
MAY_INCLUDE: dict[str, list[str]] = {
    "sim/base": [],
    "sim/math": ["sim/base"],
    "sim/model": ["sim/base", "sim/math"],
    "sim/spatial": ["sim/base", "sim/math"],
    "sim/anim": ["sim/base", "sim/math", "sim/model"],
    "sim/world/motion": ["sim/base", "sim/math", "sim/anim"],
    "sim/world/entities": ["sim/base", "sim/math", "sim/model", "sim/anim", "sim/world/motion"],
    "sim/world/commands": [
        "sim/base",
        "sim/math",
        "sim/anim",
        "sim/world/motion",
        "sim/world/entities",
    ],
    "sim/world": ["sim/base", "sim/math", "sim/model", "sim/anim", "sim/spatial"],
    "sim/history": ["sim/base", "sim/math", "sim/model", "sim/anim", "sim/spatial", "sim/world"],
    "sim/interest": ["sim/base", "sim/math", "sim/anim", "sim/world"],
    "sim/rules": ["sim/base", "sim/math", "sim/anim", "sim/world"],
    "sim/collision": ["sim/base", "sim/math", "sim/model", "sim/anim", "sim/spatial", "sim/world"],
    "sim/nav/mesh": ["sim/base", "sim/math", "sim/model", "sim/world/entities"],
    "sim/nav/routes": ["sim/math", "sim/nav/mesh"],
    "sim/nav/avoidance": ["sim/math", "sim/world/entities", "sim/nav/mesh", "sim/nav/routes"],
    "sim/nav": ["sim/base", "sim/math", "sim/anim", "sim/world"],
    "assets": ["sim/base", "sim/math", "sim/model"],
    "proto": ["sim", "assets/bundle", "orrery"],
    "render": ["sim/base", "sim/math", "sim/model", "assets/png"],
    "client": ["sim", "assets/bundle", "proto", "orrery"],
    "server/allocator": [],
    "server/log": ["sim/base"],
    "server/metrics": [],
    "server/secrets": ["sim/base"],
    "server/viewer": ["sim/base"],
    "server/net": ["sim/base", *SHARED],
    "server/demo": ["sim", "assets"],
    "server/store": ["sim/base", "assets/compiled", "assets/packed", *SHARED],
    "server/access": BELOW_SERVER,
    "server/channel": [*BELOW_SERVER, "server/access"],
    "server/host/common": BELOW_SERVER,
    "server/host/archive": HOST,
    "server/host/environments": [*HOST, "render/panorama"],
    "server/host/imports": HOST,
    "server/host/replication": HOST,
    "server/host/models": [*HOST, "server/host/imports"],
    "server/host/worlds": [*HOST, "server/host/models", "server/host/archive"],
    "server/host/reads": [*WORLDS, "server/host/sessions"],
    "server/host/sessions": [*WORLDS, "server/host/replication"],
    "server/host/writes": [*WORLDS, "server/host/reads", "server/host/sessions"],
    "server/host/pictures": [*WORLDS, "render", "server/host/environments", "server/host/sessions"],
    "server/cluster": [*WORLDS, "server/channel"],
    "server/workers": [
        *WORLDS,
        "render",
        "server/channel",
        "server/host/environments",
        "server/host/pictures",
    ],
    "server/grpc": [
        *BELOW_SERVER,
        "server/access",
        "server/channel",
        "server/cluster",
        "server/host",
        "server/net",
        "server/workers",
    ],
    "server/http": [*BELOW_SERVER, "server/net", "server/viewer"],
    "server/main": [*BELOW_SERVER, "render", "server"],
}

# Libraries that a folder must do without, by how their headers' names begin.
MAY_NOT_USE: dict[str, tuple[str, ...]] = {
    "sim": ("grpc", "google/protobuf", "epoxy", "boost/"),
    "assets": ("grpc", "google/protobuf", "epoxy"),
    "render": ("grpc", "google/protobuf"),
    "server/host": ("grpc", "epoxy"),
}

INCLUDE = re.compile(r'^#include (?:"([^"]+)"|<([^>]+)>)', re.MULTILINE)


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder + "/")


def problems(path: str, text: str) -> Iterator[str]:
    if is_under(path, "tests") or is_under(path, "tools"):
        return
    folder = max((f for f in MAY_INCLUDE if is_under(path, f)), key=len, default=None)
    if folder is None:
        yield f"{path}: its folder has no layer; add it to tools/structure/layers.py"
        return
    banned = tuple(name for f, names in MAY_NOT_USE.items() if is_under(path, f) for name in names)
    for header, library in INCLUDE.findall(text):
        allowed = any(is_under(header, other) for other in [folder, *MAY_INCLUDE[folder]])
        if (header and not allowed) or library.startswith(banned):
            yield f"{path}: {folder} may not include {header or library}"
