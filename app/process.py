"""How the serving process uses its interpreter, threads and memory."""

import ctypes
import gc
import sys
from contextlib import suppress

from threadpoolctl import threadpool_limits

# A request regains the interpreter lock several times, and a busy scoring thread makes it wait
# this long for each. Python's own 5 ms would add tens of milliseconds to every answer.
_SWITCH_SECONDS = 0.0002
# At Python's 700, the objects of the requests in progress are walked over and over.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_OPEN_FILES = 65_536


def tune() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    # The products are small, and the lanes already use every core.
    threadpool_limits(1, user_api="blas")
    # What is imported lives for good, so no full collection need pause requests to walk it.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    _allow_more_connections()


def _allow_more_connections() -> None:
    """A full queue alone can hold the usual limit of 1,024, leaving none for a 429 or a probe."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def release_memory() -> None:
    """Give freed memory back to the system. glibc would keep a replaced model's for reuse."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
