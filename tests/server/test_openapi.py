import re
import subprocess
import sys

from app.errors import CODES
from app.settings import Settings
from tests.conftest import ROOT
from tests.server.conftest import KEY
from tests.servers import environment

# The schema cannot list a model's intents, so a request that fits it may still name an unknown one.
# A request far outside the schema is refused by its size, before it is parsed.
SCHEMATHESIS_CONFIG = """
checks.negative_data_rejection.expected-statuses = ["400", "401", "404", "405", "413", "422"]

[[operations]]
include-path-regex = "^/classify"
checks.positive_data_acceptance.expected-statuses = ["200", "404", "422"]
"""


def test_schemathesis_finds_no_server_error_and_no_mismatch(server, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS_CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = [
        "--checks=all",
        "--max-examples=20",
        "--seed=1",
        "--phases=examples,coverage,fuzzing",
    ]
    # Given one header, it would make up the other, and expect a refusal despite the right key.
    headers = [f"--header=X-API-Key:{KEY}", f"--header=Authorization:Bearer {KEY}"]
    result = subprocess.run(
        [*command, *options, *headers],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 10" in result.stdout


def test_every_example_in_the_document_works(server):
    document = server.http.get("/openapi.json").json()
    posts = {path: item["post"] for path, item in document["paths"].items() if "post" in item}
    assert len(posts) == 3
    for path, operation in posts.items():
        name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        (example,) = document["components"]["schemas"][name.split("/")[-1]]["examples"]
        assert server.http.post(path, json=example).status_code == 200


def test_docs_page_loads_everything_from_this_server(server):
    page = server.http.get("/docs").text
    links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
    assert len(links) == 4
    for link in links:
        assert "//" not in link
        assert server.http.get(link).status_code == 200


def test_manual_lists_every_setting_and_error_code():
    operations, api = (
        (ROOT / "docs" / f"{p}.md").read_text("utf-8") for p in ("operations", "api")
    )
    assert [
        name for name in Settings.model_fields if f"INTENTD_{name.upper()}`" not in operations
    ] == []
    assert [
        code for code, (status, _) in CODES.items() if f"| {status} | `{code}`" not in api
    ] == []


def test_server_imports_no_training_library(lexical_store):
    script = "import sys, app.main; print(*{name.split('.')[0] for name in sys.modules})"
    imported = subprocess.check_output(
        [sys.executable, "-c", script], env=environment(models=lexical_store.root), text=True
    ).split()
    assert "fastapi" in imported
    assert not {"sklearn", "training", "torch", "onnx", "huggingface_hub"} & set(imported)
