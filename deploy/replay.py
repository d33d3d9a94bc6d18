"""Check the images without a Docker engine, by replaying their steps in a temporary folder.

    sudo .venv/bin/python deploy/replay.py [--python /usr/bin/python3]

Each stage gets a folder as its root, only the files that it copies, and only the variables that it
sets. Build steps run as root and the rest as the image's USER, as they do in Docker. The given
Python stands in for the base image. Servers listen on loopback.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import httpx
import yaml

REPO = Path(__file__).resolve().parent.parent
IMAGE_PATH = re.compile(r"(?<![\w/.])/(?=(src|opt/venv|models|data|home/intentd)\b)")
# How this machine reaches a package index and the model hub.
NETWORK_SETTING = re.compile(r"(PIP|SSL|HF_HUB)_\w+|HF_ENDPOINT|\w+_CA_BUNDLE|(?i:\w+_proxy)")


@dataclass
class Image:
    """A stage's settings. Its files are under `root` while it runs, and in `saved` otherwise."""

    root: Path
    saved: Path
    env: dict[str, str]
    workdir: str = "/"
    user: int = 0
    commands: dict[str, list[str]] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        return self.root / (Path(self.workdir) / name).relative_to("/")

    def start(self, command: list[str], env: dict[str, str], **options: Any) -> subprocess.Popen:
        def inside(text: str) -> str:
            return IMAGE_PATH.sub(f"{self.root}/", text)

        return subprocess.Popen(
            [inside(word) for word in command],
            cwd=self.path("."),
            env={key: inside(value) for key, value in (self.env | env).items()},
            user=self.user,
            group=self.user,
            extra_groups=[],
            umask=0o022,
            **options,
        )

    def run(self, command: list[str]) -> None:
        expect(self.start(command, {}).wait() == 0, shlex.join(command))

    @contextmanager
    def container(self) -> Iterator[None]:
        """Every stage runs at the same place, since a virtual environment cannot be moved."""
        copy(self.saved, self.root)
        try:
            yield
        finally:
            shutil.rmtree(self.root)


