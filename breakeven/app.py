"""Running the app in a subprocess. The data is sent through a pipe, and closing the pipe stops the app."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from dashboard.command.ports import LOOPBACK_HOSTS, usable_port
from dashboard.intake.source import DataSource
from dashboard.settings import Settings

_RUNNING: set[subprocess.Popen[bytes]] = set()
"""Keeps each pipe open, so that an app keeps running even if the caller discards its `App`."""


@dataclass(frozen=True)
class App:
    """A running app, as returned by `Result.open`.

    Attributes
    ----------
    url : str
        The address at which the app is served.

    Examples
    --------
    >>> import breakeven
    >>> app = breakeven.evaluate([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1]).open(browser=False)
    >>> app.url.rpartition(":")[0]
    'http://127.0.0.1'
    >>> app.close()
    """

    url: str
    _process: subprocess.Popen[bytes] = field(repr=False)

    @classmethod
    def _start(cls, source: DataSource, settings: Settings, port: int | None, *, browser: bool) -> Self:
        from dashboard.settings.file import dump_settings  # Pydantic is slow to import.

        port = usable_port(LOOPBACK_HOSTS[0], port)
        files = [
            {"name": file.name, "kind": file.kind, "models": file.models}
            | (
                {"size": len(file.content)}
                if isinstance(file.content, bytes)
                else {"path": str(file.content)}
            )
            for file in source.files
        ]
        request = {
            "port": port,
            "browser": browser,
            "settings": dump_settings(settings).decode(),
            "files": files,
        }
        process = subprocess.Popen(
            [sys.executable, "-m", "dashboard.command.piped"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            cwd=Path(__file__).parents[1],  # In the caller's folder, a metrics.py would shadow ours.
            start_new_session=True,  # Interrupting a notebook's cell must not end it.
        )
        _RUNNING.add(process)
        parts = [f"{json.dumps(request)}\n".encode(), *(file.content for file in source.files)]
        threading.Thread(target=_send, args=(process.stdin, parts), daemon=True).start()
        return cls(f"http://{LOOPBACK_HOSTS[0]}:{port}", process)

    def wait(self) -> None:
        """Block until the app stops or Ctrl+C is pressed, so that a script does not exit and stop it.

        Examples
        --------
        >>> import breakeven
        >>> app = breakeven.evaluate([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1]).open(browser=False)
        >>> import threading
        >>> threading.Timer(0.1, app.close).start()
        >>> app.wait()
        """
        with suppress(KeyboardInterrupt):
            self._process.wait()

    def close(self) -> None:
        """Stop the app.

        Examples
        --------
        >>> import breakeven
        >>> app = breakeven.evaluate([1, 1, 0, 0], [0.9, 0.4, 0.6, 0.1]).open(browser=False)
        >>> app.close()
        """
        self._process.kill()
        self._process.wait()
        _RUNNING.discard(self._process)


def _send(pipe: IO[bytes], parts: list[bytes | Path]) -> None:
    with suppress(BrokenPipeError):
        pipe.writelines(part for part in parts if isinstance(part, bytes))
        pipe.flush()
