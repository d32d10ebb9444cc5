import os

import pytest
from containers import containers


@pytest.fixture(scope="session", autouse=True)
def kubeconfig(tmp_path_factory):
    """An empty one, so that no tool can reach a cluster of the user's."""
    path = tmp_path_factory.mktemp("kube") / "config"
    path.touch(0o600)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("HELM_", "KUBERNETES_"))]:
            patch.delenv(name)
        patch.setenv("KUBECONFIG", str(path))
        patch.setenv("KUBECACHEDIR", str(path.parent / "cache"))
        yield path


@pytest.fixture
def start():
    with containers() as start_container:
        yield start_container
