"""Runs what is measured: orrery-bench, the server and the peers."""

import contextlib
import functools
import json
import math
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BIN = Path("build/release/bin")
CORPUS = Path(os.environ.get("ORRERY_CORPUS", "../shared/corpus"))
PEERS = Path(os.environ.get("ORRERY_PEERS", "../shared/peers"))
INSTALLED_PEERS = Path("build/peers")
MODELS = {
    "Fox": "Fox/Fox.glb",
    "CesiumMan": "CesiumMan/CesiumMan.glb",
    "Knight": "KayKitKnight/Knight.glb",
}

Figures = dict[str, float]


class Failure(Exception):
    """A program gave no figures to trust."""


@dataclass(frozen=True)
class Server:
    grpc: str
    http: str
    process: subprocess.Popen[str]


def figures_of(*command: str | Path) -> Figures:
    """The JSON object that a program prints. A figure past its scale is null there."""
    line = shlex.join(map(str, command))
    print(f"bench: {line}", file=sys.stderr)
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        raise Failure(f"{line} ended with status {result.returncode}")
    print(f"bench:   {result.stdout.strip()}", file=sys.stderr)
    try:
        return {k: math.inf if v is None else v for k, v in json.loads(result.stdout).items()}
    except ValueError:
        raise Failure(f"{line} printed no JSON") from None


class Programs:
    def __init__(self, with_peers: bool, ozz: str | None) -> None:
        self.notes: list[str] = []  # For under the table.
        self._with_peers = with_peers
        self._ozz = ozz

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def models(self, *names: str) -> dict[str, Path]:
        if not CORPUS.is_dir():
            self.note(f"Rows that need models are left out: no {CORPUS}; set ORRERY_CORPUS.")
            return {}
        return {name: CORPUS / MODELS[name] for name in names}

    def bench(self, *arguments: str | Path) -> Figures:
        return figures_of(BIN / "orrery-bench", *arguments, "--json")

    @contextlib.contextmanager
    def server(self, *flags: str) -> Iterator[Server]:
        """The real one, on free ports of the loopback."""
        command = [str(BIN / "orrery-server"), *flags, "--log-level", "warning"]
        command += ["--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield _announced(process)
            finally:
                process.terminate()

    def ozz(self) -> Figures:
        if self._ozz is None:
            self.note("ozz-animation is not packaged, and was not measured; see `--ozz`.")
            return {}
        return figures_of(self._ozz)

    def script(self, name: str, *arguments: str | Path, preload: str = "") -> Figures:
        """A peer's figures; none if the peers are not to be had. Node.js runs `preload` first."""
        node = ["node", "--import", preload] if preload else ["node"]
        return figures_of(*node, INSTALLED_PEERS / name, *arguments) if self._has_scripts else {}

    @functools.cached_property
    def _has_scripts(self) -> bool:
        if not self._with_peers:
            return False
        if not PEERS.is_dir():
            self.note(f"Colyseus and three.js were not measured: no {PEERS}; set ORRERY_PEERS.")
            return False
        # Node.js looks for a script's packages beside it.
        INSTALLED_PEERS.mkdir(parents=True, exist_ok=True)
        for file in [PEERS / "package.json", *PEERS.glob("*.mjs")]:
            shutil.copyfile(file, INSTALLED_PEERS / file.name)
        install = "npm install --prefer-offline --no-audit --no-fund --loglevel=error".split()
        subprocess.run(install, cwd=INSTALLED_PEERS, stdout=subprocess.DEVNULL, check=True)
        return True


def _announced(process: subprocess.Popen[str]) -> Server:
    addresses = {}
    for line in process.stdout or ():
        label, _, address = line.strip().partition(" ")
        addresses[label] = address.strip().removeprefix("http://").rstrip("/")
        if label == "HTTP":
            return Server(addresses["gRPC"], addresses["HTTP"], process)
    raise Failure("orrery-server did not start")
