import subprocess
import sys

from examples.chatbot import CONFIRMATIONS, HANDOVER, NOT_UNDERSTOOD, REPLIES
from tests.conftest import ROOT, clean_env
from tests.servers import free_port, running_server


def chat(url, messages, **env):
    return subprocess.run(
        [sys.executable, ROOT / "examples" / "chatbot.py", url],
        input="\n".join(messages),
        env=clean_env(**env),
        capture_output=True,
        text=True,
    )


def test_the_example_bot_holds_a_conversation(lexical_store):
    turns = [
        ("hello", REPLIES["greet"]),
        ("qzx vbnk", NOT_UNDERSTOOD),
        ("please cancel my order", REPLIES["cancel_order"]),
        ("no", CONFIRMATIONS["deny"]),
        ("please cancel my order", REPLIES["cancel_order"]),
        ("where is my parcel", REPLIES["order_status"]),
        ("cancel my order and give me a refund", f"{REPLIES['refund']} {REPLIES['cancel_order']}"),
        ("yes", CONFIRMATIONS["affirm"]),
        ("I forgot my password", HANDOVER),
    ]
    with running_server(lexical_store.root, api_key="s3cret") as server:
        result = chat(server.url, [message for message, _ in turns], INTENTD_API_KEY="s3cret")
    assert result.stdout.splitlines() == [reply for _, reply in turns], result.stderr


def test_the_example_bot_says_when_no_server_answers():
    result = chat(f"http://127.0.0.1:{free_port()}", ["hello"])
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith("Error: No answer from")
