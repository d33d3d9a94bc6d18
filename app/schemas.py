"""The bodies of intentd's own routes. `intentd.wire` has those that the client reads."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from intentd.answer import Answer

ModelName = Annotated[
    str | None,
    Field(min_length=1, max_length=200, description="The server's default model if left out."),
]
# A million wrong items would otherwise make a million error reports.
Strings = Annotated[list[str], Field(fail_fast=True)]


class RequestOptions(BaseModel):
    # A misspelt option is refused, where ignoring it would give a wrong answer without a word.
    model_config = ConfigDict(strict=True, extra="forbid")

    model: ModelName = None
    version: int | None = Field(
        default=None, ge=1, lt=2**31, description="Any stored version, in place of the active one."
    )
    top_k: int | None = Field(
        default=None, ge=1, lt=2**31, description="Keep only this many `probabilities`."
    )
    threshold: float | None = Field(
        default=None,
        gt=0,
        le=1,
        description="Accept intents at or above this probability, in place of the model's own.",
    )
    allowed_intents: Strings | None = Field(
        default=None, min_length=1, max_length=10_000, description="Consider only these intents."
    )
    explain: bool = Field(default=False, description="Say which words drove the leading intents.")


class ClassifyRequest(RequestOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "where is my order"}]})

    text: str


class BatchRequest(RequestOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"texts": ["hello", "where is my order"], "top_k": 3}]}
    )

    texts: Strings


class BatchResponse(BaseModel):
    results: list[Answer] = Field(description="One for each text, in order.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
