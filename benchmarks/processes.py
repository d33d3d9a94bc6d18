"""Run servers and commands on chosen cores, and measure them from outside. Linux only."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

INTENTD = [sys.executable, "-m", "cli"]
KEY = "benchmark"
SERVER_CORE, CLIENT_CORE = (
    ["taskset", "-c", str(core)] for core in sorted(os.sched_getaffinity(0))[:2]
)
START_SECONDS = 180

Command = Sequence[object]


@dataclass(frozen=True)
class Finished:
    seconds: float
    megabytes: float
    """Peak resident memory."""
    output: str


def run(*command: object, keep_output: bool = True) -> Finished:
    with tempfile.NamedTemporaryFile("r") as peak:
        # Through GNU time: a child forked from here would count this process's memory as its own.
        timed = ["time", "--format=%M", f"--output={peak.name}", *map(str, command)]
        stdout = subprocess.PIPE if keep_output else subprocess.DEVNULL
        started = time.perf_counter()
        done = subprocess.run(timed, stdout=stdout, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        return Finished(seconds, int(peak.read()) / 1024, done.stdout or "")


@dataclass(frozen=True)
class Load:
    rate: float
    p50: float
    p99: float
    """Milliseconds."""


@dataclass(frozen=True)
class Server:
    url: str
    pid: int
    start_seconds: float

    def catch_up(self) -> None:
        """Wait until it has dealt with the requests that a load left behind."""
        headers = {"X-API-Key": KEY}
        httpx.post(f"{self.url}/classify", json={"text": "hello"}, headers=headers, trust_env=False)

    def megabytes(self) -> float:
        found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def load(
        self, bodies: Sequence[object], connections: int, seconds: int, route: str = "/classify"
    ) -> Load:
        script = Path(__file__).with_name("load.lua")
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(json.dumps(body, ensure_ascii=False) + "\n" for body in bodies)
            file.flush()
            flags = ["-t1", f"-c{connections}", f"-d{seconds}", "--timeout=30", "-s", script]
            printed = run(
                *CLIENT_CORE, "wrk", *flags, self.url + route, "--", file.name, KEY
            ).output
        figures = json.loads(printed.splitlines()[-1])
        if figures.pop("failed"):
            raise SystemExit(f"Some requests failed:\n{printed}")
        return Load(**figures)


@contextmanager
def serving(command: Callable[[int], Command]) -> Iterator[Server]:
    """A server on one core, given its port. It is ready when it has classified a text."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with (
        httpx.Client(headers={"X-API-Key": KEY}, trust_env=False) as client,
        tempfile.TemporaryFile() as log,
    ):
        started = time.perf_counter()
        process = subprocess.Popen(
            [*SERVER_CORE, *map(str, command(port))],
            env=os.environ | {"INTENTD_API_KEY": KEY},
            stdout=log,
            stderr=log,
        )
        try:
            while process.poll() is None and time.perf_counter() - started < START_SECONDS:
                with suppress(httpx.TransportError):
                    if client.post(f"{url}/classify", json={"text": "hello"}).is_success:
                        break
                time.sleep(0.02)
            else:
                log.seek(0)
                raise SystemExit(f"The server did not start:\n{log.read().decode()}")
            yield Server(url, process.pid, time.perf_counter() - started)
        finally:
            process.terminate()
            process.wait()
