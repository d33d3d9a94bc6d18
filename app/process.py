"""How the serving process uses its interpreter, threads and memory."""

import ctypes
import gc
import sys

from threadpoolctl import threadpool_limits

# A request regains the interpreter lock several times, and a busy scoring thread makes it wait
# this long for each. Python's own 5 ms would add tens of milliseconds to every answer.
_SWITCH_SECONDS = 0.0002


def tune() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The products are small, and the lanes already use every core.
    threadpool_limits(1, user_api="blas")
    # What is imported lives for good, so no full collection need pause requests to walk it.
    gc.freeze()


def release_memory() -> None:
    """Give freed memory back to the system. glibc would keep a replaced model's for reuse."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
