"""Rasa's NLU protocol, so that a Rasa bot or a tool written for one can use this server."""

import re
from functools import partial
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request
from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, ValidationError

from app.classifier import Classifier
from app.gateway import DirectRoute
from app.openapi import CLASSIFYING_ERRORS, errors
from app.registry import Registry
from app.schemas import ModelName
from app.settings import Settings
from intentd.answer import Answer, Options

_PROTOCOL_VERSION = "3.6.0"
_RANKING_LENGTH = 10
# A button's payload: /intent, then optionally @confidence, then optionally {entities}.
_PAYLOAD = re.compile(r"/([^\s{@]+)(?:@(\d+(?:\.\d*)?|\.\d+))?\s*(\{.*)?", re.DOTALL)
_ENTITY_VALUES = TypeAdapter(dict[str, JsonValue])


class ParseRequest(BaseModel):
    """Other fields that Rasa's clients send, such as `message_id`, are ignored."""

    model_config = ConfigDict(
        strict=True, json_schema_extra={"examples": [{"text": "where is my order"}]}
    )

    text: str
    token: str | None = Field(default=None, description="The API key, as Rasa itself sends it.")
    model: ModelName = None


class RankedIntent(BaseModel):
    name: str
    confidence: float


class Entity(BaseModel):
    entity: str
    value: Any
    start: int
    end: int


class ParseResponse(BaseModel):
    text: str
    intent: RankedIntent
    intent_ranking: list[RankedIntent]
    entities: list[Entity] = Field(description="Only those in a button's payload.")
    response_selector: dict[str, Any] = Field(
        description="For retrieval intents (`faq/hours`): the full names, under `faq`."
    )


class RasaVersion(BaseModel):
    version: str = Field(description="The release of Rasa whose protocol is spoken.")
    minimum_compatible_version: str
    intentd: str


class RasaStatus(BaseModel):
    model_file: str = Field(description="NAME/VERSION.")
    model_id: str
    num_active_training_jobs: int


def add_rasa_routes(
    api: FastAPI, settings: Settings, registry: Registry, classifier: Classifier
) -> dict[str, DirectRoute]:
    no_options = Options()

    @api.post(
        "/model/parse", response_model=ParseResponse, responses=CLASSIFYING_ERRORS, tags=["Rasa"]
    )
    async def parse(body: ParseRequest, request: Request) -> bytes:
        """Classify as Rasa's NLU server does. Entities are not extracted."""
        model = registry.active(body.model or request.query_params.get("model"))
        if len(body.text) <= settings.max_text_length and (pressed := read_payload(body.text)):
            return pressed.model_dump_json().encode()
        render = partial(_render, body.text, settings.rasa_fallback_intent)
        return await classifier.one(model, body.text, no_options, render, request.receive)

    @api.get("/version", tags=["Rasa"])
    async def protocol_version() -> RasaVersion:
        """Clients read this before they send a key."""
        return RasaVersion(
            version=_PROTOCOL_VERSION, minimum_compatible_version="3.0.0", intentd=api.version
        )

    @api.get("/status", responses=errors(404, 503), tags=["Rasa"])
    async def status(model: Annotated[str, Query()] = "") -> RasaStatus:
        """The model that `/model/parse` uses."""
        metadata = registry.active(model).metadata
        name = f"{metadata.name}/{metadata.version}"
        return RasaStatus(model_file=name, model_id=name, num_active_training_jobs=0)

    return {"/model/parse": DirectRoute(ParseRequest, parse)}


def read_payload(text: str) -> ParseResponse | None:
    """The intent that a button names. The model need not know it: such intents have no examples."""
    match = _PAYLOAD.fullmatch(text.strip())
    if match is None:
        return None
    name, confidence, values = match.groups()
    start = text.find("{")
    try:
        named = _ENTITY_VALUES.validate_json(values or "{}")
    except ValidationError:
        named = {}  # As in Rasa, a fault in the entities does not lose the intent.
    entities = [
        Entity(entity=entity, value=value, start=start, end=start + len(values))
        for entity, listed in named.items()
        for value in (listed if isinstance(listed, list) else [listed])
    ]
    return _response(text, {name: min(float(confidence or 1), 1.0)}, entities, None)


def _render(text: str, fallback_name: str, answer: Answer) -> bytes:
    fallback = None
    if answer.intent is None:
        fallback = RankedIntent(name=fallback_name, confidence=1 - answer.confidence)
    return _response(text, answer.probabilities, [], fallback).model_dump_json().encode()


def _response(
    text: str,
    probabilities: dict[str, float],
    entities: list[Entity],
    fallback: RankedIntent | None,
) -> ParseResponse:
    """Rasa ranks `faq/hours` as `faq`, and looks for the rest under `response_selector`."""
    best: dict[str, float] = {}
    retrieval: dict[str, list[dict[str, Any]]] = {}
    for full_name, confidence in probabilities.items():
        name, slash, _ = full_name.partition("/")
        best.setdefault(name, confidence)
        if slash:
            choice = {"intent_response_key": full_name, "confidence": confidence}
            retrieval.setdefault(name, []).append(choice)
    selector: dict[str, Any] = {"all_retrieval_intents": sorted(retrieval)}
    for name, choices in retrieval.items():
        action = f"utter_{choices[0]['intent_response_key']}"
        selector[name] = {
            "response": {**choices[0], "utter_action": action},
            "ranking": choices[:_RANKING_LENGTH],
        }
    ranking = [fallback] if fallback else []
    ranking += [
        RankedIntent(name=name, confidence=best[name]) for name in [*best][:_RANKING_LENGTH]
    ]
    return ParseResponse(
        text=text,
        intent=ranking[0],
        intent_ranking=ranking,
        entities=entities,
        response_selector=selector,
    )
