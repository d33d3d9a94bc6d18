import asyncio
import socket
import struct
import sys
import time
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


def test_a_connection_closes_once_idle_and_not_while_in_use():
    idle = 0.4

    async def app(scope, receive, send):
        await asyncio.sleep(2 * idle if scope["path"] == "/slow" else 0)
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    async def converse():
        config = uvicorn.Config(app, timeout_keep_alive=idle, log_config=None, ws="none")
        protocol = partial(LeanProtocol, config, ServerState(), {})
        async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            for path in ["/"] * 12 + ["/slow", "/", "/"]:
                await asyncio.sleep(idle / 8)
                asked = time.monotonic()
                writer.write(f"GET {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
                assert b" 204 " in await reader.readuntil(b"\r\n\r\n")
            assert await asyncio.wait_for(reader.read(), 10) == b""
            assert time.monotonic() - asked >= idle
            writer.close()

    asyncio.run(converse())
