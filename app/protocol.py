"""uvicorn's HTTP protocol, with one write for each response and one timer for each connection."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import TYPE_CHECKING, Any, cast

from uvicorn.protocols.http import httptools_impl
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

if TYPE_CHECKING:
    from uvicorn._types import ASGISendEvent, HTTPResponseStartEvent


class LeanProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._timing = _IdleTimingLoop(self.loop, self.timeout_keep_alive_handler)
        self.loop = cast(asyncio.AbstractEventLoop, self._timing)
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timing.stop()


class _IdleTimingLoop:
    """uvicorn sets and cancels an idle timer for every request. This moves a deadline instead."""

    def __init__(self, loop: asyncio.AbstractEventLoop, on_idle: Callable[[], None]) -> None:
        self._loop = loop
        self._on_idle: Callable[[], None] | None = on_idle
        self._timer: asyncio.TimerHandle | None = None
        self._deadline: float | None = None
        self.create_task = loop.create_task  # Called for every request, so spared `__getattr__`.

    def call_later(self, delay: float, callback: Callable[..., object], *args: object) -> object:
        if callback != self._on_idle:
            return self._loop.call_later(delay, callback, *args)
        self._deadline = monotonic() + delay
        self._timer = self._timer or self._loop.call_later(delay, self._ring)
        return self  # As the timer's handle, which uvicorn only cancels.

    def cancel(self) -> None:
        self._deadline = None

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        # These refer back to the connection, and would keep it until the next collection.
        self._timer = self._on_idle = None

    def _ring(self) -> None:
        self._timer = None
        if self._deadline is None:
            return
        if (left := self._deadline - monotonic()) > 0:
            self._timer = self._loop.call_later(left, self._ring)
        elif self._on_idle:
            self._on_idle()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loop, name)


class _WholeResponseCycle(RequestResponseCycle):
    """uvicorn writes a head and its body apart. If the process dies in between, a proxy has already
    passed the head on and can no longer ask another replica, so the request is lost.
    """

    _start: "HTTPResponseStartEvent | None" = None

    async def send(self, message: "ASGISendEvent") -> None:
        if message["type"] == "http.response.start":
            self._start = message
            return
        start, self._start = self._start, None
        if start is not None:
            if self.flow.write_paused and not self.disconnected:
                await self.flow.drain()
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and self._send_whole(start, cast(bytes, message.get("body", b""))):
                return
            await super().send(start)
        await super().send(message)

    def _send_whole(self, start: "HTTPResponseStartEvent", body: bytes) -> bool:
        """False for anything but a plain response, which is left to uvicorn."""
        headers = [*self.default_headers, *start.get("headers", ())]
        if not self.keep_alive:
            headers.append((b"connection", b"close"))
        lines = b"\r\n".join(map(b": ".join, headers))
        if (
            self.disconnected
            or self.response_started
            or self.scope["method"] == "HEAD"
            or (b"content-length", b"%d" % len(body)) not in headers
            or not lines.count(b"\r") == lines.count(b"\n") == len(headers) - 1
        ):
            return False
        self.transport.write(b"".join((STATUS_LINE[start["status"]], lines, b"\r\n\r\n", body)))
        self.response_started = self.response_complete = True
        self.waiting_for_100_continue = False
        self.message_event.set()
        if not self.keep_alive:
            self.transport.close()
        self.on_response()
        return True


# uvicorn has no setting for this class.
httptools_impl.RequestResponseCycle = _WholeResponseCycle  # type: ignore[misc]
