"""Interrupt a change to the store at each of its file operations in turn.

    python -m tests.interrupt STORE OUT publish|first|activate|prune kill|full

OUT/N is a copy of STORE after the change was stopped at its Nth operation. The last one finished.
"""

import errno
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import filelock  # noqa: F401 (imported now, so that its files do not count as operations)
import joblib  # noqa: F401

from intentd.errors import StoreError
from intentd.pruning import prune
from intentd.store import Store

WRITES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir"}
FINISHED, REFUSED, SURVIVED = 0, 3, 4


def change(store, action, model, fault, step):
    operations = itertools.count(1)
    struck = []

    def strike(event, arguments):
        opens_to_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (opens_to_write or event in WRITES) and next(operations) == step:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            struck.append(event)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    sys.addaudithook(strike)
    try:
        if action == "activate":
            store.activate("shop", 1)
        elif action == "prune":
            prune(store, keep=1)
        else:
            store.publish("shop", model)
    except StoreError:
        return REFUSED
    return SURVIVED if struck else FINISHED


def main(source, out, action, fault):
    model = Store(Path(source)).load("shop")
    for step in itertools.count(1):
        store = Store(Path(out) / str(step))
        if action != "first":
            shutil.copytree(source, store.root)
        if (child := os.fork()) == 0:
            os._exit(change(store, action, model, fault, step))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status == FINISHED:
            return
        assert status in (REFUSED, SURVIVED, -signal.SIGKILL), f"step {step} ended with {status}"


if __name__ == "__main__":
    main(*sys.argv[1:])
