"""Every tab's session, held in memory under its secret until a time after the last contact."""

import math
import os
import secrets
import threading
import time
from dataclasses import dataclass, replace

from streamlit.runtime import Runtime

from dashboard.errors import InputError
from dashboard.ui.memory import release_soon
from dashboard.ui.request import Request
from dashboard.ui.session import Session

KEEP_MINUTES, MEMORY_MB = "BREAKEVEN_KEEP_MINUTES", "BREAKEVEN_MEMORY_MB"
_UNLESS_SET = {KEEP_MINUTES: 30.0, MEMORY_MB: 4096.0}
_SWEEP_SECONDS = 2


class ServerFull(InputError):
    pass


@dataclass
class Held:
    session: Session
    connection: str
    """The id of Streamlit's own session, which a reload replaces."""
    last_contact: float


_held: dict[str, Held] = {}
_connections: set[str] = set()
_started = threading.Lock()


def limit(variable: str) -> float:
    text = os.environ.get(variable)
    try:
        value = float(text) if text else _UNLESS_SET[variable]
    except ValueError:
        value = math.nan
    if not value > 0:
        raise InputError(f"{variable} must be a number above 0, and not '{text}'.")
    return value


def hold(session: Session, connection: str) -> str:
    """Gives the secret that `resume` takes."""
    seconds, secret = 60 * limit(KEEP_MINUTES), secrets.token_urlsafe(32)
    _held[secret] = Held(session, connection, time.monotonic())
    _connections.add(connection)
    if _started.acquire(blocking=False):
        # Streamlit's sessions may be closed only on its event loop, which it has no public way to reach.
        Runtime.instance()._get_async_objs().eventloop.call_soon_threadsafe(_sweep, seconds)
    return secret


def resume(secret: str) -> Session | None:
    """A copy, since a duplicated tab has the secret of one that is still open."""
    if (held := _held.get(secret)) is None:
        return None
    copy = replace(held.session, refusals=dict(held.session.refusals), callbacks={}, option_labels={})
    if not _is_open(held.connection):
        _free(secret)
    return copy


def _free(secret: str) -> None:
    if held := _held.pop(secret, None):
        held.session.clear()
        release_soon()


def _is_open(connection: str) -> bool:
    return Runtime.instance().is_active_session(connection)


def _sweep(seconds: float) -> None:
    runtime, now = Runtime.instance(), time.monotonic()
    runtime._get_async_objs().eventloop.call_later(_SWEEP_SECONDS, _sweep, seconds)
    # Streamlit would keep an ended session, and the downloads that it offered, until another ends.
    for connection in [each for each in [*_connections] if not _is_open(each)]:
        _connections.discard(connection)
        runtime.close_session(connection)
    runtime.media_file_mgr.remove_orphaned_files()
    for secret, held in [*_held.items()]:
        if _is_open(held.connection):
            held.last_contact = now
        elif now - held.last_contact > seconds:
            _free(secret)


def check_room(session: Session, request: Request) -> None:
    """Refuse a new upload that would pass the cap. What anyone has open is never dropped for it."""
    new = {file for file in request.source.files if isinstance(file.content, bytes)}
    if request.history or not new - {*(session.source.files if session.source else ())}:
        return
    others = [held.session for held in [*_held.values()] if held.session is not session]
    files = {file for each in (session, *others) for file in each.uploaded()}
    tables = {request.table, *(each.loaded.table for each in others if each.loaded and any(each.uploaded()))}
    size = sum(len(file.content) for file in files if isinstance(file.content, bytes))
    size += sum(column.cells.nbytes for table in tables if table for column in table.columns.values())
    if size > limit(MEMORY_MB) * 2**20:
        raise ServerFull(
            f"There is no room for {request.source.name}: with it, this server would hold more than its "
            f"{limit(MEMORY_MB):,g} MB of uploads. Close a file, keep fewer columns, or try again later."
        )
