"""Rasa's own client against a real server: `python -m tests.manual.rasa_check RASA_PYTHON`.

Rasa 3.6 needs Python 3.10, so it lives in an environment of its own:

    python3.10 -m venv rasa-env && rasa-env/bin/pip install 'rasa==3.6.*'
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from intentd.store import Store
from tests.conftest import SHOP_CSV, bot_examples, clean_env, train_into
from tests.servers import running_server
from training.examples import Example

RETRIEVAL = {"discount": "faq/discount", "shipping_options": "faq/shipping"}


def main(rasa_python):
    examples = [
        Example(row.text, tuple(RETRIEVAL.get(name, name) for name in row.intents))
        for row in bot_examples(SHOP_CSV)
    ]
    with tempfile.TemporaryDirectory() as folder:
        train_into(Store(Path(folder)), "shop", examples)
        with running_server(folder, api_key="s3cret") as server:
            script = Path(__file__).with_name("rasa_side.py")
            env = clean_env(RASA_TELEMETRY_ENABLED="false")
            subprocess.run([rasa_python, script, server.url, "s3cret"], env=env, check=True)
            assert "s3cret" not in server.log()


if __name__ == "__main__":
    main(sys.argv[1])
