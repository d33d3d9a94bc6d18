import socket
import subprocess

import httpx
import pytest

from app.access import Access
from app.errors import Refusal
from app.settings import Settings, read_settings
from intentd.errors import OptionError
from tests.conftest import ROOT
from tests.server.conftest import KEY, OLD_KEY, refusal
from tests.servers import SERVE, UVICORN, environment, free_port, running_server, wait_until

OPEN = [
    "/health/live",
    "/health/ready",
    "/version",
    "/docs",
    "/openapi.json",
    "/static/favicon.svg",
]


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


def failed_start(command, *args, **settings):
    result = subprocess.run(
        [*command, *args], env=environment(**settings), cwd=ROOT, capture_output=True, timeout=60
    )
    assert result.returncode != 0
    assert b"Traceback" not in result.stderr, result.stderr
    return result.stderr.decode()


def test_only_probes_version_docs_and_static_files_are_open(stranger):
    for path in OPEN:
        assert stranger.get(path).status_code == 200, path
    assert stranger.get("/", follow_redirects=True).status_code == 200
    paths = stranger.get("/openapi.json").json()["paths"]
    closed = [(method, path) for path in paths for method in paths[path] if path not in OPEN]
    assert len(closed) == 7
    for method, path in [*closed, ("get", "/nowhere")]:
        response = stranger.request(method, path, json={"text": "hi"})
        refusal(response, 401, "unauthorized")
        assert response.headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("path", ["/static/%2e%2e/models", "/static/%2e%2e/settings.py"])
def test_open_folder_leads_nowhere_else(stranger, path):
    refusal(stranger.get(path), 404, "not_found")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": f"Bearer {KEY}"}, 200),
        ({"Authorization": f"bearer {OLD_KEY}"}, 200),
        ({"X-API-Key": OLD_KEY}, 200),
        ({"X-API-Key": KEY, "Authorization": "Basic cHJveHk6cHJveHk="}, 200),
        ({"X-API-Key": KEY[:-1]}, 401),
        ({"X-API-Key": f"{KEY}, {OLD_KEY}"}, 401),
        ({"X-API-Key": ""}, 401),
        ({"X-API-Key": "ключ".encode()}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": KEY}, 401),
    ],
)
def test_any_listed_key_works_in_either_header(stranger, headers, status):
    assert stranger.post("/classify", json={"text": "hi"}, headers=headers).status_code == status


def test_token_is_a_key_on_rasas_routes_only(stranger):
    hello = {"text": "hi"}
    assert stranger.post("/model/parse", json={**hello, "token": KEY}).status_code == 200
    assert stranger.post(f"/model/parse?token={KEY}", json=hello).status_code == 200
    assert stranger.get("/status", params={"token": KEY}).status_code == 200
    refusal(stranger.post("/model/parse", json={"token": KEY}), 422, "invalid_request")
    for body in [{**hello, "token": "wrong"}, {**hello, "token": None}, {**hello, "token": ""}, []]:
        refusal(stranger.post("/model/parse", json=body), 401, "unauthorized")
    refusal(stranger.post("/classify", params={"token": KEY}, json=hello), 401, "unauthorized")
    refusal(stranger.post("/model/parse", content=b" " * 500_000), 413, "body_too_large")


@pytest.mark.parametrize("command", [SERVE, UVICORN], ids=["serve", "uvicorn"])
@pytest.mark.parametrize("key", ["", " , "])
def test_public_address_with_no_key_does_not_start(lexical_store, command, key):
    address = ("--host", "0.0.0.0", "--port", str(free_port()))
    message = failed_start(command, *address, models=lexical_store.root, api_key=key)
    assert "INTENTD_API_KEY" in message
    assert "INTENTD_ALLOW_NO_KEY=true" in message


@pytest.mark.parametrize("allowing", [{"api_key": "secret"}, {"allow_no_key": True}])
def test_key_or_opt_in_allows_a_public_address(allowing):
    with pytest.raises(OptionError):
        Settings().check_address("0.0.0.0")
    Settings(**allowing).check_address("0.0.0.0")


def test_request_that_reached_a_public_or_unknown_address_is_refused():
    def allows(address, path="/classify", **settings):
        return Access(Settings(**settings)).allows({"server": address}, path, {})

    for address in [("192.0.2.7", 8000), None]:
        with pytest.raises(Refusal, match="loopback"):
            allows(address)
        assert allows(address, allow_no_key=True)
        assert allows(address, "/health/ready")
    for local in [("127.0.0.1", 80), ("::1", 80), ("::ffff:127.0.0.1", 80), ("/run/sock", None)]:
        assert allows(local)


def test_cors_is_off_unless_an_origin_is_listed(server, lexical_store):
    def preflight(to, origin):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type, x-api-key",
        }
        response = httpx.options(f"{to.url}/classify", headers=headers, trust_env=False)
        return response.headers.get("access-control-allow-origin")

    site = "https://shop.example"
    assert preflight(server, site) is None
    with running_server(lexical_store.root, api_key="k", cors_origins=f"{site}/") as shared:
        assert preflight(shared, site) == site
        assert preflight(shared, "https://other.example") is None
        answer = shared.http.post("/classify", json={"text": "hi"}, headers={"Origin": site})
        assert answer.headers["access-control-allow-origin"] == site


@pytest.mark.parametrize("command", [SERVE, UVICORN], ids=["serve", "uvicorn"])
def test_log_is_json_with_request_ids_and_no_text_or_key(lexical_store, command):
    with running_server(lexical_store.root, command=command, api_key="s3cret") as server:
        post = server.http.post
        made = post("/model/parse?token=s3cret", json={"text": "private words", "token": "s3cret"})
        post("/classify", json={"text": "hi", "private words": 1})
        server.http.get("/models/private words")
        forged = post("/classify", json={"text": "hi"}, headers={"X-Request-ID": 'private "x'})
        kept = post("/classify", json={"text": "private words"}, headers={"X-Request-ID": "a-1"})
        wait_until(lambda: '"a-1"' in server.log())
        assert "private" not in server.log()
        assert "s3cret" not in server.log()
        requests = [event for event in server.events() if event["event"] == "request"]
    assert [(line["route"], line["status"]) for line in requests] == [
        ("/model/parse", 200),
        ("/classify", 422),
        ("/models/{name}", 404),
        ("/classify", 200),
        ("/classify", 200),
    ]
    ids = [line["request_id"] for line in requests]
    assert len(set(ids)) == 5
    assert [ids[0], *ids[3:]] == [r.headers["x-request-id"] for r in (made, forged, kept)]


def test_mistakes_at_the_start_get_one_clear_message(lexical_store, tmp_path):
    assert "intentd train" in failed_start(SERVE, models=tmp_path / "mistyped")
    assert "INTENTD_MAX_BATCH_SIZE" in failed_start(SERVE, max_batch_size="lots")
    assert "review log" in failed_start(SERVE, models=lexical_store.root, review_log=tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in failed_start(SERVE, models=lexical_store.root, port=port)


def test_kubernetes_service_link_is_not_taken_for_the_port(monkeypatch):
    monkeypatch.setenv("INTENTD_PORT", "tcp://192.0.2.7:80")
    assert read_settings().port == 8000
