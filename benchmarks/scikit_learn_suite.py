"""Run scikit-learn's own metric tests on our functions: python -m benchmarks.scikit_learn_suite

The tests come from the installed package. With --failures, the failing tests are also listed.
"""

import contextlib
import functools
import io
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Generator
from typing import Any
from unittest import mock

import pytest
import sklearn.metrics

import metrics
from benchmarks.timing import print_table

MODULES = (
    "tests.test_classification",
    "tests.test_common",
    "tests.test_ranking",
    "tests.test_regression",
    "cluster.tests.test_supervised",
    "cluster.tests.test_common",
)


class OutcomeRecorder:
    """A pytest plugin that records the outcome of each test that calls one of our functions."""

    def __init__(self) -> None:
        self.called = False
        self.outcomes: Counter[tuple[str, str]] = Counter()
        self.failures: list[str] = []

    def watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **keywords: Any) -> Any:
            self.called = True
            return function(*args, **keywords)

        return call

    def pytest_runtest_setup(self) -> None:
        self.called = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if report.when == "call" and self.called:
            module = item.module.__name__.removeprefix("sklearn.metrics.")
            self.outcomes[module, report.outcome] += 1
            if report.failed:
                self.failures.append(
                    f"- {module} {item.name}: {' '.join(call.excinfo.exconly().split()):.200}"
                )
        return report


def run() -> OutcomeRecorder:
    recorder, raises = OutcomeRecorder(), pytest.raises
    with contextlib.ExitStack() as stack:
        # The tests import from these two packages. scikit-learn's internals do not, so they are unaffected.
        for package in (sklearn.metrics, sklearn.metrics.cluster):
            for name in set(metrics.__all__) & set(package.__all__):
                stack.enter_context(
                    mock.patch.object(package, name, recorder.watched(getattr(metrics, name)))
                )
        stack.enter_context(mock.patch("pytest.warns", lambda *_, **__: contextlib.nullcontext([])))
        stack.enter_context(mock.patch("pytest.raises", lambda *args, match=None: raises(*args)))
        # Run outside this project, so that its pytest settings do not apply.
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        output = stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        names = [f"sklearn.metrics.{module}" for module in MODULES]
        status = pytest.main(["-q", "--tb=no", "-p", "no:cacheprovider", "--pyargs", *names], [recorder])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(output.getvalue())
    return recorder


def main() -> None:
    recorder = run()
    rows = [
        (f"`{name}`", recorder.outcomes[name, "passed"], recorder.outcomes[name, "failed"])
        for name in MODULES
    ]
    rows.append(("All", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print_table(
        [f"Tests of `sklearn.metrics` {sklearn.__version__}", "Passed", "Failed", "Share passed"],
        [
            (name, f"{passed:,}", f"{failed:,}", f"{passed / (passed + failed):.1%}")
            for name, passed, failed in rows
        ],
    )
    if "--failures" in sys.argv:
        print(*recorder.failures, sep="\n")


if __name__ == "__main__":
    main()
