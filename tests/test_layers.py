"""Data goes one way, and only the outer layer knows Streamlit."""

import ast
import sys

import pytest

from tests.shared import ROOT

ORDER = ["intake", "analysis", "live", "charts", "tasks", "report", "ui", "lessons", "views"]
MAY_USE_STREAMLIT = {"app", "launcher", "ui", "views", "lessons"}
SOURCES = sorted([*(ROOT / "metrics").rglob("*.py"), *(ROOT / "dashboard").rglob("*.py")])


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def faults(path):
    package, layer = path.relative_to(ROOT).with_suffix("").parts[:2]
    for name in imported(path):
        if package == "metrics":
            allowed = name[0] in {"metrics", "numpy", *sys.stdlib_module_names} or (name[0], layer) == (
                "ot",
                "text",
            )
        elif name[0] == "streamlit":
            allowed = layer in MAY_USE_STREAMLIT
        elif name[0] == "dashboard" and name[1] in ORDER and layer in ORDER:
            allowed = ORDER.index(name[1]) <= ORDER.index(layer)
        else:
            allowed = name[0] not in ("pickle", "sklearn")
        if not allowed:
            yield ".".join(name)
    if layer != "ui" and "session_state" in path.read_text(encoding="utf-8"):
        yield "st.session_state"


def test_imports_go_one_way():
    assert {str(path.relative_to(ROOT)): found for path in SOURCES if (found := list(faults(path)))} == {}


@pytest.mark.parametrize("path", sorted((ROOT / "dashboard").glob("[a-z]*")), ids=lambda path: path.stem)
def test_no_module_shadows_another_when_streamlit_puts_the_folder_on_the_path(path):
    assert path.stem not in {"metrics", *sys.stdlib_module_names}
