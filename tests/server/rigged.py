"""`intentd` with a real model that some texts hold up or break, so that tests need no timing.

A text that starts `hold PATH` occupies a scoring thread until PATH exists, and creates
PATH.started first. A text with `boom` in it fails. Each batch's size goes to the file that
BATCH_LOG names. No text that starts with `queued` is answered on the event loop.
"""

import asyncio
import os
import time
from pathlib import Path

from app.express import Express
from cli.main import main
from intentd.model import Model

score, submit = Model.score, Express.submit


def rigged_score(model, texts):
    with Path(os.environ["BATCH_LOG"]).open("a") as log:
        print(len(texts), file=log)
    for text in (getattr(one, "text", one) for one in texts):
        if "boom" in text:
            raise KeyError(text)
        if text.startswith("hold "):
            gate = Path(text.split()[1])
            gate.with_suffix(".started").touch()
            while not gate.exists():
                time.sleep(0.005)
    return score(model, texts)


def rigged_submit(express, model, text, finish):
    if text.startswith(("hold ", "queued")):
        return asyncio.sleep(0)
    return submit(express, model, text, finish)


if __name__ == "__main__":
    Model.score = rigged_score
    Express.submit = rigged_submit
    main()
