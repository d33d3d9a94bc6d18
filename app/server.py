"""Run the service under uvicorn, in one process or several."""

import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from app import logs
from app.metrics import shared_folder
from app.protocol import LeanProtocol
from app.review import ReviewLog
from app.settings import Settings
from intentd.errors import ModelNotFoundError, OptionError

if TYPE_CHECKING:
    from starlette.types import ASGIApp

# Longer than the 60 s for which proxies and load balancers keep an idle connection, so that it is
# never this end that closes one just as a request is sent on it.
_KEEP_ALIVE_SECONDS = 75
_EXIT_SECONDS = 1
# uvloop accepts one connection a turn from each handle on a socket. A busy loop turns seldom, so
# with one handle new clients, and probes among them, would wait for seconds and then be reset.
_LISTENER_HANDLES = 32


def run(settings: Settings) -> None:
    # An empty store is worth waiting on; a missing one is more likely a mistyped path.
    if not settings.models.is_dir():
        raise ModelNotFoundError(
            f"There is no model store at {settings.models}. Train a model with "
            "`intentd train DATA`, give the store with --models, or try `intentd demo`."
        )
    if settings.review_log:
        ReviewLog(settings.review_log, settings)  # Fail here, once, and not in every worker.
    with _bind(settings) as listener, ExitStack() as copies:
        host, port = listener.getsockname()[:2]
        config = uvicorn.Config(
            partial(_create_app, settings),
            factory=True,
            host=host,
            workers=settings.workers,
            lifespan="on",
            http=LeanProtocol,
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.drain_seconds,
        )
        logs.start()
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        logs.log("info", "starting", url=url, docs=f"{url}/docs", workers=settings.workers)
        handles = [listener]
        if sys.platform != "win32":
            handles += (copies.enter_context(listener.dup()) for _ in range(1, _LISTENER_HANDLES))
        if settings.workers == 1:
            _run_here(config, handles)
        else:
            _run_workers(config, handles)


def _run_here(config: uvicorn.Config, handles: list[socket.socket]) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, _exit)
    uvicorn.Server(config).run(handles)


def _exit(*_: object) -> None:
    """uvicorn raises the signal again once it has drained. A stop that was asked for succeeds."""
    # Python waits for every thread, and one may be deep in a text that nobody now wants.
    deadline = threading.Timer(_EXIT_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
    sys.exit(0)


def _run_workers(config: uvicorn.Config, handles: list[socket.socket]) -> None:
    supervisor = Multiprocess(config, handles)
    try:
        supervisor.run()
    finally:
        shutil.rmtree(shared_folder(), ignore_errors=True)
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        sys.exit(STARTUP_FAILURE)


def _create_app(settings: Settings) -> "ASGIApp":
    # Imported here so that a parent that only supervises workers stays small.
    from app.service import create_app

    return create_app(settings)


def _bind(settings: Settings) -> socket.socket:
    """Claim the address before any model is loaded. It accepts nothing until they are."""
    settings.check_address(settings.host)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if sys.platform != "win32":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise OptionError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another with --host or --port."
        ) from None
    return listener
