"""The app, with a thread that writes down how many objects in it hold a visitor's file."""

import sys
import threading
import time
import weakref
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.command.cli import main
from dashboard.intake.reading import File
from dashboard.intake.table import DataTable

MADE = []


def watch(kind):
    make = kind.__init__

    def made(self, *arguments, **keywords):
        make(self, *arguments, **keywords)
        MADE.append((self.name, weakref.ref(self)))

    kind.__init__ = made


def count(name, into):
    while True:
        found = sum(own == name and alive() is not None for own, alive in MADE)
        into.with_suffix(".new").write_text(str(found))
        into.with_suffix(".new").replace(into)
        time.sleep(0.1)


if __name__ == "__main__":
    for kind in (File, DataTable, UploadedFile):
        watch(kind)
    threading.Thread(target=count, args=(sys.argv[1], Path(sys.argv[2])), daemon=True).start()
    main(["--no-browser"])
