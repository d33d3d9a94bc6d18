"""Downloads, from a stand-in for Hugging Face on loopback."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.conftest import SHOP_CSV
from tests.encoders import tiny

COMMIT = "5" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves `acme/NAME` from a subfolder, and sends the kind of warning that the real one does."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())
        self.server.fetched.append(self.path)

    def do_HEAD(self):
        name, _, rest = self.path.partition("?")[0].partition("acme/")[2].partition("/")
        root = self.server.root / name
        files = {str(one.relative_to(root)): one for one in root.rglob("*") if one.is_file()}
        if rest.startswith("resolve/"):
            body = files[rest.split("/", 2)[2]].read_bytes()
        elif rest.startswith("tree/"):
            listed = [
                {"type": "file", "path": file, "size": path.stat().st_size, "oid": COMMIT}
                for file, path in files.items()
            ]
            body = json.dumps(listed).encode()
        else:
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": f"acme/{name}", "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200 if files else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-HF-Warning", "unauthenticated; Set a token for faster downloads.")
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.root, server.fetched = tmp_path / "published", []
        server.env = {
            "HF_HOME": tmp_path / "hub",
            "HF_HUB_CACHE": tmp_path / "hub" / "cache",
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("publish", "needed", "spare"),
    [
        (tiny.tiny_model, "model.safetensors", "onnx/model.onnx"),
        (tiny.tiny_export, "onnx/model.onnx", "model.safetensors"),
    ],
)
def test_a_download_is_quiet_takes_one_form_and_happens_once(
    cli, hub, tmp_path, publish, needed, spare
):
    folder = publish(hub.root / "tiny")
    tiny.write_json(folder / spare, "never read")
    arguments = ("train", SHOP_CSV, "--encoder", "acme/tiny", "--json")
    first = cli(*arguments, env=hub.env)
    assert json.loads(first.stdout)["encoder"]["revision"] == COMMIT
    assert any(path.endswith(needed) for path in hub.fetched)
    assert not any(path.endswith(spare) for path in hub.fetched)

    shutil.rmtree(tmp_path / "models")
    hub.fetched.clear()
    second = cli(*arguments, env=hub.env)
    assert hub.fetched == []
    assert first.stderr == second.stderr


def test_a_name_that_the_hub_lacks_is_one_plain_error(cli, hub):
    stderr = cli("train", SHOP_CSV, "--encoder", "acme/typo", env=hub.env, ok=False).stderr
    assert "'acme/typo' is neither a folder nor a model" in stderr
    assert "faster downloads" not in stderr
