"""Which tests `make test-quick`, `make test` and `make test-slow` run, and the databases that run SQL."""

import pytest

from tests.databases import in_duckdb, in_sqlite, postgresql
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
    "views/test_exported_rule.py",
)
"""Paths under tests/ that take about ten seconds or more."""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(item.path.is_relative_to(ROOT / "tests" / path) for path in NOT_QUICK):
            item.add_marker("thorough")
        if item.path.is_relative_to(ROOT / "tests/browser") and item.originalname != MAIN_DRAG_TEST:
            item.add_marker("slow")


@pytest.fixture(
    scope="module", params=["duckdb", "sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
)
def database(request):
    """A function from a query and an Arrow table to the columns of the result, by name."""
    if request.param == "postgresql":
        with postgresql() as run:
            yield run
    else:
        yield {"duckdb": in_duckdb, "sqlite": in_sqlite}[request.param]
