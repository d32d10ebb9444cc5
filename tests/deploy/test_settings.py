"""The real server, with the arguments and variables that the chart and the compose files give it.

A container becomes a process: its address one of loopback's, and its mounts temporary folders.
"""

import base64
import contextlib
import itertools
import json
import math
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from programs import (
    CHART,
    SERVER,
    VALUE_SETS,
    compose_services,
    fetch,
    free_port,
    make_certificate,
    pod_templates,
    render,
    run,
    running,
    wait_until,
)

IMAGE_ENV = dict(
    re.findall(r"(?m)^(?:ENV|   ) ([A-Z_]+)=(\S+)", Path("docker/Dockerfile").read_text())
)
ADDRESSES = (f"127.0.77.{number}" for number in itertools.count(1))


def adapted(text, stand_ins):
    return re.sub("|".join(map(re.escape, stand_ins)), lambda old: str(stand_ins[old[0]]), text)


@pytest.fixture
def start():
    """Starts a container, and waits for its probes. Each has to exit cleanly on SIGTERM."""
    processes = []

    def start(address, arguments, env, stand_ins, probes):
        stand_ins = {"0.0.0.0": address, **stand_ins}
        env = {name: adapted(value, stand_ins) for name, value in (IMAGE_ENV | env).items()}
        processes.append(stack.enter_context(running(SERVER, *arguments, env=env)))
        wait_until(lambda: all(fetch(url)[0] == 200 for url in probes), processes[-1])
        return processes[-1]

    with contextlib.ExitStack() as stack:
        yield start
        for process in processes:
            process.terminate()
        assert [process.wait() for process in processes] == [0] * len(processes)


@pytest.fixture
def keys(tmp_path):
    """The folder of the compose file's secrets."""
    run("sh", "docker/make-secrets.sh", tmp_path)
    return tmp_path


