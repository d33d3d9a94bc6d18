"""Short texts that need no transformer, answered on the event loop.

Requests that arrive together are scored together, with no timer. Most of a lone text's cost is
numpy's charge for each call, which a batch pays once.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from app.lanes import Finish
from intentd.model import Model, Scored

# A larger batch saves no more, and would keep the loop from its other work for longer.
_MAX_BATCH = 64


Outcome = bytes | Scored | None
"""The answer's JSON; or for a lane to finish, the text as far as it was read, or None."""


class _Request(NamedTuple):
    text: str
    finish: Finish
    done: asyncio.Future[Outcome]


class Express:
    def __init__(self) -> None:
        self._waiting: dict[Model, list[_Request]] = {}

    def submit(self, model: Model, text: str, finish: Finish) -> asyncio.Future[Outcome]:
        loop = asyncio.get_running_loop()
        batch = self._waiting.get(model)
        if batch is None or len(batch) == _MAX_BATCH:
            batch = self._waiting[model] = []
            loop.call_soon(self._gather, model, batch, 0)
        done: asyncio.Future[Outcome] = loop.create_future()
        batch.append(_Request(text, finish, done))
        return done

    def _gather(self, model: Model, batch: list[_Request], seen: int) -> None:
        """Give the batch another turn of the loop for as long as each one adds to it."""
        if seen < len(batch) < _MAX_BATCH:
            asyncio.get_running_loop().call_soon(self._gather, model, batch, len(batch))
        else:
            self._answer(model, batch)

    def _answer(self, model: Model, batch: list[_Request]) -> None:
        if self._waiting.get(model) is batch:
            del self._waiting[model]
        # After a failure the rest go to a lane, which finds the text at fault and reports it.
        with suppress(Exception):
            scores = model.skim([request.text for request in batch])
            for (text, finish, done), scored in zip(batch, scores, strict=True):
                done.set_result(finish(text, scored) if scored.settled else scored)
        for request in batch:
            if not request.done.done():
                request.done.set_result(None)
