"""The chart on a real kube-apiserver. There is no kubelet and no controller, so no pod runs."""

import base64
import json
import secrets
import subprocess

import pytest
import yaml
from clients import HOST, check_entrance
from containers import Release
from programs import (
    CHART,
    VALUE_SETS,
    fetch,
    free_port,
    make_certificate,
    pod_templates,
    render,
    run,
    running,
    values_flag,
    wait_until,
)

SETTING = """
- apiVersion: v1
  kind: Namespace
  metadata: {name: test, labels: {pod-security.kubernetes.io/enforce: restricted}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: test}}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 1}
"""


@pytest.fixture(scope="module", autouse=True)
def api_server(tmp_path_factory, kubeconfig):
    folder = tmp_path_factory.mktemp("api")
    certificate, key = make_certificate(folder)
    token, port = secrets.token_hex(), free_port()
    (folder / "users").write_text(f"{token},admin,admin,system:masters\n")
    url = f"https://127.0.0.1:{port}"
    store, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = f"""etcd --data-dir={folder}/etcd --log-level=error --listen-peer-urls={peers}
        --listen-client-urls={store} --advertise-client-urls={store}"""
    # Services get loopback addresses, so that a process can listen on them in place of a pod.
    server = f"""kube-apiserver --etcd-servers={store} --bind-address=127.0.0.1 --secure-port={port}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
        --service-cluster-ip-range=127.0.78.0/24 --token-auth-file={folder}/users
        --tls-cert-file={certificate} --tls-private-key-file={key} --service-account-issuer={url}
        --service-account-key-file={key} --service-account-signing-key-file={key}"""
    with running(*etcd.split()), running(*server.split()) as process:
        wait_until(lambda: fetch(f"{url}/readyz", token)[0] == 200, process)
        kubectl("config", "set-cluster", "test", f"--server={url}")
        kubectl("config", "set", "clusters.test.certificate-authority", certificate)
        kubectl("config", "set-credentials", "test", f"--token={token}")
        kubectl(
            "config", "set-context", "test", "--cluster=test", "--user=test", "--namespace=test"
        )
        kubectl("config", "use-context", "test")
        apply(yaml.safe_load(SETTING))
        yield
    kubeconfig.write_text("")


def kubectl(*arguments, **options):
    return run("kubectl", *arguments, **options)


def apply(objects, *flags):
    strictly = ("--validate=strict", "--warnings-as-errors")
    kubectl("apply", "--filename=-", *strictly, *flags, input=yaml.safe_dump_all(objects))


def get(name):
    return json.loads(kubectl("get", name, "--output=json"))


def pods_of(objects):
    """Pod Security is enforced on pods, not on their templates."""
    return [
        {**pod, "apiVersion": "v1", "kind": "Pod", "metadata": {**pod["metadata"], "name": name}}
        for name, pod in pod_templates(objects).items()
    ]


@pytest.mark.parametrize("release", ["w", "a" * 53])
@pytest.mark.parametrize("values", VALUE_SETS)
def test_it_takes_every_object_and_pod(values, release):
    objects = render(values, release=release)
    apply(objects + pods_of(objects), "--dry-run=server")


@pytest.mark.parametrize(
    "change, complaint",
    [({"hostPID": True}, "violates PodSecurity"), ({"typo": 1}, "unknown field")],
)
def test_it_would_refuse_a_bad_pod(change, complaint):
    [pod] = pods_of(render("single"))
    pod["spec"].update(change)
    with pytest.raises(AssertionError, match=complaint):
        apply([pod], "--dry-run=server")


def test_an_upgrade_keeps_the_secrets_and_rolls_the_pods_whose_secrets_changed():
    def set_database(url):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "postgres"}}
        apply([{**secret, "stringData": {"uri": url}}])

    def upgrade():
        """Gives how many versions the servers and the workers have had, and the secrets."""
        run("helm", "upgrade", "--install", "orrery", CHART, values_flag("cluster"))
        deployments = (get(f"deployment/{name}") for name in ("orrery", "orrery-render"))
        versions = [each["metadata"]["generation"] for each in deployments]
        return versions, get("secret/orrery-keys")["data"]

    set_database("postgres://first")
    _, first = upgrade()
    assert upgrade() == ([1, 1], first)

    set_database("postgres://second")
    assert upgrade() == ([2, 1], first)

    kubectl("patch", "secret/orrery-keys", '--patch={"data": {"admin": null}}')
    versions, renewed = upgrade()
    assert versions == [3, 1]
    assert [key for key in first if first[key] != renewed[key]] == ["admin", "tokens"]
    assert base64.b64decode(renewed["admin"]) in base64.b64decode(renewed["tokens"])

    notes = run("helm", "get", "notes", "orrery")
    [export] = [line for line in notes.splitlines() if "export" in line]
    token = subprocess.check_output(["bash", "-c", f"{export}; printf %s $ORRERY_TOKEN"])
    assert token == base64.b64decode(renewed["admin"])


def test_the_notes_warn_of_an_ingress_that_is_not_trusted():
    install = ("helm", "install", "a", CHART, "--dry-run=server", "--set=ingress.host=a.example")
    warning = "Set server.flags.trusted-proxy"
    assert warning in run(*install)
    assert warning not in run(*install, "--set=server.flags.trusted-proxy=10.0.0.0/8")


def test_a_real_controller_serves_the_ingresses(tmp_path, start):
    apply(item for item in render("ingress") if item["kind"] in ("Ingress", "Service"))
    names = ("w-orrery", "w-orrery-grpc")
    addresses = [get(f"service/{name}")["spec"]["clusterIP"] for name in names]
    release = Release("ingress", {}, tmp_path, start)
    release.start_pod("server", *addresses)

    # The time limits are short, so that the streams outlast them. No controller lists endpoints
    # here, so Traefik is told to call the Services' own addresses.
    front = ("127.0.0.1", free_port())
    traefik = f"""traefik --global.checkNewVersion=false --global.sendAnonymousUsage=false
        --entryPoints.web.address=127.0.0.1:{front[1]}
        --entryPoints.web.transport.respondingTimeouts.readTimeout=2s
        --entryPoints.web.transport.respondingTimeouts.idleTimeout=2s
        --providers.kubernetesIngress.nativeLBByDefault=true"""
    with running(*traefik.split()) as controller:
        url = f"http://127.0.0.1:{front[1]}/readyz"
        wait_until(lambda: fetch(url, host=HOST)[0] == 200, controller)
        check_entrance(front, front, release.secrets["w-orrery-keys"]["admin"])
