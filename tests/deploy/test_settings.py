"""The real server, with the settings that the chart and the compose files give it."""

import itertools
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from clients import check_entrance
from containers import ADDRESSES, IMAGE_ENV, Release
from programs import (
    CHART,
    SERVER,
    VALUE_SETS,
    compose_services,
    fetch,
    free_port,
    make_certificate,
    render,
    run,
    running,
    wait_until,
)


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
    given.append(Path("docker/settings.env").read_text())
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
    # Only server.flags raises this limit, and the worker enforces it too.
    assert fetch(f"{server}/v1/worlds/w/snapshot.png?width=5000&height=16", viewer)[0] == 200


def test_the_charts_pods_form_a_cluster(keys, database, start):
    url = f"postgres://orrery:{(keys / 'password').read_text()}@{database}/orrery"
    release = Release("cluster", {"postgres": {"uri": url}}, keys, start)
    workers = [release.start_pod("render")[0] for _ in range(2)]
    servers = [release.start_pod("server")[0] for _ in range(3)]
    tokens = release.secrets["w-orrery-keys"]
    check_serving(servers, workers, tokens["admin"], tokens["viewer"])


@pytest.fixture
def edited_compose_folder(tmp_path):
    """A copy of docker/, with every example in settings.env turned on, and a small quota."""
    folder = shutil.copytree("docker", tmp_path / "docker")
    examples = (folder / "settings.env").read_text().replace("# ORRERY_", "ORRERY_")
    (folder / "settings.env").write_text(f"{examples}ORRERY_MAX_CALLER_STREAM_VIEWERS=1\n")
    return folder


def test_the_settings_file_reaches_every_server_and_worker(edited_compose_folder):
    single = compose_services("compose.yaml", folder=edited_compose_folder)
    cluster = compose_services("compose.cluster.yaml", folder=edited_compose_folder)
    for service in single["orrery"], cluster["server"], cluster["render"]:
        assert service["environment"]["ORRERY_CORS_ORIGIN"] == "https://app.example.com"


def test_the_compose_files_services_form_a_cluster_behind_the_balancer(
    edited_compose_folder, keys, database, start
):
    services = compose_services("compose.cluster.yaml", folder=edited_compose_folder)
    admin, viewer = (keys / "tokens").read_text().split()[1::2]
    run("sh", "docker/make-secrets.sh", keys)  # A second start has to keep them.
    stand_ins = {"/run/orrery": keys, "@database": f"@{database}", "172.16.0.0/12": "127.0.0.1"}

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
    settings = re.sub(r"  server-template .*:(\d+.*)", listed, settings)
    (keys / "haproxy.cfg").write_text(settings.replace("0.0.0.0", front))
    with running("/usr/sbin/haproxy", "-f", keys / "haproxy.cfg") as balancer:
        wait_until(lambda: fetch(f"http://{front}:8080/readyz")[0] == 200, balancer)
        urls = [[f"http://{each}:8080" for each in group] for group in ([front, *servers], workers)]
        check_serving(*urls, admin, viewer)
        check_entrance((front, 8080), (front, 50051), admin)