@pytest.fixture
def database(keys):
    """Debian's PostgreSQL, as HOST:PORT. Ask for it before `start`, so that it stops last."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        how = {"cwd": folder, "user": "postgres" if os.geteuid() == 0 else None}
        os.chmod(folder, 0o777)
        Path(folder, "password").write_text((keys / "password").read_text())
        setup = "--no-sync --username=orrery --auth=scram-sha-256 --pwfile=password data"
        run(programs / "initdb", *setup.split(), **how)
        single = (programs / "postgres", "--single", "-D", "data", "postgres")
        run(*single, input="CREATE DATABASE orrery", **how)
        flags = f"-D data -h 127.0.0.1 -p {port} -k {folder}".split()
        with running(programs / "postgres", *flags, **how) as process:
            ask = [programs / "pg_isready", "--quiet", "--host=127.0.0.1", f"--port={port}"]
            wait_until(lambda: subprocess.call(ask) == 0, process)
            yield f"127.0.0.1:{port}"


class Release:
    """Does for the chart's pods what a kubelet would. `secrets` are the user's own."""

    def __init__(self, values, secrets, folder, start):
        objects = render(values)
        self.secrets, self.folder, self.start = dict(secrets), folder, start
        self.pods = pod_templates(objects)
        self.workers = []
        for item in objects:
            name = item["metadata"]["name"]
            if item["kind"] == "Secret":
                data = item["data"].items()
                self.secrets[name] = {key: base64.b64decode(text).decode() for key, text in data}
            elif item["kind"] == "Service" and item["spec"].get("clusterIP") == "None":
                self.workers_name = f"{name}.test.svc:{item['spec']['ports'][0]['port']}"

    def start_pod(self, component):
        """Gives its URL and its process."""
        address, spec = next(ADDRESSES), self.pods[component]["spec"]
        [container] = spec["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        stand_ins = {
            m["mountPath"]: self.mount(volumes[m["name"]]) for m in container["volumeMounts"]
        }
        if component == "render":
            self.workers.append(f"{address}:{ports['grpc']}")
        elif self.workers:
            stand_ins[self.workers_name] = ",".join(self.workers)
        env = {}
        for variable in container["env"]:
            env[variable["name"]] = self.value_of(variable, env, container, address)
        probes = [
            f"{get['scheme'].lower()}://{address}:{ports[get['port']]}{get['path']}"
            for get in (
                container[f"{p}Probe"]["httpGet"] for p in ("startup", "readiness", "liveness")
            )
        ]
        process = self.start(address, container["args"], env, stand_ins, probes)
        return probes[0].rpartition("/")[0], process

    def mount(self, volume):
        claim = volume.get("persistentVolumeClaim")
        folder = self.folder / (claim["claimName"] if claim else next(ADDRESSES))
        (folder / "lost+found").mkdir(parents=True, exist_ok=True)
        for source in volume.get("projected", {}).get("sources", []):
            for item in source["secret"]["items"]:
                text = self.secrets[source["secret"]["name"]][item["key"]]
                (folder / item["path"]).write_text(text)
        return folder

    def value_of(self, variable, earlier, container, address):
        match variable.get("valueFrom"):
            case None:
                return re.sub(r"\$\((\w+)\)", lambda name: earlier[name[1]], variable["value"])
            case {"secretKeyRef": {"name": name, "key": key}}:
                return self.secrets[name][key]
            case {"fieldRef": {"fieldPath": "status.podIP"}}:
                return address
            case {"resourceFieldRef": {"resource": "limits.cpu", "divisor": "1"}}:
                cpu = str(container["resources"]["limits"]["cpu"])
                return str(math.ceil(float(cpu.replace("m", "e-3"))))


def call(url, token, method, **request):
    status, body = fetch(f"{url}/orrery.v1.WorldService/{method}", token, json.dumps(request))
    assert status == 200, body
    return json.loads(body)


def frames_drawn(workers):
    pages = (fetch(f"{worker}/metrics")[1].decode() for worker in workers)
    return sum(float(re.search(r"(?m)^orrery_render_seconds_count (\S+)", p)[1]) for p in pages)


def check_serving(servers, workers, admin, viewer):
    """Every server has the same world, asks for tokens, and draws on the workers if any."""
    call(servers[0], admin, "CreateWorld", name="w", paused=True)
    for count, server in enumerate(servers, 1):
        call(server, admin, "Apply", world="w", commands=[{"spawn": {"name": f"e{count}"}}])
        assert int(call(server, viewer, "GetWorld", name="w")["entityCount"]) == count
        assert [fetch(f"{server}/metrics", token)[0] for token in ("", viewer)] == [401, 200]
        assert fetch(f"{server}/v1/worlds/w/snapshot.png", viewer)[1].startswith(b"\x89PNG")
    assert not workers or frames_drawn(workers) > 0


def test_the_server_has_every_flag_and_variable_that_is_set():
    given = [IMAGE_ENV, *(render(values) for values in VALUE_SETS)]
    given.append(compose_services("compose.yaml", "compose.gpu.yaml")["orrery"])
    cluster = compose_services("compose.cluster.yaml")
    given += [cluster["server"], cluster["render"]]
    names = set(re.findall(r"ORRERY_\w+|(?<=')--[\w-]+", str(given)))
    reserved = re.findall(r'"([a-z-]+)" "\w+ ', Path(CHART, "templates/checks.yaml").read_text())
    names |= {f"--{name}" for name in reserved}
    assert {"ORRERY_DATABASE", "ORRERY_RENDER_DEVICE", "--scene", "--tls-key"} <= names
    assert names - set(re.findall(r"ORRERY_\w+|--[\w-]+", run(SERVER, "--help"))) == set()


def test_the_single_pod_serves_and_its_successor_has_its_worlds(tmp_path, start):
    release = Release("single", {}, tmp_path, start)
    keys = release.secrets["w-orrery-keys"]
    url, process = release.start_pod("server")
    check_serving([url], [], keys["admin"], keys["viewer"])
    process.terminate()
    process.wait()
    successor, _ = release.start_pod("server")
    assert call(successor, keys["admin"], "GetEntity", world="w", entity="e1")["name"] == "e1"


def test_the_single_pod_serves_with_the_users_secrets_and_a_worker(tmp_path, start):
    admin, viewer = "a" * 32, "v" * 32
    secrets = {
        "mine": {"people": f"admin {admin}\nviewer {viewer}", "signing-key": "k" * 32},
        "certificate": {file.name: file.read_text() for file in make_certificate(tmp_path)},
    }
    release = Release("single-tuned", secrets, tmp_path, start)
    worker, server = (release.start_pod(component)[0] for component in ("render", "server"))
    assert server.startswith("https:")
    check_serving([server], [worker], admin, viewer)
    assert call(server, viewer, "GetWorld", name="demo")["name"] == "demo"


def test_the_charts_pods_form_a_cluster(keys, database, start):
    url = f"postgres://orrery:{(keys / 'password').read_text()}@{database}/orrery"
    release = Release("cluster", {"postgres": {"uri": url}}, keys, start)
    workers = [release.start_pod("render")[0] for _ in range(2)]
    servers = [release.start_pod("server")[0] for _ in range(3)]
    tokens = release.secrets["w-orrery-keys"]
    check_serving(servers, workers, tokens["admin"], tokens["viewer"])


def test_the_compose_files_services_form_a_cluster_behind_the_balancer(keys, database, start):
    services = compose_services("compose.cluster.yaml")
    admin, viewer = (keys / "tokens").read_text().split()[1::2]
    run("sh", "docker/make-secrets.sh", keys)  # A second start has to keep them.
    stand_ins = {"/run/orrery": keys, "@database": f"@{database}"}

    def start_all(service):
        addresses = list(itertools.islice(ADDRESSES, service["deploy"]["replicas"]))
        for address in addresses:
            arguments, probes = service.get("command") or [], [f"http://{address}:8080/readyz"]
            start(address, arguments, service["environment"], stand_ins, probes)
        return addresses

    workers = start_all(services["render"])
    stand_ins["render:50051"] = ",".join(f"{worker}:50051" for worker in workers)
    servers = start_all(services["server"])

    # Without Docker's DNS, the balancer is told of each server.
    run("/usr/sbin/haproxy", "-c", "-f", "docker/haproxy.cfg")
    front, settings = next(ADDRESSES), Path("docker/haproxy.cfg").read_text()
    listed = "\n".join(rf"  server {server} {server}:\1" for server in servers)
    settings = re.sub(r"  server-template .*:(\d+)", listed, settings)
    (keys / "haproxy.cfg").write_text(settings.replace("0.0.0.0", front))
    with running("/usr/sbin/haproxy", "-f", keys / "haproxy.cfg") as balancer:
        wait_until(lambda: fetch(f"http://{front}:8080/readyz")[0] == 200, balancer)
        urls = [[f"http://{each}:8080" for each in group] for group in ([front, *servers], workers)]
        check_serving(*urls, admin, viewer)
