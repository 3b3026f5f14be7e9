"""Runs the app on what `breakeven.App` sends to standard input, for as long as that stays open."""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from dashboard.command.launcher import launch
from dashboard.intake.reading import File
from dashboard.intake.source import DataSource
from dashboard.settings.file import parse_settings


def _end_with_the_sender() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    pipe = sys.stdin.buffer
    if not (line := pipe.readline()):
        return
    request = json.loads(line)

    def received(size: int = 0, path: str = "", **fields: Any) -> File:
        return File(content=Path(path) if path else pipe.read(size), **fields)

    source = DataSource(tuple(received(**file) for file in request["files"]))
    threading.Thread(target=_end_with_the_sender, daemon=True).start()
    launch(
        source,
        parse_settings(request["settings"].encode()),
        None,
        request["port"],
        browser=request["browser"],
    )


if __name__ == "__main__":
    main()
