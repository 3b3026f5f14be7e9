"""The package's docstrings, and what happens when a user's module shadows one of ours."""

import doctest
import inspect
import os
import subprocess
import sys

import pytest

import breakeven
from tests.shared import ROOT

EXPORTS = [getattr(breakeven, name) for name in breakeven.__all__ if name != "__version__"]
METHODS = [
    method
    for exported in filter(inspect.isclass, EXPORTS)
    for name, method in inspect.getmembers(exported, inspect.isfunction)
    if not name.startswith("_")
]


@pytest.mark.parametrize("public", [*EXPORTS, *METHODS], ids=lambda public: public.__qualname__)
def test_a_public_name_documents_its_parameters_and_has_an_example_that_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = inspect.getdoc(public)
    parameters = set(inspect.signature(public).parameters) - {"self"} if inspect.isfunction(public) else set()
    assert {line.partition(" :")[0].lstrip("*") for line in docstring.splitlines()} >= parameters
    example = doctest.DocTestParser().get_doctest(docstring, {}, public.__qualname__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("name", ["metrics.py", "dashboard.py", "metrics/__init__.py"])
def test_a_module_that_shadows_ours_is_named_and_not_run(name, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("raise SystemExit('it ran')")
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", "import breakeven"]
    stderr = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stderr
    assert stderr.splitlines()[-1].startswith(f"ImportError: '{tmp_path / name}' hides Breakeven's own")
