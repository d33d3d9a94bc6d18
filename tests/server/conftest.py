import pytest

from tests.servers import running_server

KEY = "first+key/1"
OLD_KEY = "old-key"


@pytest.fixture(scope="package")
def server(lexical_store):
    """`shop` and `office` behind two keys, with every other setting at its default."""
    with running_server(lexical_store.root, api_key=f"{KEY}, {OLD_KEY}") as running:
        yield running


def refusal(response, status, code):
    """Check the shared error body, and return its message."""
    assert response.status_code == status, response.text
    error = response.json()["error"]
    assert error.keys() == {"code", "message", "remedy"}
    assert error["code"] == code
    assert response.headers["x-request-id"]
    return error["message"]
