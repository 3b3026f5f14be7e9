"""The privacy defaults that Streamlit has no setting for. The rest are in .streamlit/config.toml."""

import sys

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def keep_private() -> None:
    # An upload over 1 MB would pass through a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    # Streamlit would ask a public service for this machine's address, to print it or to judge an origin.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def take_bytes(upload: UploadedFile) -> bytes:
    """The upload's bytes. Streamlit would keep its own hold on them until the visitor leaves."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]
    return upload.getvalue()
