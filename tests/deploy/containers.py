"""Runs a container as a process: its address is one of loopback's, and its mounts are folders."""

import base64
import contextlib
import itertools
import math
import re
from pathlib import Path

from programs import SERVER, fetch, pod_templates, render, running, wait_until

IMAGE_ENV = dict(
    re.findall(r"(?m)^(?:ENV|   ) ([A-Z_]+)=(\S+)", Path("docker/Dockerfile").read_text())
)
ADDRESSES = (f"127.0.77.{number}" for number in itertools.count(1))


def adapted(text, stand_ins):
    return re.sub("|".join(map(re.escape, stand_ins)), lambda old: str(stand_ins[old[0]]), text)


@contextlib.contextmanager
def containers():
    """Gives a function that starts a container and waits for its probes.

    Each container has to exit cleanly on SIGTERM.
    """
    processes = []

    def start(address, arguments, env, stand_ins, probes):
        stand_ins = {**stand_ins, "0.0.0.0:": f"{address}:"}
        env = {name: adapted(value, stand_ins) for name, value in (IMAGE_ENV | env).items()}
        processes.append(stack.enter_context(running(SERVER, *arguments, env=env)))
        wait_until(lambda: all(fetch(url)[0] == 200 for url in probes), processes[-1])
        return processes[-1]

    with contextlib.ExitStack() as stack:
        yield start
        for process in processes:
            process.terminate()
        assert [process.wait() for process in processes] == [0] * len(processes)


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

    def start_pod(self, component, address=None, grpc_address=None):
        """Gives its URL and its process. By default both ports are on one new address."""
        address, spec = address or next(ADDRESSES), self.pods[component]["spec"]
        [container] = spec["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        stand_ins = {
            m["mountPath"]: self.mount(volumes[m["name"]]) for m in container["volumeMounts"]
        }
        if grpc_address:
            stand_ins[f"0.0.0.0:{ports['grpc']}"] = f"{grpc_address}:{ports['grpc']}"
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
