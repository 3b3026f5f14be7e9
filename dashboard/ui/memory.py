"""Handing a replaced file's memory back to the system, which the allocators would otherwise keep."""

import ctypes
import gc
import sys
import threading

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
