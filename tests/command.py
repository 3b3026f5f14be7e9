"""Running the `breakeven` command in this process."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from dashboard.command.cli import main


def run(*arguments):
    """The exit status, standard output and standard error."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue(), err.getvalue()


def scored(*arguments):
    status, out, err = run("score", *arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)
