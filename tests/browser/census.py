"""Run the app with a thread that records how many live objects reference an uploaded file."""

import sys
import threading
import time
import weakref
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.command.cli import main
from dashboard.intake.reading import File
from dashboard.intake.table import DataTable

INSTANCES = []


def watch(kind):
    original_init = kind.__init__

    def recording_init(self, *arguments, **keywords):
        original_init(self, *arguments, **keywords)
        INSTANCES.append((self.name, weakref.ref(self)))

    kind.__init__ = recording_init


def count(name, path):
    while True:
        alive_count = sum(instance_name == name and alive() is not None for instance_name, alive in INSTANCES)
        path.with_suffix(".new").write_text(str(alive_count))
        path.with_suffix(".new").replace(path)
        time.sleep(0.1)


if __name__ == "__main__":
    for kind in (File, DataTable, UploadedFile):
        watch(kind)
    threading.Thread(target=count, args=(sys.argv[1], Path(sys.argv[2])), daemon=True).start()
    main(["--no-browser"])
