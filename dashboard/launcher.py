"""Starts Streamlit on the app, in this process, so that the working folder never shadows our packages."""

import os
import socket
import sys
from pathlib import Path

from streamlit.web import cli

from dashboard.errors import InputError
from dashboard.intake.source import FILE_VARIABLE
from dashboard.ui.privacy import keep_private
from dashboard.ui.store import KEEP_MINUTES, MEMORY_MB, limit

APP = Path(__file__).with_name("app.py")
THIS_MACHINE = ("127.0.0.1", "localhost", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")


def _check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error}). Pass another --host or --port."
        ) from error


def streamlit_options(host: str | None, port: int | None, *, browser: bool) -> list[str]:
    """What differs from .streamlit/config.toml."""
    options = [] if browser else ["--server.headless=true"]
    if port is not None:
        options.append(f"--server.port={port}")
    if host is not None:
        options.append(f"--server.address={host}")
    if host and host not in THIS_MACHINE and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        names = ["*"] if host in EVERY_ADDRESS else [host, socket.gethostname(), *THIS_MACHINE]
        options += [f"--server.allowedHosts={name}" for name in names]
    return options


def launch(file: Path | None, host: str | None, port: int | None, *, browser: bool) -> None:
    if file is not None:
        if not file.exists():
            raise InputError(
                f"There is no file '{file}'. Check the path; the commands are 'score' and 'report'."
            )
        os.environ[FILE_VARIABLE] = str(file.resolve())
    for variable in (KEEP_MINUTES, MEMORY_MB):
        limit(variable)
    _check_address(host or THIS_MACHINE[0], port or 0)
    if host and host not in THIS_MACHINE:
        print(f"Breakeven has no login: anyone who can reach {host} can use it.", file=sys.stderr)
    keep_private()
    cli.main(["run", str(APP), *streamlit_options(host, port, browser=browser)], prog_name="streamlit")
