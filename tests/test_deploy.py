import subprocess
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from app.settings import Settings
from tests.conftest import ROOT, program
from tests.servers import free_port, running_server, wait_until

KEY = "s3cret-key"
# What the nginx image's own nginx.conf does for conf.d/, with its files in a temporary folder.
MAIN_CONF = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    client_body_temp_path tmp; proxy_temp_path tmp;
    fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    access_log off;
    include site.conf;
}
"""


@contextmanager
def running_nginx(folder, replicas):
    """The shipped configuration, with loopback addresses in place of Docker's."""
    port = free_port()
    shipped = (ROOT / "deploy" / "replicas" / "nginx.conf").read_text()
    (folder / "site.conf").write_text(shipped.replace("listen 8000;", f"listen 127.0.0.1:{port};"))
    (folder / "replicas.conf").write_text("".join(f"server 127.0.0.1:{r.port};" for r in replicas))
    (folder / "nginx.conf").write_text(MAIN_CONF)
    command = [program("nginx"), "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    with (
        (folder / "nginx.log").open("ab") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as nginx,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as http,
    ):

        def is_up():
            assert nginx.poll() is None, (folder / "nginx.log").read_text()
            with suppress(httpx.TransportError):
                return http.get("/health/ready").is_success

        try:
            wait_until(is_up)
            yield http
        finally:
            nginx.terminate()


def test_replicas_behind_nginx_lose_no_request_when_one_is_killed(lexical_store, tmp_path):
    program("nginx")
    outcomes = []
    stop = threading.Event()

    def send(http):
        while not stop.is_set():
            response = http.post(f"/model/parse?token={KEY}", json={"text": "where is my order"})
            outcomes.append(response.is_success and response.json()["intent"]["name"])

    with (
        running_server(lexical_store.root, api_key=KEY) as doomed,
        running_server(lexical_store.root, api_key=KEY) as survivor,
        running_nginx(tmp_path, [doomed, survivor]) as http,
        ThreadPoolExecutor(8) as pool,
    ):
        clients = [pool.submit(send, http) for _ in range(8)]
        try:
            wait_until(lambda: len(outcomes) > 200)
            doomed.process.kill()
            enough = len(outcomes) + 200
            wait_until(lambda: len(outcomes) > enough)
        finally:
            stop.set()
        for client in clients:
            client.result()
    assert set(outcomes) == {"order_status"}
    log = (tmp_path / "nginx.log").read_text()
    assert f"upstream=127.0.0.1:{doomed.port} upstream_status=200" in log
    assert "upstream_status=502, 200" in log, "a request was sent again"
    assert KEY not in log


def test_a_damaged_model_does_not_take_the_replicas_out_of_service(own_store, tmp_path):
    program("nginx")
    (own_store.folder("office", 1) / "model.joblib").write_bytes(b"cut")
    with (
        running_server(own_store.root) as replica,
        running_nginx(tmp_path, [replica, replica]) as http,
    ):
        asked = [{"text": "hi", "model": name} for name in ("office", "office", "shop")]
        statuses = [http.post("/classify", json=body).status_code for body in asked]
    assert statuses == [503, 503, 200]


def test_the_manifests_build_and_refer_to_each_other():
    built = subprocess.check_output([program("kubectl"), "kustomize", ROOT / "deploy/kubernetes"])
    specs = {item["kind"]: item["spec"] for item in yaml.safe_load_all(built)}
    server, trainer = specs["Deployment"]["template"], specs["Job"]["template"]
    budget = specs["PodDisruptionBudget"]["selector"]["matchLabels"]
    for selector in (specs["Service"]["selector"], budget):
        assert selector.items() <= server["metadata"]["labels"].items()
        assert not selector.items() <= trainer["metadata"]["labels"].items()
    assert specs["HorizontalPodAutoscaler"]["scaleTargetRef"]["name"] == "intentd"
    assert specs["PersistentVolumeClaim"]["accessModes"] == ["ReadWriteMany"]
    assert server["spec"]["terminationGracePeriodSeconds"] > 5 + Settings().drain_seconds


def test_only_the_loopback_compose_file_serves_without_a_key():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["intentd"]
    assert service["environment"]["INTENTD_ALLOW_NO_KEY"] == "true"
    assert [port.split(":")[0] for port in service["ports"]] == ["127.0.0.1"]
    others = [ROOT / "Dockerfile", *ROOT.glob("deploy/*Dockerfile"), *ROOT.glob("deploy/*/*.y*ml")]
    assert not [path for path in others if "ALLOW_NO_KEY" in path.read_text()]


@pytest.mark.parametrize("extra", [None, "test", "lint", "deploy"])
def test_the_constraints_pin_every_dependency_within_its_bounds(extra):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = map(Requirement, (ROOT / "constraints.txt").read_text().splitlines())
    pinned = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for line in project["optional-dependencies"][extra] if extra else project["dependencies"]:
        wanted = Requirement(line)
        version = pinned.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{line}: run `make constraints`"
