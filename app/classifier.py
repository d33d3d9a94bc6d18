"""From a valid request to JSON answers: the limits, and where each text is scored.

A text that the model can score in microseconds is answered on the event loop. The rest wait in
one of two lanes, so that a chat message is never queued behind a document or a large batch.
"""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

import joblib
from starlette.types import Receive

from app.errors import Refusal
from app.express import Express
from app.lanes import Job, Lane
from app.metrics import ServerMetrics
from app.review import ReviewLog
from app.settings import Settings
from intentd.answer import Answer, Options
from intentd.model import Model, Scored

Render = Callable[[Answer], bytes]

# Work is counted in characters. Even an empty text costs an answer, and an explanation scores
# its text many times over.
WORK_PER_TEXT = 20
EXPLAIN_FACTOR = 20
SHORT_REQUEST_WORK = 1_000
# A text of up to this many characters takes well under a millisecond without the transformer.
_EXPRESS_LENGTH = 300
# This much may wait for the loop, plus a multiple of the short lane's free room, since most
# texts never need the lane.
_EXPRESS_GRACE, _EXPRESS_FACTOR = 500, 4
# Large enough to keep the encoder efficient, and small enough that jobs take turns often.
_SHORT_BATCH_WORK = 2_500
_BULK_BATCH_WORK = 10_000
# More threads than this only compete with the event loop for the interpreter; add workers instead.
_MAX_DEFAULT_THREADS = 8


class Classifier:
    def __init__(self, settings: Settings, metrics: ServerMetrics, review: ReviewLog | None):
        self._settings = settings
        self._metrics = metrics
        self._review = review
        self._express = Express()
        self._express_length = min(_EXPRESS_LENGTH, settings.max_text_length)
        self._express_work = 0
        cores = max(1, joblib.cpu_count() // settings.workers)
        threads = settings.threads or min(cores, _MAX_DEFAULT_THREADS)
        self._short = Lane("short", threads, _SHORT_BATCH_WORK, settings.max_short_queue_work)
        self._bulk = Lane("bulk", threads, _BULK_BATCH_WORK, settings.max_bulk_queue_work)

    async def one(
        self, model: Model, text: str, options: Options, render: Render, receive: Receive
    ) -> bytes:
        outcome = None
        if not options.explain and len(text) <= self._express_length:
            work = len(text) + WORK_PER_TEXT
            # Trying texts that the short lane would then refuse could take the whole processor.
            if (excess := self._express_work + work - _EXPRESS_GRACE) > 0:
                self._short.check_room(excess // _EXPRESS_FACTOR)
            finish = partial(self._finish, model, options, render)
            self._express_work += work
            try:
                outcome = await self._express.submit(model, text, finish)
            finally:
                self._express_work -= work
        if isinstance(outcome, bytes):
            return outcome
        job = self._job(model, [text], options, render)
        job.skimmed = outcome
        return (await self._queue(job, receive))[0]

    async def many(
        self, model: Model, texts: Sequence[str], options: Options, render: Render, receive: Receive
    ) -> list[bytes]:
        if not texts:
            return []
        return await self._queue(self._job(model, texts, options, render), receive)

    def _job(self, model: Model, texts: Sequence[str], options: Options, render: Render) -> Job:
        finish = partial(self._finish, model, options, render)
        return Job(model, texts, self._costs(texts, options), finish)

    async def _queue(self, job: Job, receive: Receive) -> list[bytes]:
        (self._short if sum(job.costs) <= SHORT_REQUEST_WORK else self._bulk).submit(job)
        watcher = asyncio.create_task(_fail_on_disconnect(job, receive))
        try:
            return await job.done
        finally:
            watcher.cancel()

    def close(self) -> None:
        self._short.close()
        self._bulk.close()

    def _costs(self, texts: Sequence[str], options: Options) -> list[int]:
        settings = self._settings
        if len(texts) > settings.max_batch_size:
            raise Refusal(
                "batch_too_large",
                f"The batch has {len(texts):,} texts; the limit is {settings.max_batch_size:,}.",
            )
        for index, text in enumerate(texts):
            if len(text) > settings.max_text_length:
                which = f"texts[{index}]" if len(texts) > 1 else "The text"
                raise Refusal(
                    "text_too_long",
                    f"{which} has {len(text):,} characters; "
                    f"the limit is {settings.max_text_length:,}.",
                )
        factor = EXPLAIN_FACTOR if options.explain else 1
        costs = [(len(text) + WORK_PER_TEXT) * factor for text in texts]
        if sum(costs) > settings.max_request_work:
            raise Refusal(
                "too_much_work",
                f"The request counts as {sum(costs):,} characters of work; "
                f"the limit is {settings.max_request_work:,}.",
            )
        return costs

    def _finish(
        self, model: Model, options: Options, render: Render, text: str, scored: Scored
    ) -> bytes:
        answer = model.answer(scored, options)
        self._metrics.count_answer(answer, scored.used_encoder)
        # Missing every one of a dialogue's few allowed intents shows no gap in the model.
        if self._review is not None and options.allowed_intents is None:
            self._review.consider(text, answer, model.metadata.threshold)
        return render(answer)


async def _fail_on_disconnect(job: Job, receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    if not job.done.done():
        job.done.set_exception(Refusal("client_gone", "The client closed the connection."))
