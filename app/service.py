"""The parts of the service, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from app import logs, process
from app.classifier import Classifier
from app.errors import Refusal
from app.gateway import Gateway
from app.metrics import ServerMetrics
from app.openapi import complete_document
from app.pages import add_pages
from app.rasa import add_rasa_routes
from app.registry import Registry
from app.review import ReviewLog
from app.routes import add_classifying_routes, add_model_routes, add_operations_routes
from app.settings import Settings


def create_app(settings: Settings) -> ASGIApp:
    logs.start()
    metrics = ServerMetrics()
    registry = Registry(settings, metrics)
    review = ReviewLog(settings.review_log, settings) if settings.review_log else None
    classifier = Classifier(settings, metrics, review)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        process.tune()
        registry.refresh()
        process.release_memory()
        try:
            registry.check_ready()
            logs.log("info", "ready", default_model=registry.default_name)
        except Refusal as refusal:
            logs.log("warning", "not_ready", message=f"{refusal} {refusal.remedy}")
        chores = [asyncio.create_task(registry.watch())]
        if review:
            chores.append(asyncio.create_task(review.keep_flushing()))
        yield
        for chore in chores:
            chore.cancel()
        classifier.close()
        if review:
            review.flush()
        logs.log("info", "stopped")
        logs.flush()

    api = FastAPI(
        title="intentd",
        summary="Which intents a chatbot message contains, and how sure that is.",
        version=version("intentd"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _pass_up, Exception: _pass_up},
    )
    direct = add_classifying_routes(api, settings, registry, classifier)
    add_model_routes(api, registry)
    add_operations_routes(api, registry, metrics)
    direct |= add_rasa_routes(api, settings, registry, classifier)
    add_pages(api)
    complete_document(api, settings)

    gateway = Gateway(api, direct, settings, metrics)
    if not settings.origins:
        return gateway
    return CORSMiddleware(
        gateway,
        allow_origins=settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["Authorization", "X-API-Key", "X-Request-ID"],
        expose_headers=["Retry-After", "X-Request-ID"],
    )


async def _pass_up(request: Request, error: Exception) -> Response:
    """Leave every failure to the gateway, so that all errors share one body."""
    if not isinstance(error, HTTPException):
        raise error
    if error.status_code == 405:
        allow = (error.headers or {}).get("Allow", "GET")
        raise Refusal("method_not_allowed", f"This route does not take {request.method}.", allow)
    raise Refusal("not_found", "There is no such route.")
