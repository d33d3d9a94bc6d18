"""Ten times a server's capacity for a minute: `python -m tests.manual.overload messages|batches`.

Capacity is measured first. Requests are then sent on a schedule, whether or not earlier ones have
been answered, on as many connections as that takes. Linux only.
"""

import asyncio
import json
import os
import random
import re
import resource
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import uvloop

from intentd.store import Store
from tests.conftest import SHOP_CSV, bot_examples, train_into
from tests.servers import running_server

SECONDS = 60
OVERLOAD = 10


class Traffic:
    """A minimal HTTP client: httpx cannot send thousands of requests a second from one core."""

    def __init__(self, port):
        self.port = port
        self.idle = []
        self.seconds = defaultdict(list)

    async def send(self, request, label=""):
        started = time.perf_counter()
        try:
            reader, writer = (
                self.idle.pop()
                if self.idle
                else await asyncio.open_connection("127.0.0.1", self.port)
            )
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            self.idle.append((reader, writer))
            outcome = head.split()[1].decode()
            if outcome == "429" and b"retry-after" not in head:
                outcome = "429 with no Retry-After"
        except (OSError, asyncio.IncompleteReadError) as error:
            outcome = type(error).__name__
        self.seconds[label + outcome].append(time.perf_counter() - started)


def encoded(path, body):
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(content)}\r\n\r\n"
    return head.encode() + content


def requests(kind, model):
    """Only texts that need the encoder: the others never wait in a queue."""
    rng = random.Random(0)
    words = [word for example in bot_examples(SHOP_CSV) for word in example.text.split()]
    texts = [" ".join(rng.choices(words, k=9)) for _ in range(2_000)]
    texts = [scored.text for scored in model.skim(texts) if not scored.settled]
    if kind == "messages":
        return [encoded("/classify", {"text": text}) for text in texts]
    return [encoded("/classify/batch", {"texts": rng.choices(texts, k=200)}) for _ in range(20)]


async def capacity(port, bodies, clients):
    traffic, started = Traffic(port), time.monotonic()

    async def client():
        while time.monotonic() < started + 5:
            await traffic.send(random.choice(bodies))

    await asyncio.gather(*(client() for _ in range(clients)))
    assert traffic.seconds.keys() == {"200"}, [*traffic.seconds]
    return len(traffic.seconds["200"]) / (time.monotonic() - started)


async def flood(server, bodies, rate):
    traffic, memory, tasks, sent = Traffic(server.port), [], set(), 0
    probe = b"GET /health/ready HTTP/1.1\r\nHost: x\r\n\r\n"

    def start(request, label=""):
        tasks.add(task := asyncio.create_task(traffic.send(request, label)))
        task.add_done_callback(tasks.discard)

    started = time.monotonic()
    while (elapsed := time.monotonic() - started) < SECONDS:
        for _ in range(int(elapsed * rate) - sent):
            start(random.choice(bodies))
            sent += 1
        if elapsed * 10 > len(memory):
            memory.append(server.megabytes())
            start(probe, "probe ")
        await asyncio.sleep(0.002)
    stopped = time.monotonic()
    after = Traffic(server.port)
    while "200" not in after.seconds:
        await after.send(bodies[0])
        await asyncio.sleep(0.01)
    recovery = time.monotonic() - stopped
    await asyncio.gather(*tasks)
    return traffic.seconds, memory, sent, recovery


def main(kind):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        train_into(store, "shop", bot_examples(SHOP_CSV))
        bodies = requests(kind, store.load())
        first, *others = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {first})
        with running_server(store.root) as server:
            os.sched_setaffinity(0, others)
            rate = uvloop.run(capacity(server.port, bodies, 32 if kind == "messages" else 2))
            before = server.megabytes()
            seconds, memory, sent, recovery = uvloop.run(flood(server, bodies, OVERLOAD * rate))

    print(f"Capacity {rate:,.1f} requests a second; offered {sent / SECONDS:,.1f}.")
    for outcome, times in sorted(seconds.items()):
        p50, p99 = np.percentile(times, [50, 99]) * 1e3
        print(f"{outcome:>10}: {len(times):>8,}   p50 {p50:8.1f} ms   p99 {p99:8.1f} ms")
    halves = [max(half) for half in np.array_split(memory, 2)]
    print(f"Memory: {before:.0f} MB before; peaks of {halves[0]:.0f} and {halves[1]:.0f} by half.")
    print(f"A request sent as the overload ended was answered in {recovery:.2f} s.")
    assert sent > 0.95 * OVERLOAD * rate * SECONDS, "This machine could not send enough."
    assert seconds.keys() == {"200", "429", "probe 200"}
    assert halves[1] < 1.1 * halves[0]


if __name__ == "__main__":
    main(sys.argv[1])
