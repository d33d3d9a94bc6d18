"""A bounded queue of texts, scored in batches on threads of its own.

A batch is a thread's share of whatever is waiting when it falls free, so there is no timer. All
bookkeeping happens on the event loop.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from app.errors import Refusal
from intentd.model import Model, Scored

Finish = Callable[[str, Scored], bytes]

# About six chat messages. Smaller batches cost more in calls than another thread saves.
_LEAST_SHARE = 500


@dataclass(slots=True, eq=False)
class Job:
    """One request's texts. `finish` runs on the scoring thread, and gives each text's JSON."""

    model: Model
    texts: Sequence[str]
    costs: Sequence[int]
    finish: Finish
    done: asyncio.Future[list[bytes]] = field(default_factory=asyncio.Future)
    skimmed: Scored | None = None
    """A lone text, if the first stage has already read it."""
    taken: int = 0
    results: dict[int, bytes] = field(default_factory=dict)


Batch = list[tuple[Job, int]]


class Lane:
    def __init__(self, name: str, threads: int, batch_work: int, work_per_thread: int) -> None:
        self._name = name
        self._pool = ThreadPoolExecutor(threads, name)
        self._threads = self._idle = threads
        self._batch_work = batch_work
        self._max_work = threads * work_per_thread
        self._work = 0  # Waiting, or being scored.
        self._waiting = 0
        self._jobs: deque[Job] = deque()
        self._turn = threading.Lock()

    def submit(self, job: Job) -> None:
        """Queue a job. Cancelling or failing `job.done` drops the texts that still wait."""
        # A lane with any room takes a job of any size, or small jobs would starve the large.
        self.check_room()
        work = sum(job.costs)
        self._work += work
        self._waiting += work
        self._jobs.append(job)
        job.done.add_done_callback(lambda _: self._drop(job))
        if self._idle:
            # Requests that arrived together get one turn of the loop to join the batch.
            job.done.get_loop().call_soon(self._dispatch)

    def check_room(self, reserved: int = 0) -> None:
        if self._work + reserved >= self._max_work:
            raise Refusal("overloaded", f"The queue for {self._name} requests is full.")

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _drop(self, job: Job) -> None:
        if job.taken < len(job.texts):
            work = sum(job.costs[job.taken :])
            self._work -= work
            self._waiting -= work
            self._jobs.remove(job)

    def _dispatch(self) -> None:
        while self._idle and self._jobs:
            batch = self._take()
            self._idle -= 1
            running = asyncio.get_running_loop().run_in_executor(self._pool, self._score, batch)
            running.add_done_callback(partial(self._deliver, batch))

    def _take(self) -> Batch:
        """Texts for the model at the front. A job with texts left goes to the back."""
        model = self._jobs[0].model
        batch: Batch = []
        other_models = []
        # Shares shrink as a large job ends, so that the threads finish together.
        room = min(self._batch_work, max(self._waiting // self._threads, _LEAST_SHARE))
        while self._jobs and room > 0:
            job = self._jobs.popleft()
            if job.model is not model:
                other_models.append(job)
                continue
            while job.taken < len(job.texts) and room > 0:
                batch.append((job, job.taken))
                room -= job.costs[job.taken]
                self._waiting -= job.costs[job.taken]
                job.taken += 1
            if job.taken < len(job.texts):
                self._jobs.append(job)
        self._jobs.extendleft(reversed(other_models))
        return batch

    def _score(self, batch: Batch) -> list[bytes | Exception]:
        # Only an encoder runs outside the interpreter lock. Without one, two threads are slower.
        with nullcontext() if batch[0][0].model.metadata.encoder else self._turn:
            return _run(batch)

    def _deliver(self, batch: Batch, running: asyncio.Future[list[bytes | Exception]]) -> None:
        self._idle += 1
        if running.cancelled():
            return
        for (job, index), result in zip(batch, running.result(), strict=True):
            self._work -= job.costs[index]
            if job.done.done():
                continue
            if isinstance(result, Exception):
                job.done.set_exception(result)
                continue
            job.results[index] = result
            if len(job.results) == len(job.texts):
                job.done.set_result([job.results[i] for i in range(len(job.texts))])
        self._dispatch()


def _run(batch: Batch) -> list[bytes | Exception]:
    model = batch[0][0].model
    try:
        scores = model.score([job.skimmed or job.texts[index] for job, index in batch])
    except Exception as error:
        if len(batch) == 1:
            return [error]
        # One text that breaks the model must not fail the other requests in its batch.
        return [result for item in batch for result in _run([item])]
    return [_finish(job, i, scored) for (job, i), scored in zip(batch, scores, strict=True)]


def _finish(job: Job, index: int, scored: Scored) -> bytes | Exception:
    try:
        return job.finish(job.texts[index], scored)
    except Exception as error:
        return error
