"""A shop's chatbot in the terminal. Start `intentd demo`, and then:

    python examples/chatbot.py [URL]

It answers every request in a message, asks before it cancels an order, and admits it when it does
not understand. If the server has a key, put it in INTENTD_API_KEY.
"""

import os
import sys

from intentd import Client, ClientError

MODEL = "shop"
REPLIES = {
    "greet": "Hello! I can track, cancel or refund an order.",
    "order_status": "Your order is on its way, and should arrive tomorrow.",
    "cancel_order": "Shall I cancel your order?",
    "refund": "A refund reaches your card within five days.",
    "thanks": "You are welcome.",
    "goodbye": "Goodbye!",
}
CONFIRMATIONS = {"affirm": "Your order is cancelled.", "deny": "Your order stays as it is."}
HANDOVER = "I will pass that on to a person."
NOT_UNDERSTOOD = "Sorry, I did not understand. I can track, cancel or refund an order."


class Conversation:
    """intentd keeps no dialogue state, so the bot remembers what it has asked."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._confirming = False

    def reply(self, message: str) -> str:
        if self._confirming:
            answer = self._client.classify(message, model=MODEL, allowed_intents=[*CONFIRMATIONS])
            self._confirming = False
            # Anything but a plain yes or no is a change of subject.
            if len(answer.intents) == 1:
                return CONFIRMATIONS[answer.intents[0]]
        intents = self._client.classify(message, model=MODEL).intents
        self._confirming = "cancel_order" in intents
        intents.sort(key=lambda intent: intent == "cancel_order")  # The question comes last.
        replies = dict.fromkeys(REPLIES.get(intent, HANDOVER) for intent in intents)
        return " ".join(replies) or NOT_UNDERSTOOD


def main(url: str = "http://127.0.0.1:8000") -> None:
    print("Type a message. Ctrl-D ends the chat.", file=sys.stderr)
    with Client(url, api_key=os.environ.get("INTENTD_API_KEY")) as client:
        conversation = Conversation(client)
        for line in sys.stdin:
            try:
                print(conversation.reply(line.strip()), flush=True)
            except ClientError as error:
                sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
