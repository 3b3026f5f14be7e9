"""The app, with a thread that writes down how many objects in it hold a visitor's file."""

import gc
import sys
import threading
import time
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from dashboard.cli import main
from dashboard.intake.reading import File
from dashboard.intake.table import DataTable

HOLDERS = (File, DataTable, UploadedFile, UploadedFileRec)


def count(name, into):
    while True:
        found = sum(type(each) in HOLDERS and each.name == name for each in gc.get_objects())
        into.with_suffix(".new").write_text(str(found))
        into.with_suffix(".new").replace(into)
        time.sleep(0.5)


if __name__ == "__main__":
    threading.Thread(target=count, args=(sys.argv[1], Path(sys.argv[2])), daemon=True).start()
    main(["--no-browser"])
