"""The one ASGI layer: keys, body limits, request ids, errors, metrics and the access log.

It also runs the classifying routes itself, because FastAPI's routing, dependency and response
machinery costs more than a classification does. FastAPI describes them, and serves the rest.
"""

import asyncio
import itertools
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from pydantic import BaseModel
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import PROBES, TOKEN_IN_BODY, Access
from app.bodies import BodyReader, parse
from app.errors import Refusal
from app.logs import describe, log
from app.metrics import ServerMetrics
from app.settings import Settings
from intentd.errors import OptionError, UnknownIntentError

_JSON = (b"content-type", b"application/json")
_is_request_id = re.compile(rb"[\w.:=/+-]{1,128}").fullmatch


class DirectRoute(NamedTuple):
    """A POST route that the gateway runs: `handler(body, request)` gives the answer's JSON."""

    body: type[BaseModel]
    handler: Callable[[Any, Request], Awaitable[bytes]]


class Gateway:
    def __init__(
        self,
        api: ASGIApp,
        direct: Mapping[str, DirectRoute],
        settings: Settings,
        metrics: ServerMetrics,
    ) -> None:
        self._api = api
        self._direct = direct
        self._metrics = metrics
        self._settings = settings
        self._access = Access(settings)
        self._bodies = BodyReader(settings)
        self._id_prefix = secrets.token_hex(6).encode()
        self._id_numbers = itertools.count(1)
        # Room for one text of emoji, each twelve bytes when escaped. A caller who has yet to
        # show a key gets no more.
        self._stranger_limit = min(settings.max_body_bytes, 12 * settings.max_text_length + 4096)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._other(scope, receive, send)
            return
        started = perf_counter()
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _is_request_id(request_id):
            request_id = b"%b-%d" % (self._id_prefix, next(self._id_numbers))
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        direct = self._direct.get(path) if scope["method"] == "POST" else None

        body: bytes | None = None
        more_headers: Sequence[tuple[bytes, bytes]] = ()
        try:
            allowed = self._access.allows(scope, path, headers)
            if direct is not None and (allowed or path == TOKEN_IN_BODY):
                limit = self._settings.max_body_bytes if allowed else self._stranger_limit
                raw = await self._bodies.read(receive, headers.get(b"content-length"), limit)
                if not allowed and not self._access.allows_body(raw):
                    raise _unauthorized()
                parsed = parse(direct.body, raw)
                del raw  # A queued request is charged for its texts, not for its whole body.
                status, body = 200, await direct.handler(parsed, Request(scope, receive))
            elif allowed:
                status = await self._delegate(scope, receive, send, request_id)
            else:
                raise _unauthorized()
        except (Exception, asyncio.CancelledError) as error:
            status, body, more_headers = _refuse(error, request_id)

        if body is not None:
            sent = [_JSON, (b"content-length", b"%d" % len(body)), (b"x-request-id", request_id)]
            sent += more_headers
            await send({"type": "http.response.start", "status": status, "headers": sent})
            await send({"type": "http.response.body", "body": body})

        seconds = perf_counter() - started
        # The route's pattern, never the path: a path is the caller's text.
        route = path if direct is not None else getattr(scope.get("route"), "path", "other")
        self._metrics.count_request(route, status, seconds)
        if self._settings.access_log and not (status == 200 and route in PROBES):
            log(
                "info",
                "request",
                request_id=request_id.decode(),
                method=scope["method"],
                route=route,
                status=status,
                ms=int(seconds * 1e6) / 1e3,
            )

    async def _delegate(self, scope: Scope, receive: Receive, send: Send, request_id: bytes) -> int:
        status = 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        await self._api(scope, receive, send_with_id)
        return status

    async def _other(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Under `uvicorn app.main:app --host`, only uvicorn's lifespan object knows the address.
        # `Access` guards each request anyway; this makes the mistake plain at the start.
        config = getattr(getattr(receive, "__self__", None), "config", None)
        if scope["type"] == "lifespan" and config is not None:
            try:
                self._settings.check_address(getattr(config, "host", "localhost"))
            except OptionError as error:
                await receive()
                await send({"type": "lifespan.startup.failed", "message": str(error)})
                return
        await self._api(scope, receive, send)


def _unauthorized() -> Refusal:
    return Refusal("unauthorized", "The API key is missing or wrong.")


def _refuse(
    error: BaseException, request_id: bytes
) -> tuple[int, bytes, list[tuple[bytes, bytes]]]:
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, UnknownIntentError):
        refusal = Refusal("unknown_intent", str(error))
    elif isinstance(error, OptionError):
        refusal = Refusal("invalid_request", str(error))
    elif isinstance(error, asyncio.CancelledError):
        refusal = Refusal("shutting_down", "The server stopped before it could answer.")
    else:
        log("error", "internal_error", request_id=request_id.decode(), **describe(error))
        refusal = Refusal("internal_error", "The server failed to answer.")
    # The traceback's frames hold the request's texts, and would until the next collection.
    error.__traceback__ = None
    return refusal.status, refusal.body(), refusal.headers
