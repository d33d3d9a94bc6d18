"""Real server processes on loopback."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.conftest import INTENTD, ROOT, clean_env

SERVE = (*INTENTD, "serve")
UVICORN = (sys.executable, "-m", "uvicorn", "app.main:app")


@dataclass
class Server:
    url: str
    port: int
    process: subprocess.Popen
    http: httpx.Client
    """Sends the server's first key, if it has one."""
    log_path: Path

    def log(self):
        return self.log_path.read_text(encoding="utf-8")

    def events(self):
        """The complete lines of the log, each of which must be JSON."""
        return [json.loads(line) for line in self.log().split("\n")[:-1]]

    def classify(self, text, **options):
        response = self.http.post("/classify", json={"text": text, **options})
        assert response.status_code == 200, response.text
        return response.json()

    def metric(self, name, **labels):
        """The sum of the samples of `name` that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def megabytes(self):
        """Resident memory of the server and its workers. Linux only."""
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        pages = sum(int(Path(f"/proc/{p}/statm").read_text().split()[1]) for p in [pid, *children])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    """This process's environment, with exactly these INTENTD_* settings."""
    return clean_env(**{f"INTENTD_{name.upper()}": value for name, value in settings.items()})


def wait_until(condition, seconds=30):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result


@contextmanager
def running_server(models, *, command=SERVE, port=None, **settings):
    """Run `command --port N` until the block ends. `settings` are fields of `Settings`."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}"
    key = settings.get("api_key", "").split(",")[0].strip()
    headers = {"X-API-Key": key} if key else {}
    with (
        tempfile.TemporaryDirectory() as folder,
        (Path(folder) / "log").open("wb") as log,
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as http,
    ):
        process = subprocess.Popen(
            [*command, "--port", str(port)],
            env=environment(models=models, **settings),
            cwd=ROOT,
            stdout=log,
            stderr=log,
        )
        server = Server(url, port, process, http, Path(log.name))
        try:
            wait_until(lambda: _is_live(server), seconds=120)
            yield server
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def _is_live(server):
    assert server.process.poll() is None, server.log()
    with suppress(httpx.TransportError):
        return server.http.get("/health/live").is_success
