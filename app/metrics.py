"""Prometheus metrics, summed over every worker of one server."""

import hashlib
import multiprocessing
import os
import tempfile
from functools import cache
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
    values,
)
from prometheus_client.multiprocess import MultiProcessCollector

from intentd.answer import Answer

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.00025, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


def shared_folder() -> Path:
    """Where the workers of one server keep their counts.

    Workers inherit their parent's random `authkey`, so they agree on a name that no other user
    can guess, whether `intentd serve` or `uvicorn --workers` started them.
    """
    digest = hashlib.sha256(multiprocessing.current_process().authkey).hexdigest()
    return Path(tempfile.gettempdir()) / f"intentd-metrics-{digest[:24]}"


class ServerMetrics:
    """Labels come from the routes and the store, never from a request, so they are bounded."""

    def __init__(self) -> None:
        if multiprocessing.parent_process() and _FOLDER_VARIABLE not in os.environ:
            shared_folder().mkdir(mode=0o700, exist_ok=True)
            os.environ[_FOLDER_VARIABLE] = str(shared_folder())
            values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        registry: CollectorRegistry | None = self._registry
        if _FOLDER_VARIABLE in os.environ:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
            registry = None

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"intentd_{name}", meaning, labels, registry=registry)

        def model_gauge(name: str, meaning: str) -> Gauge:
            # Every worker sets these at every poll, so a dead worker's values soon lose.
            return Gauge(
                f"intentd_{name}",
                meaning,
                ["model"],
                registry=registry,
                multiprocess_mode="mostrecent",
            )

        # `labels` takes longer than the count itself, so each labelled series is looked up once.
        self._requests = cache(counter("requests", "HTTP requests.", "route", "status").labels)
        self._seconds = cache(
            Histogram(
                "intentd_request_seconds",
                "Time from a request's headers to its answer.",
                ["route"],
                registry=registry,
                buckets=_BUCKETS,
            ).labels
        )
        self._messages = cache(
            counter("messages", "Texts classified.", "model", "matched", "encoder").labels
        )
        self._intents = cache(counter("intents", "Intents accepted.", "model", "intent").labels)
        self._version = model_gauge("model_version", "The version being served, or 0 for none.")
        self._error = model_gauge("model_error", "1 if the active version cannot be served.")

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests(route, status).inc()
        self._seconds(route).observe(seconds)

    def count_answer(self, answer: Answer, used_encoder: bool) -> None:
        matched = "true" if answer.intents else "false"
        self._messages(answer.model, matched, "true" if used_encoder else "false").inc()
        for intent in answer.intents:
            self._intents(answer.model, intent).inc()

    def report_model(self, name: str, version: int, has_error: bool) -> None:
        self._version.labels(name).set(version)
        self._error.labels(name).set(has_error)

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
