"""The privacy defaults that Streamlit has no setting for. The rest are in .streamlit/config.toml."""

import sys

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def keep_private() -> None:
    # By default, an upload over 1 MB is written to a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    # Streamlit asks a public service for this machine's address, to print it or to check an origin.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def take_bytes(upload: UploadedFile) -> bytes:
    """Return the upload's bytes and drop Streamlit's copy, which it would keep until the session ends."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]
    return upload.getvalue()
