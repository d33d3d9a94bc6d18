"""Follow the README and the Russian quick start block by block, as a new user would.

Every line of a `sh` block is run. A `json` block must match what the `curl` before it printed, and
in a `python` block a comment such as `# "refund"` gives the value of its line.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from tests.conftest import ROOT, SHOP_CSV, clean_env, program
from tests.servers import free_port, wait_until

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALLS = re.compile(r"make |pip |python3 -m venv |\. |source ")
SERVES = re.compile(r"(intentd serve|intentd demo|make demo)\b")
CLAIM = re.compile(r'^(\S.*?) +# (["\[].*["\]])$', re.MULTILINE)
# These pages are tested by `make test`, so here it only has to set itself up and find the tests.
MAKE_ARGS = {"demo": "--encoder none --models demo-models", "test": "--collect-only -q"}


class Terminal:
    def __init__(self, folder, install):
        self.folder, self.install = folder, install
        self.port = free_port()
        self.serving = ExitStack()
        self.answer = None
        # Without an install, the environment that runs the tests stands in for .venv.
        scripts = folder / ".venv" / "bin" if install else Path(sys.executable).parent
        path = f"{scripts}{os.pathsep}{os.environ['PATH']}"
        self.env = clean_env(PATH=path, INTENTD_PORT=self.port, no_proxy="127.0.0.1", MAKEFLAGS="")

    def enter(self, line):
        if INSTALLS.match(line) and not self.install:
            return
        line = line.replace("127.0.0.1:8000", f"127.0.0.1:{self.port}")
        self.env["ARGS"] = MAKE_ARGS.get(line.split()[1], "") if line.startswith("make ") else ""
        if SERVES.match(line):
            self.serving.close()
            self.serving.enter_context(self._server(line))
        elif line.startswith("curl "):
            self.answer = json.loads(self.run("bash", "-ec", line))
            assert "error" not in self.answer, line
        else:
            self.run("bash", "-ec", line)

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True)
        assert done.returncode == 0, f"{command[-1]}\n{(done.stdout + done.stderr).decode()}"
        return done.stdout

    @contextmanager
    def _server(self, line):
        def is_ready():
            assert process.poll() is None, line
            with suppress(httpx.TransportError):
                url = f"http://127.0.0.1:{self.port}/health/ready"
                return httpx.get(url, trust_env=False).is_success

        with subprocess.Popen(
            ["bash", "-ec", line], cwd=self.folder, env=self.env, start_new_session=True
        ) as process:
            try:
                wait_until(is_ready, seconds=600)
                yield
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGINT)  # Ctrl-C.


def check_answer(shown, given):
    """Retraining on another processor moves the figures a little, and can swap a near tie."""
    assert shown.keys() == given.keys()
    assert (shown["model"], shown["version"]) == (given["model"], given["version"])
    assert set(shown["intents"]) == set(given["intents"])
    assert len(shown["probabilities"]) == len(given["probabilities"])
    for intent in shown["intents"]:
        expected = pytest.approx(given["probabilities"][intent], abs=0.1)
        assert shown["probabilities"][intent] == expected


def follow(page, folder, store, install=False):
    program("curl")
    local = shutil.ignore_patterns(".*", "__pycache__", "models", "data", "dist")
    shutil.copytree(ROOT, folder, ignore=local, dirs_exist_ok=True)
    shutil.copytree(store.encoders, folder / "models" / "encoders")  # Saves preparing it again.
    shutil.copy(SHOP_CSV, folder / "faq.csv")
    terminal = Terminal(folder, install)
    blocks = BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    assert {"sh", "json", "python"} <= {language for language, _ in blocks}
    with terminal.serving:
        for language, text in blocks:
            if language == "sh":
                for line in filter(None, text.replace("\\\n", "").splitlines()):
                    terminal.enter(line)
            elif language == "json":
                check_answer(json.loads(text), terminal.answer)
            elif language == "python":
                code = CLAIM.sub(r"assert (\1) == \2", text)
                # -P: the installed package, and not the folder beside it.
                terminal.run("python", "-Pc", code.replace(":8000", f":{terminal.port}"))


def test_the_readmes_commands_work_and_give_the_answer_shown(tmp_path, shop_store):
    follow("README.md", tmp_path, shop_store)


@pytest.mark.skipif(not os.environ.get("CI"), reason="installs from PyPI; set CI=true to run it")
def test_the_readme_also_works_from_its_first_install_command(tmp_path, shop_store):
    follow("README.md", tmp_path, shop_store, install=True)


def test_the_russian_quick_start_works_and_gives_the_answer_shown(tmp_path, office_store):
    follow("docs/quickstart.ru.md", tmp_path, office_store)
