"""A network namespace for each host, all on one bridge that can drop packets between any two."""

import json
import os
import subprocess
from collections.abc import Iterable

# The host from which packets are dropped, and the host to which they were sent.
Link = tuple[str, str]

CLIENTS = "clients"
DATABASE = "database"
SERVERS = ("server1", "server2", "server3")

# These addresses are reserved for documentation, and no host has a route to any others.
SUBNET = "192.0.2.0/24"
ADDRESSES = {host: f"192.0.2.{i}" for i, host in enumerate((*SERVERS, DATABASE, CLIENTS), start=1)}

_SWITCH = "switch"
_CHAIN = "bridge partition forward"


def run(*command: str, stdin: str = "") -> str:
    """Returns what the command prints, and raises if it fails."""
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True, timeout=120
    ).stdout


def on_host(host: str, *command: str) -> tuple[str, ...]:
    """A command line that runs `command` in the host's namespace."""
    return ("ip", "netns", "exec", host, *command)


def is_isolated() -> bool:
    """Whether this process is the first of its PID namespace, and has no network yet."""
    return os.getpid() == 1 and not run("ip", "link", "show", "up")


class Network:
    """The caller's own namespace becomes the host CLIENTS. The others last as long as the caller.

    Packets are dropped on the bridge, so that neither end is told, as when a switch fails.
    """

    def __init__(self) -> None:
        if not is_isolated():
            raise RuntimeError("run ./dev test-partition, which isolates these tests")
        run("ip", "netns", "attach", CLIENTS, str(os.getpid()))
        for host in (_SWITCH, DATABASE, *SERVERS):
            run("ip", "netns", "add", host)
        _ip(_SWITCH, "link add name br0 up type bridge")
        for host, address in ADDRESSES.items():
            _ip(_SWITCH, f"link add name {host} up master br0 type veth peer eth0 netns {host}")
            _ip(host, f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up")
        _nft(
            "add table bridge partition",
            f"add chain {_CHAIN} {{ type filter hook forward priority 0; }}",
        )

    def cut(self, links: Iterable[Link]) -> None:
        """Drops the packets on these links from now on, and on no others."""
        rules = (
            f"add rule {_CHAIN} ip saddr {ADDRESSES[source]} ip daddr {ADDRESSES[target]} "
            "counter drop"
            for source, target in links
        )
        _nft(f"flush chain {_CHAIN}", *rules)

    def heal(self) -> None:
        self.cut(())

    def has_dropped_packets(self) -> bool:
        """Whether the present cut has had any effect yet."""
        listing = json.loads(run(*on_host(_SWITCH, "nft", "--json", f"list chain {_CHAIN}")))
        rules = (item["rule"] for item in listing["nftables"] if "rule" in item)
        terms = (term for rule in rules for term in rule["expr"])
        return any(term["counter"]["packets"] for term in terms if "counter" in term)


def _ip(host: str, *commands: str) -> None:
    run("ip", "-netns", host, "-batch", "-", stdin="\n".join(commands) + "\n")


def _nft(*commands: str) -> None:
    """Applies all the commands as one transaction."""
    run(*on_host(_SWITCH, "nft", "--file", "-"), stdin="\n".join(commands) + "\n")
