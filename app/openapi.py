"""What FastAPI cannot see for itself: the gateway's errors and keys, and this server's limits."""

from typing import Any

from fastapi import FastAPI

from app.access import is_open
from app.errors import CODES
from app.settings import Settings
from intentd.wire import ErrorBody

Responses = dict[int | str, dict[str, Any]]


def _codes(status: int) -> str:
    return ", ".join(f"`{code}`" for code, (given, _) in CODES.items() if given == status)


def errors(*statuses: int) -> Responses:
    return {status: {"model": ErrorBody, "description": _codes(status)} for status in statuses}


CLASSIFYING_ERRORS = errors(400, 404, 408, 413, 422, 429, 503)


def complete_document(api: FastAPI, settings: Settings) -> None:
    """Extend `api.openapi`. The document is built on first use, which keeps the start quick."""
    generate = api.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        _add_limits(document["components"]["schemas"], settings)
        for path, operations in document["paths"].items():
            for operation in operations.values():
                if "requestBody" not in operation:
                    operation["responses"].pop("422", None)  # Any string is a valid parameter.
                if not is_open(path):
                    _add_access(operation, settings)
        if settings.keys:
            document["components"]["securitySchemes"] = {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
            }
        return document

    api.openapi = openapi  # type: ignore[method-assign]


def _add_limits(schemas: dict[str, Any], settings: Settings) -> None:
    texts = schemas["BatchRequest"]["properties"]["texts"]
    texts["maxItems"] = settings.max_batch_size
    singles = [schemas[name]["properties"]["text"] for name in ("ClassifyRequest", "ParseRequest")]
    for text in (texts["items"], *singles):
        text["maxLength"] = settings.max_text_length
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)


def _add_access(operation: dict[str, Any], settings: Settings) -> None:
    if settings.keys:
        operation["security"] = [{"bearer": []}, {"header": []}]
    status = 401 if settings.keys else 403
    operation["responses"][str(status)] = {
        "description": _codes(status),
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorBody"}}},
    }
