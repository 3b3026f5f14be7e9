"""Choosing the port on which the app listens."""

import socket

from dashboard.errors import InputError

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")


def usable_port(host: str, port: int | None) -> int:
    """Return `port` if it is available, or any free port if it is None."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port or 0), family=family) as server:
            return server.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port or 0} ({error}).", "Choose another host or port."
        ) from error
