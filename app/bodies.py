"""Request bodies: read within their limits, then parsed and validated in one pass."""

import asyncio
import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.types import Message, Receive

from app.errors import Refusal
from app.settings import Settings

Body = TypeVar("Body", bound=BaseModel)

# All the uploads in progress together may hold as much memory as this many of the largest size.
_MAX_FULL_UPLOADS = 8
_MAX_FAULTS_SHOWN = 5
_MAX_FAULTS_READ = 1_000


class BodyReader:
    def __init__(self, settings: Settings) -> None:
        self._seconds = settings.upload_seconds
        self._room = _MAX_FULL_UPLOADS * settings.max_body_bytes

    async def read(self, receive: Receive, declared_size: bytes | None, limit: int) -> bytes:
        if declared_size is not None and int(declared_size) > limit:
            raise _too_large(limit)
        message = await receive()
        body: bytes | None = message.get("body")
        if body is not None and len(body) <= limit and not message.get("more_body"):
            return body
        try:
            async with asyncio.timeout(self._seconds):
                return await self._read_parts(message, receive, limit)
        except TimeoutError:
            raise Refusal(
                "upload_timeout", f"The body did not arrive within {self._seconds:g} s."
            ) from None

    async def _read_parts(self, message: Message, receive: Receive, limit: int) -> bytes:
        body = bytearray()
        try:
            while message["type"] != "http.disconnect":
                part = message.get("body", b"")
                body += part
                self._room -= len(part)
                if len(body) > limit:
                    raise _too_large(limit)
                if not message.get("more_body"):
                    return bytes(body)
                if self._room < 0:
                    raise Refusal("overloaded", "Too many large bodies are being uploaded.")
                message = await receive()
            raise Refusal("client_gone", "The client closed the connection.")
        finally:
            self._room += len(body)


def parse(kind: type[Body], body: bytes) -> Body:
    """Every body is JSON, whatever its content type says: some Rasa clients send none."""
    try:
        try:
            parsed: Body = kind.__pydantic_validator__.validate_json(body)
        except ValidationError as error:
            if not _is_malformed(error):
                raise
            parsed = kind.model_validate_json(_well_formed(body))
    except ValidationError as error:
        code = "invalid_json" if _is_malformed(error) else "invalid_request"
        raise Refusal(code, _summary(error)) from None
    return parsed


def _well_formed(body: bytes) -> str:
    """The same JSON with each lone surrogate replaced by U+FFFD, so that offsets still hold.

    Clients that cut UTF-16 text in the middle of an emoji send these, and pydantic refuses them.
    """
    try:
        text = json.dumps(json.loads(body), ensure_ascii=False)
    except RecursionError:
        raise Refusal("invalid_json", "The body is nested too deeply.") from None
    except ValueError as error:
        raise Refusal("invalid_json", f"The body is not JSON: {error}.") from None
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_malformed(error: ValidationError) -> bool:
    return error.error_count() == 1 and error.errors()[0]["type"] == "json_invalid"


def _summary(error: ValidationError) -> str:
    if error.error_count() > _MAX_FAULTS_READ:
        return f"The body has {error.error_count():,} unknown or invalid fields."
    return " ".join(
        f"{'.'.join(map(str, fault['loc']))[:100] or 'body'}: {fault['msg']}."
        for fault in error.errors()[:_MAX_FAULTS_SHOWN]
    )


def _too_large(limit: int) -> Refusal:
    return Refusal("body_too_large", f"The body is over the limit of {limit:,} bytes.")
