"""The HTTP bodies that the server writes and the client reads, apart from `Answer`."""

from datetime import datetime

from pydantic import BaseModel, Field

from intentd.metadata import IntentMetrics, Metrics


class ModelSummary(BaseModel):
    """A model as it is being served. If no version of it loads, `error` says why."""

    name: str
    default: bool = Field(description="Whether it answers requests that name no model.")
    error: str | None = Field(description="Why the version marked active is not being served.")
    version: int | None = None
    intents: list[str] = []
    algorithm: str | None = None
    encoder: str | None = None
    threshold: float | None = None
    metrics: Metrics | None = None
    data_digest: str | None = None
    trained_at: datetime | None = None
    training_seconds: float | None = None


class ModelDetail(ModelSummary):
    versions: list[int] = Field(description="Every stored version. A request may ask for any.")
    per_intent: dict[str, IntentMetrics] = {}


class ModelList(BaseModel):
    models: list[ModelSummary]


class Fault(BaseModel):
    code: str = Field(description="Stable, so that programs can branch on it.")
    message: str = Field(description="What went wrong.")
    remedy: str = Field(description="What to do about it.")


class ErrorBody(BaseModel):
    error: Fault
