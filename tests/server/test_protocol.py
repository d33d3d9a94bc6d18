import socket
import struct
import sys

import pytest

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