def copy(source: Path, target: Path, owner: str | None = None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-aT", source, target], check=True)
    if owner:
        subprocess.run(["chown", "-R", owner, target], check=True)


def build(dockerfile: Path, context: Path, images: dict[str, Image]) -> Image:
    lines = [line for line in dockerfile.read_text().splitlines() if not line.startswith("#")]
    text = "\n".join(lines).replace("\\\n", " ")
    for stage in re.split(r"^FROM ", text, flags=re.MULTILINE)[1:]:
        heading, *steps = filter(None, stage.splitlines())
        base = images[heading.split()[0].split(":")[0]]
        saved = Path(tempfile.mkdtemp(dir=base.root.parent))
        image = replace(base, saved=saved, env=dict(base.env), commands=dict(base.commands))
        copy(base.saved, image.root)
        for step in steps:
            print(f"--- {' '.join(step.split())[:100]}", flush=True)
            apply(image, *step.split(maxsplit=1), context, images)
        image.root.replace(saved)
        if " AS " in heading:
            images[heading.split()[-1]] = image
    return image


def apply(image: Image, verb: str, rest: str, context: Path, images: dict[str, Image]) -> None:
    match verb:
        case "WORKDIR":
            image.workdir = rest
            image.path(".").mkdir(parents=True, exist_ok=True)
        case "COPY":
            flags = dict(word[2:].split("=") for word in rest.split() if word.startswith("--"))
            *sources, target = (word for word in rest.split() if not word.startswith("--"))
            origin = images[flags["from"]].saved if "from" in flags else context
            for source in (origin / name.lstrip("/") for name in sources):
                place = image.path(target) / (source.name if source.is_file() else "")
                copy(source, place, flags.get("chown", "0:0"))
        case "RUN":
            image.run(["sh", "-c", rest])
        case "ENV":
            pairs = shlex.split(rest.replace("$PATH", image.env["PATH"]))
            image.env |= dict(pair.split("=", 1) for pair in pairs)
        case "USER":
            image.user = int(rest.split(":")[0])
        case "HEALTHCHECK" | "ENTRYPOINT" | "CMD":
            image.commands[verb] = json.loads(rest[rest.index("[") :])
        case "EXPOSE":
            pass
        case _:
            sys.exit(f"replay.py does not know the instruction {verb}.")


def serve_and_ask(image: Image, command: list[str], env: dict[str, str]) -> dict[str, Any]:
    """Start a server, wait for the image's health check, classify one text, and stop it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = env | {"INTENTD_HOST": "127.0.0.1", "INTENTD_PORT": str(port)}
    server = image.start(command, env)
    try:
        deadline = time.monotonic() + 600
        while image.start(image.commands["HEALTHCHECK"], env, stderr=subprocess.DEVNULL).wait():
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit("FAILED: the server did not become healthy.")
            time.sleep(1)
        return httpx.post(
            f"http://127.0.0.1:{port}/classify",
            json={"text": "where is my order"},
            headers={"X-API-Key": env.get("INTENTD_API_KEY", "")},
            trust_env=False,
        ).json()
    finally:
        server.terminate()
        server.wait(30)


def check_compose(image: Image, data: Path) -> None:
    services = yaml.safe_load((REPO / "docker-compose.yml").read_text())["services"]
    command = [word.replace("$$", "$") for word in services["intentd"]["entrypoint"]]
    env = services["intentd"]["environment"] | {"INTENTD_API_KEY": ""}
    answer = serve_and_ask(image, command, env)
    expect(is_from(answer, "shop"), "Compose serves the demo from an empty volume")
    trainer = replace(image, workdir=services["train"]["working_dir"])
    copy(data, trainer.path("."))
    trainer.run([*services["train"]["entrypoint"], "faq.csv"])
    answer = serve_and_ask(image, command, env)
    expect(is_from(answer, "default"), "Compose serves a user's model once it is trained")


def check_baked(image: Image) -> None:
    command = image.commands["ENTRYPOINT"] + image.commands["CMD"]
    keyless = image.start(["timeout", "20", *command], {}, stderr=subprocess.PIPE, text=True)
    refusal = keyless.communicate()[1]
    expect(keyless.returncode == 1 and "INTENTD_API_KEY" in refusal, "the image needs a key")
    answer = serve_and_ask(image, command, {"INTENTD_API_KEY": "replay", "HF_HUB_OFFLINE": "1"})
    expect(is_from(answer, "default"), "a baked image serves its model")


def is_from(answer: dict[str, Any], model: str) -> bool:
    return (answer.get("model"), answer.get("intent")) == (model, "order_status")


def expect(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default="/usr/bin/python3", help="one that any user can run")
    python = parser.parse_args().python
    if os.geteuid() != 0:
        sys.exit("Run this as root, so that it can become the image's user.")
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        work.chmod(0o755)
        for name in ("empty", "bin", "data"):
            (work / name).mkdir()
        (work / "bin" / "python").symlink_to(python)
        shutil.copy(REPO / "training" / "demo" / "shop.csv", work / "data" / "faq.csv")
        env = {key: value for key, value in os.environ.items() if NETWORK_SETTING.fullmatch(key)}
        env |= {"PATH": f"{work / 'bin'}:/usr/bin:/bin", "LANG": "C.UTF-8"}

        images = {"python": Image(work / "root", work / "empty", env)}
        image = images["intentd"] = build(REPO / "Dockerfile", REPO, images)
        expect(image.user != 0, "the image does not run as root")
        with image.container():
            check_compose(image, work / "data")
        baked = build(REPO / "deploy" / "baked.Dockerfile", work / "data", images)
        with baked.container():
            check_baked(baked)


if __name__ == "__main__":
    main()
