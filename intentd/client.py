"""A typed client for an intentd server.

with Client("http://127.0.0.1:8000", api_key="...") as client:
    client.classify("where is my order").intent
"""

import asyncio
import json
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Generic, Self, TypedDict, TypeVar, Unpack
from urllib.parse import quote

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from intentd.answer import Answer
from intentd.errors import IntentdError
from intentd.wire import ErrorBody, ModelDetail, ModelList, ModelSummary

T = TypeVar("T")

# No route changes anything, so every request is safe to send again.
_RETRIED_STATUSES = frozenset({429, 502, 503, 504})
_FIRST_BACKOFF_SECONDS = 0.1


class ClientError(IntentdError):
    """A request failed, and retrying did not help or could not."""


class UnreachableError(ClientError):
    """The server could not be reached, or did not answer in time."""


class ResponseError(ClientError):
    """The server, or a proxy in front of it, answered with an error."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        self.request_id: str | None = response.headers.get("x-request-id")
        self.retry_after = _retry_after(response)
        try:
            fault = ErrorBody.model_validate_json(response.content).error
            self.code, message = fault.code, f"{fault.message} {fault.remedy}"
        except ValidationError:
            self.code = "unexpected_response"
            message = f"{response.url} answered {self.status}, and not as intentd does."
        super().__init__(message)


class ClassifyOptions(TypedDict, total=False):
    model: str | None
    version: int | None
    top_k: int | None
    threshold: float | None
    allowed_intents: Sequence[str] | None
    explain: bool


class _Batch(BaseModel):
    results: list[Answer]


_ANSWER = TypeAdapter(Answer)
_BATCH = TypeAdapter(_Batch)
_MODEL_LIST = TypeAdapter(ModelList)
_MODEL_DETAIL = TypeAdapter(ModelDetail)


@dataclass
class _Call(Generic[T]):
    """One request and its retries. It does no I/O, so both clients share it."""

    request: httpx.Request
    reply: TypeAdapter[T]
    retries: int
    max_wait: float
    failures: int = 0

    def result(self, response: httpx.Response) -> T:
        try:
            if response.is_success:
                return self.reply.validate_json(response.content)
        except ValidationError:
            pass
        raise ResponseError(response)

    def pause_after(self, error: httpx.RequestError | ResponseError) -> float:
        """The seconds to wait before the next try. Raises if there should not be one."""
        backoff = min(_FIRST_BACKOFF_SECONDS * 2.0**self.failures, self.max_wait)
        self.failures += 1
        asked = 0.0
        if isinstance(error, ResponseError):
            asked = error.retry_after or 0.0
            hopeless = error.status not in _RETRIED_STATUSES or asked > self.max_wait
            if hopeless or self.failures > self.retries:
                raise error
        # A server that was too slow would only be given the same work again.
        elif isinstance(error, httpx.ReadTimeout) or self.failures > self.retries:
            raise UnreachableError(
                f"No answer from {self.request.url}: {str(error) or type(error).__name__}. "
                "Check that the server is running, or give the client a longer timeout."
            ) from error
        # Clients that were refused together must not all return together.
        return asked + backoff * random.uniform(0.5, 1)


class _Base:
    _http: httpx.Client | httpx.AsyncClient

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 3,
        max_wait: float = 10,
    ) -> None:
        """`timeout` applies to each try. A `Retry-After` over `max_wait` seconds ends the tries."""
        headers = {"Authorization": f"Bearer {api_key}".encode()} if api_key else {}
        self._retries = retries
        self._max_wait = max_wait
        self._open(base_url=url, headers=headers, timeout=timeout)

    def _open(self, **settings: Any) -> None:
        raise NotImplementedError

    def _call(self, path: str, reply: TypeAdapter[T], **body: Any) -> _Call[T]:
        # Escaped, because UTF-8 cannot carry a lone surrogate.
        request = self._http.build_request(
            "POST" if body else "GET",
            path,
            content=json.dumps(body, default=list) if body else None,
            headers={"Content-Type": "application/json"},
        )
        return _Call(request, reply, self._retries, self._max_wait)


class Client(_Base):
    """Keeps its connections open, and may be shared between threads."""

    _http: httpx.Client

    def classify(self, text: str, **options: Unpack[ClassifyOptions]) -> Answer:
        return self._send(self._call("/classify", _ANSWER, text=text, **options))

    def classify_many(
        self, texts: Sequence[str], **options: Unpack[ClassifyOptions]
    ) -> list[Answer]:
        return self._send(self._call("/classify/batch", _BATCH, texts=texts, **options)).results

    def models(self) -> list[ModelSummary]:
        return self._send(self._call("/models", _MODEL_LIST)).models

    def model(self, name: str) -> ModelDetail:
        return self._send(self._call(f"/models/{quote(name, safe='')}", _MODEL_DETAIL))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, **settings: Any) -> None:
        self._http = httpx.Client(**settings)

    def _send(self, call: _Call[T]) -> T:
        while True:
            try:
                return call.result(self._http.send(call.request))
            except (httpx.RequestError, ResponseError) as error:
                time.sleep(call.pause_after(error))


class AsyncClient(_Base):
    """The same calls, for asyncio."""

    _http: httpx.AsyncClient

    async def classify(self, text: str, **options: Unpack[ClassifyOptions]) -> Answer:
        return await self._send(self._call("/classify", _ANSWER, text=text, **options))

    async def classify_many(
        self, texts: Sequence[str], **options: Unpack[ClassifyOptions]
    ) -> list[Answer]:
        batch = await self._send(self._call("/classify/batch", _BATCH, texts=texts, **options))
        return batch.results

    async def models(self) -> list[ModelSummary]:
        return (await self._send(self._call("/models", _MODEL_LIST))).models

    async def model(self, name: str) -> ModelDetail:
        return await self._send(self._call(f"/models/{quote(name, safe='')}", _MODEL_DETAIL))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _open(self, **settings: Any) -> None:
        self._http = httpx.AsyncClient(**settings)

    async def _send(self, call: _Call[T]) -> T:
        while True:
            try:
                return call.result(await self._http.send(call.request))
            except (httpx.RequestError, ResponseError) as error:
                await asyncio.sleep(call.pause_after(error))


def _retry_after(response: httpx.Response) -> float | None:
    """The header as seconds from now. It may be a number or a date."""
    value = response.headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
