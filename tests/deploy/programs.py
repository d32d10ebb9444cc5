"""Runs the tools and servers that these tests need."""

import contextlib
import os
import socket
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path

import yaml

CHART = "deploy/helm/orrery"
SERVER = os.environ.get("ORRERY_SERVER_PROGRAM", "build/release/bin/orrery-server")
VALUE_SETS = sorted(path.stem for path in Path("tests/deploy/values").iterdir())
PATIENCE_SECONDS = 180


def run(*command, **options):
    """Gives its output. It has to succeed."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None, f"{process.args[0]} has exited with {process.returncode}"
        assert time.monotonic() < deadline, f"{process.args[0]} never got there"
        time.sleep(0.1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def fetch(url, token="", body=None, host=None):
    """Gives the status, which is 0 if nothing answers, and the body. It trusts any certificate."""
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=ssl._create_unverified_context()),
    )
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    if host:
        headers["Host"] = host
    request = urllib.request.Request(url, body and body.encode(), headers)
    try:
        with opener.open(request, timeout=PATIENCE_SECONDS) as answer:
            return answer.status, answer.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()
    except OSError:
        return 0, b""


def make_certificate(folder):
    """Gives the files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = folder / "tls.crt", folder / "tls.key"
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-out", certificate, "-keyout", key)
    return certificate, key


def values_flag(values):
    return f"--values=tests/deploy/values/{values}.yaml"


def render(values, *flags, release="w"):
    """The chart's objects under one of VALUE_SETS."""
    text = run("helm", "template", release, CHART, "--namespace=test", values_flag(values), *flags)
    return [item for item in yaml.safe_load_all(text) if item]


def pod_templates(objects):
    """By component."""
    templates = [item["spec"]["template"] for item in objects if "template" in item.get("spec", {})]
    return {each["metadata"]["labels"]["app.kubernetes.io/component"]: each for each in templates}


def compose_services(*files, folder="docker"):
    flags = [f"--file={folder}/{file}" for file in files]
    clean = {name: os.environ[name] for name in ("PATH", "HOME")}
    return yaml.safe_load(run("docker-compose", *flags, "config", env=clean))["services"]
