"""The app in a process of its own. Its data reaches it through a pipe, whose closing ends it."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Self

from dashboard.command.ports import THIS_MACHINE, usable_port
from dashboard.intake.source import DataSource
from dashboard.settings import Settings

_RUNNING: set[subprocess.Popen[bytes]] = set()
"""An app outlives its `App`, which the caller need not keep."""


@dataclass(frozen=True)
class App:
    url: str
    _process: subprocess.Popen[bytes] = field(repr=False)

    @classmethod
    def start(cls, source: DataSource, settings: Settings, port: int | None, *, browser: bool) -> Self:
        from dashboard.settings.file import dump_settings  # Pydantic is slow to import.

        port = usable_port(THIS_MACHINE[0], port)
        files = [
            {"name": each.name, "kind": each.kind, "models": each.models}
            | (
                {"size": len(each.content)}
                if isinstance(each.content, bytes)
                else {"path": str(each.content)}
            )
            for each in source.files
        ]
        order = {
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
        parts = [f"{json.dumps(order)}\n".encode(), *(each.content for each in source.files)]
        threading.Thread(target=_send, args=(process.stdin, parts), daemon=True).start()
        return cls(f"http://{THIS_MACHINE[0]}:{port}", process)

    def wait(self) -> None:
        """Keep a script from ending, and the app with it, until Ctrl+C."""
        with suppress(KeyboardInterrupt):
            self._process.wait()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        _RUNNING.discard(self._process)


def _send(pipe: IO[bytes], parts: list[bytes | Path]) -> None:
    with suppress(BrokenPipeError):
        pipe.writelines(each for each in parts if isinstance(each, bytes))
        pipe.flush()
