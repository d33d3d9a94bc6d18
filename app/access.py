"""Who may call what. Every route needs the key unless it is listed here."""

from hmac import compare_digest
from urllib.parse import parse_qs

from pydantic import BaseModel
from starlette.types import Scope

from app.bodies import parse
from app.errors import Refusal
from app.settings import Settings, is_loopback

PROBES = frozenset({"/health/live", "/health/ready"})
OPEN_PATHS = PROBES | {"/", "/docs", "/openapi.json", "/version"}
OPEN_FOLDERS = ("/static/", "/docs/")
# Rasa's clients send the key as `token`, in the query or in the body.
TOKEN_IN_QUERY = frozenset({"/model/parse", "/status"})
TOKEN_IN_BODY = "/model/parse"


class _TokenBody(BaseModel):
    token: str


class Access:
    def __init__(self, settings: Settings) -> None:
        self._keys = [key.encode() for key in settings.keys]
        self._loopback_only = settings.loopback_only

    def allows(self, scope: Scope, path: str, headers: dict[bytes, bytes]) -> bool:
        """Whether a request may proceed, going by everything but its body."""
        if not self._keys:
            if self._loopback_only and not _came_by_loopback(scope) and not is_open(path):
                raise Refusal("no_key_set", "With no API key, only loopback requests are served.")
            return True
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer" and self._is_key(bearer.strip()):
            return True
        if self._is_key(headers.get(b"x-api-key", b"")) or is_open(path):
            return True
        if path in TOKEN_IN_QUERY:
            # Clients paste the key into the URL as it is, so its plus signs are not spaces.
            query = scope["query_string"].decode("latin-1").replace("+", "%2B")
            return self._is_key(parse_qs(query).get("token", [""])[0].encode())
        return False

    def allows_body(self, body: bytes) -> bool:
        try:
            return self._is_key(parse(_TokenBody, body).token.encode())
        except Refusal:
            return False

    def _is_key(self, offered: bytes) -> bool:
        matches = False
        for key in self._keys:
            matches |= compare_digest(offered, key)
        return matches


def is_open(path: str) -> bool:
    return path in OPEN_PATHS or path.startswith(OPEN_FOLDERS)


def _came_by_loopback(scope: Scope) -> bool:
    """The address that the connection reached, which a client cannot forge as it can a header.

    ASGI lets a server leave the address out. Such a request could have come from anywhere.
    """
    if not (address := scope.get("server")):
        return False
    host, port = address
    is_unix_socket = port is None
    return is_unix_socket or is_loopback(host)
