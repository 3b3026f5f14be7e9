"""Collecting garbage, and handing back a replaced file's memory, which allocators would otherwise keep."""

import ctypes
import gc
import sys
import threading
from functools import cache

import pyarrow as pa

GRACE = 3.0
"""Seconds. The page that is on show holds the old file until the next one has been drawn."""


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def release_soon() -> None:
    timer = threading.Timer(GRACE, _release)
    timer.daemon = True
    timer.start()


@cache
def exempt_modules() -> None:
    """Streamlit collects garbage after every run, and would spend a tenth of a second on the libraries.

    This must come before any visitor's data, since what is alive now is never looked at again.
    """
    gc.collect()
    gc.freeze()
