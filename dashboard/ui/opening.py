"""Processing a session's request: reading the files and deciding which settings apply to them."""

from contextlib import suppress
from dataclasses import replace

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.evaluation.questions import ask_if_ambiguous
from dashboard.evaluation.validation import check_settings
from dashboard.findings import OpenQuestion
from dashboard.intake import AmbiguousRolesError, load
from dashboard.intake.read_errors import AmbiguousFileError
from dashboard.messages import for_page
from dashboard.progress import Progress
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.ui.carry_over import to_other_roles, with_columns_in_use
from dashboard.ui.history import History, UndoStep, name_of_change, name_of_source_change
from dashboard.ui.memory import release_soon
from dashboard.ui.request import FailedRequest, RejectedEdit, Request
from dashboard.ui.restoring import restore_note, with_previous_settings
from dashboard.ui.session import Session, has_doubtful_columns
from dashboard.ui.snapshots import Snapshot
from dashboard.ui.store import ServerFull, check_memory_limit

MAX_RECENT_FILES = 3
"""The number of earlier uploads that stay in memory. Settings are stored for more."""
MAX_SNAPSHOTS = 40


def process_requests(session: Session, progress: Progress) -> None:
    """Process the pending request, and any follow-up requests that it produces."""
    if session.request:
        session.notice = session.restore_note = None
    while request := session.request:
        next_request = None
        try:
            check_memory_limit(session, request)
            if request.is_new:
                was_expired = session.expired is not None
                request = with_previous_settings(
                    request, session.snapshot, session.snapshots, progress, was_expired=was_expired
                )
            request = request.read(progress)
            check_memory_limit(session, request)
            progress(0.95, "Detecting column roles")
            next_request = _commit(session, request)
        except ServerFull as error:
            session.notice = Sentence(for_page(error.message), "error")
        except InputError as error:
            next_request = _after_failure(session, request, error, progress)
        session.request = next_request


def _after_failure(
    session: Session, request: Request, error: InputError, progress: Progress
) -> Request | None:
    """Return the request to try next. If there is none, record the error or question in the session."""
    failed, is_question = FailedRequest.of(request, error), isinstance(error, AmbiguousRolesError)
    if session.failed and session.failed.request.table is request.table:
        failed = replace(failed, drafts=session.failed.drafts)
    if request.edit and session.loaded and request.table is session.loaded.table and not is_question:
        failed = replace(failed, roles=with_columns_in_use(failed.roles, session.loaded.roles))
    # An edit without a label came from a button, so there is no control to show the question beside.
    if (isinstance(error, OpenQuestion) and not is_question) or (
        isinstance(error, AmbiguousFileError) and request.edit and not request.edit.label
    ):
        session.failed = failed
        return None
    if request.carried_over or request.strict:
        with suppress(InputError):
            partial, ignored = request.with_valid_settings(progress)
            failed = replace(failed, partial_request=partial if ignored else None, ignored=ignored)
    if request.carried_over and failed.partial_request:
        lines = ["These earlier settings do not apply to this file and were ignored:", *failed.ignored]
        session.notice = Sentence("\n".join(lines), "warning")
        return failed.partial_request
    initial = request.previous.initial_settings if request.previous else Settings()
    if request.carried_over and request.settings != initial:
        return Request(request.source, initial, join_with=request.join_with)
    if request.join_with and is_question:
        return request.join_with.joined(request.source.files, request.settings.reading)
    if request.edit and _is_rejected_inline(session, request.settings.roles) and not is_question:
        session.rejected_edits[request.edit.key] = RejectedEdit(request.edit, for_page(error.message))
    else:
        session.failed = failed
    return None


def _is_rejected_inline(session: Session, roles: Roles) -> bool:
    """Return whether to reject a failed change beside its control, rather than open the form.

    No further choice in the form can make an invalid weight, count or cluster column valid.
    """
    current = session.settings.roles
    if session.failed:
        return roles == current
    return replace(roles, weight=current.weight, count=current.count, unit=current.unit) == current


def _commit(session: Session, request: Request) -> Request | None:
    """Make the request's data the loaded data, or return another request to process instead."""
    table, settings, before, last = request.table, request.settings, session.loaded, session.snapshot
    assert table is not None
    unchanged = before is not None and before.table is table and settings.roles == session.settings.roles
    predictions = before if before and unchanged else load(table, settings.roles)
    if request.join_with and has_doubtful_columns(predictions):
        return request.join_with.joined(request.source.files, settings.reading)
    is_same_data = request.source.shares_a_file(session.source)
    previous = request.previous
    new_version = (
        request.carried_over
        and previous is not None
        and previous.snapshot == last
        and not previous.same_bytes
    )
    if before and not request.strict and request.history is None and (is_same_data or new_version):
        settings = to_other_roles(settings, before, predictions, session.history)
    if request.strict or request.carried_over:
        check_settings(settings, predictions)
    ask_if_ambiguous(evaluate(predictions, settings))

    settings = session.take_class_options(settings)
    history = _history_after(session, request, settings) if is_same_data else History()
    if not is_same_data:
        _move_to_recent(session, request)
        session.offer = _settings_to_offer(session, request) if request.is_new and not previous else None
    if before is None or before.table is not table:
        session.first_roles = predictions.roles
    if before and before.table is not table:
        session.callbacks = {}
        release_soon()
    session.restore_note = restore_note(request, settings)
    if previous and request.carried_over and session.restore_note:
        history = History((UndoStep("earlier settings", request.source, previous.initial_settings),))
    session.source, session.loaded, session.settings = request.source, predictions, settings
    session.history = request.history or history
    session.failed = session.expired = None
    session.rejected_edits = {}
    return None


def _history_after(session: Session, request: Request, settings: Settings) -> History:
    assert session.source and session.loaded
    name = name_of_source_change(session.source, request.source) or name_of_change(session.settings, settings)
    step = UndoStep("loading settings" if request.strict and name else name, session.source, session.settings)
    return session.history.with_step(step).remembering(session.loaded.roles, session.settings)


def _move_to_recent(session: Session, request: Request) -> None:
    """Move the loaded data to the recent files, unless the request is a new version of it."""
    session.data_switches, session.option_labels = session.data_switches + 1, {}
    if snapshot := session.snapshot:
        identity = (snapshot.files, snapshot.digest)
        earlier = (other for other in session.snapshots if (other.files, other.digest) != identity)
        session.snapshots = (snapshot, *earlier)[:MAX_SNAPSHOTS]
    current = [Request(session.source, session.settings, history=session.history)] if session.source else []
    others = [recent for recent in (*current, *session.recent) if recent.source.name != request.source.name]
    uploads = [recent for recent in others if not recent.source.sample][:MAX_RECENT_FILES]
    session.recent = (*uploads, *(recent for recent in others if recent.source.sample))


def _settings_to_offer(session: Session, request: Request) -> Snapshot | None:
    """Find earlier settings that suit the new data, unless it came with its own roles."""
    if request.table is None or request.settings.roles != Roles():
        return None
    changed = (
        snapshot for snapshot in session.snapshots if not snapshot.sample and snapshot.settings != Settings()
    )
    return next((snapshot for snapshot in changed if not snapshot.difference_from(request.table)), None)
