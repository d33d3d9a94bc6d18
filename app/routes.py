"""intentd's own routes. Docstrings on handlers are their descriptions in /docs."""

from dataclasses import replace
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.responses import PlainTextResponse

from app.classifier import Classifier
from app.errors import Refusal
from app.gateway import DirectRoute
from app.metrics import ServerMetrics
from app.openapi import CLASSIFYING_ERRORS, errors
from app.registry import Entry, Registry
from app.schemas import BatchRequest, BatchResponse, ClassifyRequest, Health, RequestOptions
from app.settings import Settings
from intentd.answer import Answer, Options
from intentd.model import Model
from intentd.wire import ModelDetail, ModelList, ModelSummary


def add_classifying_routes(
    api: FastAPI, settings: Settings, registry: Registry, classifier: Classifier
) -> dict[str, DirectRoute]:
    no_options = Options()

    async def prepare(body: RequestOptions) -> tuple[Model, Options]:
        if body.version is None:
            model = registry.active(body.model)
        else:
            model = await registry.version(body.model, body.version)
        if len(body.model_fields_set) == 1:
            return model, no_options
        options = Options(
            top_k=body.top_k,
            threshold=body.threshold,
            allowed_intents=body.allowed_intents,
            explain=body.explain,
            show_examples=settings.show_examples,
        )
        model.validate(options)
        return model, options

    @api.post("/classify", response_model=Answer, responses=CLASSIFYING_ERRORS, tags=["Classify"])
    async def classify(body: ClassifyRequest, request: Request) -> bytes:
        """`probabilities` gives, highest first, the chance that the message contains each intent.
        They need not sum to 1. `intents` lists those at or above the threshold, and `intent` is
        the first of them, or null. `confidence` is the highest probability either way.
        """
        model, options = await prepare(body)
        return await classifier.one(model, body.text, options, _render, request.receive)

    @api.post(
        "/classify/batch",
        response_model=BatchResponse,
        responses=CLASSIFYING_ERRORS,
        tags=["Classify"],
    )
    async def classify_batch(body: BatchRequest, request: Request) -> bytes:
        """Each text gets the answer that it would get alone, all from one version."""
        model, options = await prepare(body)
        answers = await classifier.many(model, body.texts, options, _render, request.receive)
        return b'{"results":[%b]}' % b",".join(answers)

    return {
        "/classify": DirectRoute(ClassifyRequest, classify),
        "/classify/batch": DirectRoute(BatchRequest, classify_batch),
    }


def add_model_routes(api: FastAPI, registry: Registry) -> None:
    @api.get("/models", tags=["Models"])
    async def list_models() -> ModelList:
        """Every model, at the version being served."""
        entries = sorted(registry.entries.items())
        return ModelList(models=[ModelSummary(**_facts(registry, *pair)) for pair in entries])

    @api.get("/models/{name}", responses=errors(404, 429, 503), tags=["Models"])
    async def describe_model(name: str, version: str = "") -> ModelDetail:
        """One model, with its figures for each intent and its stored versions. `version` picks
        any of those in place of the one being served.
        """
        entry = registry.entry(name)
        if version:
            if version not in map(str, entry.versions):
                raise Refusal("model_not_found", f"{name!r} has no version {version[:20]!r}.")
            entry = replace(entry, model=await registry.version(name, int(version)))
        return ModelDetail(
            **_facts(registry, name, entry),
            versions=entry.versions,
            per_intent=entry.model.metadata.per_intent if entry.model else {},
        )


def add_operations_routes(api: FastAPI, registry: Registry, metrics: ServerMetrics) -> None:
    @api.get("/health/live", tags=["Operations"])
    async def live() -> Health:
        """The process answers."""
        return Health()

    @api.get("/health/ready", responses=errors(503), tags=["Operations"])
    async def ready() -> Health:
        """A model is loaded and warm."""
        registry.check_ready()
        return Health()

    # Not async: this reads every worker's files, so FastAPI should run it on a thread.
    @api.get("/metrics", response_class=PlainTextResponse, tags=["Operations"])
    def prometheus_metrics() -> Response:
        """Prometheus's text format, summed over the workers."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _render(answer: Answer) -> bytes:
    return orjson.dumps(answer.to_dict())


def _facts(registry: Registry, name: str, entry: Entry) -> dict[str, Any]:
    facts = {"name": name, "default": name == registry.default_name, "error": entry.error}
    if entry.model is None:
        return facts
    metadata = entry.model.metadata
    return facts | {
        "version": metadata.version,
        "intents": metadata.intents,
        "algorithm": metadata.options.algorithm,
        "encoder": metadata.encoder.name if metadata.encoder else None,
        "threshold": metadata.threshold,
        "metrics": metadata.metrics,
        "data_digest": metadata.data_digest,
        "trained_at": metadata.trained_at,
        "training_seconds": metadata.training_seconds,
    }
