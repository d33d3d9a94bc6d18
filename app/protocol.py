"""uvicorn's HTTP protocol, with one write for each response and one timer for each connection."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class LeanProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._joining = _JoiningTransport(transport)
        self._timing = _IdleTimingLoop(self.loop, self.timeout_keep_alive_handler)
        self.loop = cast(asyncio.AbstractEventLoop, self._timing)
        super().connection_made(cast(asyncio.Transport, self._joining))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._timing.stop()

    def on_response_complete(self) -> None:
        self._joining.flush()  # No body follows the head of an answer to HEAD.
        super().on_response_complete()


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


class _JoiningTransport:
    """uvicorn writes a head and its body apart. If the process dies in between, a proxy has already
    passed the head on and can no longer ask another replica, so the request is lost.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        # The client waits for "100 Continue", so that goes at once.
        if not self._head and data.startswith(b"HTTP/") and not data.startswith(b"HTTP/1.1 100"):
            self._head = data
        else:
            head, self._head = self._head, b""
            self._transport.write(head + data)

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def flush(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
