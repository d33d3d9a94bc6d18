import asyncio
import gc
import http.client
import socket
import struct
import sys
import time
import weakref
from functools import partial

import pytest
import uvicorn
from uvicorn.server import ServerState

from app.protocol import LeanProtocol
from tests.server.conftest import KEY

DATA_SEGMENTS_IN = 152  # The offset of tcpi_data_segs_in in Linux's tcp_info.


@pytest.mark.skipif(sys.platform != "linux", reason="counts TCP segments as Linux reports them")
def test_an_answer_leaves_in_one_piece_so_that_a_kill_cannot_cut_it(server):
    head = f"POST /classify HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nConnection: close\r\n"
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f'{head}Content-Length: 13\r\n\r\n{{"text":"hi"}}'.encode())
        assert b'"probabilities"' in b"".join(iter(lambda: connection.recv(65536), b""))
        info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 256)
    assert struct.unpack_from("I", info, DATA_SEGMENTS_IN) == (1,)


@pytest.mark.parametrize(
    ("opening", "status"),
    [
        ("HEAD /static/favicon.svg HTTP/1.1", b"200"),
        ("POST /classify HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 13", b"100"),
    ],
)
def test_a_head_that_no_body_follows_is_sent(server, opening, status):
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        connection.sendall(f"{opening}\r\nHost: x\r\nX-API-Key: {KEY}\r\n\r\n".encode())
        assert connection.recv(65536).split()[1] == status


def test_pipelined_requests_are_answered_whole_and_in_order(server):
    requests = [
        f"{opening} HTTP/1.1\r\nHost: x\r\nX-API-Key: {KEY}\r\nX-Request-ID: r{at}\r\n{rest}"
        for at, (opening, rest) in enumerate(
            [
                ("POST /classify", 'Content-Length: 13\r\n\r\n{"text":"hi"}'),
                ("HEAD /static/favicon.svg", "\r\n"),
                ("GET /docs/assets/swagger-ui.css", "\r\n"),
                ("GET /health/live", "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"),
            ]
        )
    ]
    with socket.create_connection(("127.0.0.1", server.port), timeout=10) as connection:
        connection.sendall("".join(requests).encode())
        with connection.makefile("rb") as stream:
            for at, request in enumerate(requests):
                assert stream.readline() == b"HTTP/1.1 200 OK\r\n"
                headers = http.client.parse_headers(stream)
                assert (headers["x-request-id"], "date" in headers) == (f"r{at}", True)
                stream.read(0 if request.startswith("HEAD") else int(headers["content-length"]))


async def answer_after(scope, receive, send):
    """The path is how many seconds to take."""
    await asyncio.sleep(float(scope["path"][1:]))
    await send({"type": "http.response.start", "status": 204})
    await send({"type": "http.response.body"})


def test_a_connection_closes_once_idle_and_not_while_in_use():
    idle = 1

    async def converse():
        config = uvicorn.Config(answer_after, timeout_keep_alive=idle, log_config=None, ws="none")
        protocol = partial(LeanProtocol, config, ServerState(), {})
        async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            for seconds in [0] * 10 + [1.2 * idle, 0]:
                await asyncio.sleep(idle / 8)
                asked = time.monotonic()
                writer.write(f"GET /{seconds} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
                assert b" 204 " in await reader.readuntil(b"\r\n\r\n")
            assert await asyncio.wait_for(reader.read(), 10) == b""
            assert time.monotonic() - asked >= idle
            writer.close()

    asyncio.run(converse())


def test_a_closed_connection_is_freed_without_a_collection(request):
    request.addfinalizer(gc.enable)
    gc.disable()

    async def converse():
        config, made = uvicorn.Config(answer_after, log_config=None, ws="none"), weakref.WeakSet()

        def protocol():
            made.add(one := LeanProtocol(config, ServerState(), {}))
            return one

        async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            writer.write(b"GET /0 HTTP/1.1\r\nHost: x\r\n\r\n")
            await reader.readuntil(b"\r\n\r\n")
            assert len(made) == 1
            writer.close()
            async with asyncio.timeout(10):
                while made:
                    await asyncio.sleep(0.01)

    asyncio.run(converse())
