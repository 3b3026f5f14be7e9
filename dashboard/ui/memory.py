"""Garbage collection, and returning a replaced file's memory to the operating system."""

import ctypes
import gc
import sys
import threading
from functools import cache

import pyarrow as pa

RELEASE_DELAY_SECONDS = 3.0
"""The current page references the old file until the next page has been rendered."""


def _release() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def release_soon() -> None:
    timer = threading.Timer(RELEASE_DELAY_SECONDS, _release)
    timer.daemon = True
    timer.start()


@cache
def freeze_imported_objects() -> None:
    """Exclude all existing objects from garbage collection.

    Streamlit collects garbage after every run, and scanning the libraries takes about 0.1 s. Call this before
    loading any user data, which could otherwise never be collected.
    """
    gc.collect()
    gc.freeze()
