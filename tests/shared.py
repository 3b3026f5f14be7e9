"""Public files with known answers. They live beside the checkout, and are never copied into it."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def unavailable(why):
    """Skip for want of something optional; under CI nothing is optional."""
    if os.environ.get("CI"):
        pytest.fail(why)
    pytest.skip(why, allow_module_level=True)


def shared(relative):
    path = SHARED / relative
    if not path.exists():
        unavailable(f"the reference data is not beside the checkout: ../shared/{relative}")
    return path
