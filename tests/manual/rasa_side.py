"""The half of `rasa_check` that runs under Rasa's Python: `rasa_side.py URL KEY`."""

import asyncio
import sys

import rasa
from rasa.core.actions.action import ActionRetrieveResponse
from rasa.core.channels import CollectingOutputChannel, UserMessage
from rasa.core.http_interpreter import RasaNLUHttpInterpreter
from rasa.core.nlg import TemplatedNaturalLanguageGenerator
from rasa.shared.core.domain import Domain
from rasa.shared.core.events import UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.utils.endpoints import EndpointConfig

EXPECTED = {
    "hello there": "greet",
    "where is my parcel right now?": "order_status",
    "I want my money back": "refund",
    "please cancel my order": "cancel_order",
    "do you have a promo code": "faq",
    "qzx vbnk": "nlu_fallback",
    '/affirm{"x": 1}': "affirm",
}


async def parse(url, token, text):
    interpreter = RasaNLUHttpInterpreter(EndpointConfig(url, token=token))
    async with interpreter.session:
        return await interpreter.parse(UserMessage(text))


async def retrieved_response(parsed):
    """What Rasa's own action says for a retrieval intent."""
    domain = Domain.from_dict({"responses": {"utter_faq/discount": [{"text": "Use WELCOME."}]}})
    uttered = UserUttered(parsed["text"], parsed["intent"], parsed["entities"], parsed)
    tracker = DialogueStateTracker.from_events("user", [uttered])
    generator = TemplatedNaturalLanguageGenerator(domain.responses)
    action = ActionRetrieveResponse("utter_faq")
    return (await action.run(CollectingOutputChannel(), generator, tracker, domain))[0].text


async def main(url, token):
    parsed = {text: await parse(url, token, text) for text in EXPECTED}
    for text, intent in EXPECTED.items():
        print(f"{text!r}: {parsed[text]['intent']}")
        assert parsed[text]["intent"]["name"] == intent
    assert [(e["entity"], e["value"]) for e in parsed['/affirm{"x": 1}']["entities"]] == [("x", 1)]
    assert await retrieved_response(parsed["do you have a promo code"]) == "Use WELCOME."
    assert (await parse(url, "wrong", "hello there"))["intent"]["name"] == ""
    print(f"Rasa {rasa.__version__} got the right intents, and none with a wrong token.")


asyncio.run(main(*sys.argv[1:]))
