"""A write that fails leaves the earlier files intact, and names the path and the cause."""

import errno
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import breakeven
from tests.command import run
from tests.shared import ROOT

HOMEWORK = ["worksheets", "--lesson", "auc", "--variants", "2"]


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "rows.csv").write_text("truth,score\n1,0.9\n1,0.6\n0,0.7\n0,0.2\n")
    return tmp_path / "rows.csv"


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@contextmanager
def files_limited_to(size):
    """Make the system fail a write part of the way through, as a full disk does."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def command(*arguments, stdout):
    words = [sys.executable, "-m", "dashboard.command.cli", *map(str, arguments)]
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run(
        words, cwd=ROOT, env=environment, stdout=stdout, stderr=subprocess.PIPE, check=False
    )


def test_a_failed_report_keeps_the_old_one(rows, out):
    (report := out / "report.html").write_text("last week")
    with files_limited_to(100):
        status, _, error = run("report", rows, "-o", report)
    assert (status, error) == (2, f"breakeven: Cannot write '{report}': File too large.\n")
    assert contents(out) == {"report.html": b"last week"}


@pytest.mark.parametrize("method", ["save_report", "save_decision"])
def test_a_failed_save_in_python_keeps_the_old_file(method, rows, out):
    (path := out / "saved").write_text("last week")
    save = getattr(breakeven.evaluate(rows), method)
    with pytest.raises(ValueError, match=r"Cannot write '.*saved': File too large"), files_limited_to(100):
        save(path)
    assert contents(out) == {"saved": b"last week"}


def test_a_failed_course_leaves_no_folder(out):
    with files_limited_to(1_000_000):
        status, _, error = run("lessons", "--lesson", "perplexity", "-o", out / "new" / "course")
    assert (status, "File too large" in error, [*out.iterdir()]) == (2, True, [])


def test_a_key_that_cannot_be_written_keeps_the_old_worksheets(out):
    run(*HOMEWORK, "-o", out)
    (out / "key.html").unlink()
    (out / "key.html").symlink_to("/dev/full")
    before = contents(out)
    status, _, error = run(*HOMEWORK, "-o", out, "--seed", "2")
    assert (status, error) == (2, f"breakeven: Cannot write '{out}/key.html': No space left on device.\n")
    assert contents(out) == before


@pytest.mark.parametrize("existing", [True, False])
def test_a_key_that_cannot_be_renamed_rolls_the_worksheets_back(existing, out, monkeypatch):
    if existing:
        run(*HOMEWORK, "-o", out)
    before, rename = contents(out), Path.replace

    def refuse_the_key(source, target):
        if target.name == "key.html":
            raise OSError(errno.EBUSY, "Device or resource busy")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", refuse_the_key)
    assert (run(*HOMEWORK, "-o", out, "--seed", "2")[0], contents(out)) == (2, before)


def test_links_and_permissions_are_kept_and_a_new_file_follows_the_umask(rows, out):
    (target := out / "target.html").write_text("last week")
    target.chmod(0o640)
    (link := out / "link.html").symlink_to("target.html")
    (out / "plain").touch()
    assert run("report", rows, "-o", link)[0] == run("report", rows, "-o", out / "new.html")[0] == 0
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert target.read_text(encoding="utf-8").rstrip().endswith("</html>")
    assert (out / "new.html").stat().st_mode == (out / "plain").stat().st_mode
    assert contents(out).keys() == {"target.html", "link.html", "plain", "new.html"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/report.html", "No such file or directory"),
        ("out", "Is a directory"),
        ("rows.csv/report.html", "Not a directory"),
        ("loop", "Too many levels of symbolic links"),
        ("x" * 300, "File name too long"),
    ],
    ids=lambda text: text[:20],
)
def test_the_path_is_checked_before_the_data_is_read(name, cause, rows, out, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    _, _, error = run("report", rows, "--truth", "no such column", "-o", tmp_path / name)
    assert error == f"breakeven: Cannot write '{tmp_path / name}': {cause}.\n"


def test_the_folder_is_checked_before_the_course_is_built(rows, monkeypatch):
    monkeypatch.setattr(
        "dashboard.command.classroom.course_files", lambda *_: pytest.fail("The course was built.")
    )
    assert run("lessons", "-o", rows / "course")[2].endswith("course': Not a directory.\n")


def test_standard_output_gets_the_report_and_nothing_else(rows, out):
    piped = command("report", rows, "-o", "/dev/stdout", stdout=subprocess.PIPE).stdout
    with (out / "redirected.html").open("w+b") as file:
        command("report", rows, "-o", "/dev/stdout", stdout=file)
        redirected = file.read()
    for page in (piped, redirected):
        assert page.lower().startswith(b"<!doctype html>") and page.rstrip().endswith(b"</html>")


@pytest.mark.parametrize("option", ["--json", "--help"])
def test_a_full_standard_output_is_reported_once(option, rows):
    with Path("/dev/full").open("wb") as full:
        done = command(*(["score", rows] if option == "--json" else []), option, stdout=full)
    assert done.stderr == b"breakeven: Cannot write to standard output: No space left on device.\n"
    assert done.returncode == 2
