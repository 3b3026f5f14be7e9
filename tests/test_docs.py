"""The docs' examples run, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.command import run
from tests.shared import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "sample_data/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(language):
    for page in PAGES:
        found = re.findall(
            rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
        )
        yield from ((f"{page.name}-{i}", block) for i, block in enumerate(found))


def commands():
    """Those that read a sample, and need no model."""
    lines = (line for _, block in blocks("sh") for line in block.splitlines())
    return [line for line in lines if re.match(r"breakeven (score|report) sample_data/(?!.*bertscore)", line)]


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", [pytest.param(code, id=name) for name, code in blocks("python")])
def test_a_python_example_runs_and_shows_something(code, in_a_clone, capsys):
    exec(code, {})
    assert "assert " in code or capsys.readouterr().out


@pytest.mark.parametrize("command", commands())
def test_a_command_example_succeeds(command, in_a_clone):
    status, out, err = run(*shlex.split(command, comments=True)[1:])
    assert (status, err, bool(out)) == (0, "", True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
