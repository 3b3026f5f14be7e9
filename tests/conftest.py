"""Which tests `make test-quick`, `make test` and `make test-slow` run."""

import pytest

from tests.shared import ROOT

MAIN_DRAG_TEST = "test_metrics_and_plots_update_during_a_drag"
NOT_QUICK = (
    "browser",
    "breakeven/test_engine_agreement.py",
    "breakeven/test_engines.py",
    "breakeven/test_weights.py",
    "defaults/test_experiments.py",
    "defaults/test_thresholds.py",
    "lessons/test_classroom.py",
    "lessons/test_unbreakable.py",
    "metrics/text/test_real_models.py",
    "ui/test_remedies.py",
    "views/test_every_page.py",
)
"""Paths under tests/ that take about ten seconds or more."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.path.is_relative_to(ROOT / "tests" / path) for path in NOT_QUICK):
            item.add_marker("thorough")
        if item.path.is_relative_to(ROOT / "tests/browser") and item.originalname != MAIN_DRAG_TEST:
            item.add_marker("slow")
