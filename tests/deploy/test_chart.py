"""What Helm alone can tell."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml
from programs import CHART, VALUE_SETS, pod_templates, render, run, values_flag


def kinds(objects):
    return sorted(item["kind"] for item in objects)


@pytest.mark.parametrize("values", VALUE_SETS)
def test_it_passes_lint(values):
    run("helm", "lint", "--strict", CHART, values_flag(values))


def test_it_is_for_this_version():
    version = re.search(r"project\(Orrery VERSION (\S+)", Path("CMakeLists.txt").read_text())[1]
    assert yaml.safe_load(Path(CHART, "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.parametrize(
    "settings, complaint",
    [
        ("mode=many", "mode.*single.*cluster"),
        ("replicas=2", "replicas"),
        ("server.replica=2", "server.*replica"),
        ("server.gpu.enabled=true", "server.*gpu"),
        ("render.replicas=0", "render.replicas"),
        ("server.drainSeconds=-1", "server.drainSeconds"),
        ("server.resources.limits.memory=512m", "limits.memory"),
        ("server.resources.limit.cpu=1", "resources.*limit"),
        ("storage.size=10", "storage.size"),
        ("storage.accessMode=ReadWriteMany", "storage.accessMode"),
        ("server.flags.--demo=true", "--demo"),
        ("secrets.database.name=postgres://host/db", "secrets.database.name"),
        ("mode=cluster", "secrets.database.name must name a Secret"),
        ("secrets.database.name=db", "set mode to cluster"),
        ("server.autoscaling.enabled=true", "SQLite takes one server"),
        ("render.gpu.enabled=true", "set render.enabled"),
        ("render.enabled=true,server.flags.font=/fonts/a.ttf", "use render.flags.font"),
        ("ingress.host=a.example,ingress.grpcHost=a.example", "each port needs its own name"),
        ("server.flags.database=postgres://host/db", "use secrets.database"),
        ("render.flags.drain-seconds=99", "render.flags.drain-seconds.*use drainSeconds"),
        (
            "render.enabled=true,render.autoscaling.enabled=true,render.autoscaling.minReplicas=99",
            "minReplicas is above maxReplicas",
        ),
        (
            "render.enabled=true,render.autoscaling.enabled=true,"
            "render.resources.requests=null,render.resources.limits=null",
            "resources.requests.cpu",
        ),
    ],
)
def test_a_bad_value_is_named(settings, complaint):
    done = subprocess.run(["helm", "template", CHART, "--set", settings], capture_output=True)
    assert done.returncode != 0
    assert re.search(complaint, done.stderr.decode())


def test_the_single_server_is_alone_on_a_volume_that_is_kept():
    objects = {item["kind"]: item for item in render("single", "--set=server.replicas=5")}
    assert sorted(objects) == ["PersistentVolumeClaim", "Secret", "Service", "StatefulSet"]
    assert objects["StatefulSet"]["spec"]["replicas"] == 1
    claim = objects["PersistentVolumeClaim"]["metadata"]
    assert claim["annotations"] == {"helm.sh/resource-policy": "keep"}
    volumes = objects["StatefulSet"]["spec"]["template"]["spec"]["volumes"]
    assert {"name": "data", "persistentVolumeClaim": {"claimName": claim["name"]}} in volumes
    assert "PersistentVolumeClaim" not in kinds(render("single", "--set=storage.existingClaim=a"))


def test_an_upgrade_leaves_the_number_of_pods_to_an_autoscaler():
    objects = render("cluster-tuned")
    deployments = {i["metadata"]["name"]: i["spec"] for i in objects if i["kind"] == "Deployment"}
    scalers = [item["spec"] for item in objects if item["kind"] == "HorizontalPodAutoscaler"]
    assert sorted(each["scaleTargetRef"]["name"] for each in scalers) == sorted(deployments)
    assert ["replicas" in each for each in deployments.values()] == [False, False]


def test_workers_inherit_the_limits_that_they_enforce_unless_they_have_their_own():
    limits = "server.flags.max-clip-frames=9,server.flags.max-picture-side=8"
    others = "render.flags.max-picture-side=7,server.flags.max-worlds=6"
    pods = pod_templates(render("cluster", f"--set={limits},{others}"))
    assert pods["render"]["spec"]["containers"][0]["args"] == [
        "--log-format=json",
        "--max-clip-frames=9",
        "--max-import-memory-bytes=2Gi",
        "--max-picture-side=7",
    ]
    assert "--max-picture-side=8" in pods["server"]["spec"]["containers"][0]["args"]


def annotations_of(kind, objects):
    """By the object's name, and without their prefixes."""
    found = (item["metadata"] for item in objects if item["kind"] == kind)
    return {
        each["name"]: {k.rpartition("/")[2]: v for k, v in each.get("annotations", {}).items()}
        for each in found
    }


@pytest.mark.parametrize(
    "values, protocols, schemes",
    [
        ("ingress", ["HTTP", "GRPC"], [None, "h2c"]),
        ("single-tuned", ["HTTPS", "GRPCS"], ["https", "https"]),
    ],
)
def test_a_controller_is_told_each_ports_protocol(values, protocols, schemes):
    objects, names = render(values), ("w-orrery", "w-orrery-grpc")
    ingresses, services = (annotations_of(kind, objects) for kind in ("Ingress", "Service"))
    assert [ingresses[name]["backend-protocol"] for name in names] == protocols
    assert [services[name].get("service.serversscheme") for name in names] == schemes


def test_the_users_annotations_win_on_their_own_ingress():
    ingresses = annotations_of("Ingress", render("cluster-tuned"))
    http, grpc = ingresses["w-orrery"], ingresses["w-orrery-grpc"]
    assert (http["proxy-body-size"], http["proxy-read-timeout"]) == ("1g", "600")
    assert (grpc["proxy-body-size"], grpc["protocol"]) == ("0", "grpc")
    assert "protocol" not in http and "buffering" not in grpc


def test_only_workers_take_a_gpu():
    pods = pod_templates(render("cluster-tuned"))
    worker = pods["render"]["spec"]
    assert worker["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert [each["key"] for each in worker["tolerations"]] == ["spot", "nvidia.com/gpu"]
    assert worker["runtimeClassName"] == "nvidia"
    assert "nvidia" not in str(pods["server"])


@pytest.mark.parametrize("values", VALUE_SETS)
def test_selectors_find_the_right_pods_and_named_ports(values):
    objects = render(values)
    for item in objects:
        spec = item.get("spec", {})
        if selector := spec.get("selector") or spec.get("podSelector"):
            wanted = selector.get("matchLabels", selector).items()
            pods = pod_templates(objects).items()
            [(component, pod)] = [
                (c, p) for c, p in pods if wanted <= p["metadata"]["labels"].items()
            ]
            assert component == item["metadata"]["labels"]["app.kubernetes.io/component"]
            used = {port["targetPort"] for port in spec.get("ports", [])}
            used |= {port["port"] for rule in spec.get("ingress", []) for port in rule["ports"]}
            assert used <= {port["name"] for port in pod["spec"]["containers"][0]["ports"]}


@pytest.mark.parametrize("values", VALUE_SETS)
def test_pods_get_no_stray_variables_and_time_to_stop(values):
    for pod in pod_templates(render(values)).values():
        spec = pod["spec"]
        env = {each["name"]: each.get("value") for each in spec["containers"][0]["env"]}
        stopping = int(env["ORRERY_DRAIN_SECONDS"]) + int(env["ORRERY_STOP_SECONDS"])
        assert spec["terminationGracePeriodSeconds"] > stopping
        assert spec["enableServiceLinks"] is False
        assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
