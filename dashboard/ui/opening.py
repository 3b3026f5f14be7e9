"""Carrying out a session's request: reading the files, and giving them the settings that are theirs."""

from contextlib import suppress
from dataclasses import replace

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.evaluation.fit import check_fit
from dashboard.evaluation.questions import ask_if_ambiguous
from dashboard.findings import OpenQuestion
from dashboard.intake import Unsure, load
from dashboard.intake.refusals import Ambiguous
from dashboard.phrases import without_options
from dashboard.progress import Progress
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.ui.carrying import to_other_roles, with_columns_in_use
from dashboard.ui.history import History, UndoStep, name_of_change, name_of_other_sources
from dashboard.ui.memory import release_soon
from dashboard.ui.memos import Memo
from dashboard.ui.recalling import recall_note, recalled
from dashboard.ui.request import FailedRequest, Refusal, Request
from dashboard.ui.session import Session, is_a_guess
from dashboard.ui.store import ServerFull, check_room

MOST_ASIDE = 3
"""How many of the visitor's earlier files are one click away. The settings of more are kept."""
MOST_MEMOS = 40


def settle(session: Session, progress: Progress) -> None:
    """Carry out the request that is waiting, and any that follows from it."""
    if session.request:
        session.notice = session.recall_note = None
    while request := session.request:
        following = None
        try:
            check_room(session, request)
            if request.fresh:
                was_lost = session.lost is not None
                request = recalled(request, session.memo, session.memos, progress, was_lost=was_lost)
            request = request.read(progress)
            check_room(session, request)
            progress(0.95, "Finding the columns")
            following = _adopt(session, request)
        except ServerFull as error:
            session.notice = Sentence(str(error), "error")
        except InputError as error:
            following = _after_failure(session, request, error, progress)
        session.request = following


def _after_failure(
    session: Session, request: Request, error: InputError, progress: Progress
) -> Request | None:
    """What to try next. Failing that, the session gets the refusal or the question."""
    failed, is_a_question = FailedRequest.of(request, error), isinstance(error, Unsure)
    if session.failed and session.failed.request.table is request.table:
        failed = replace(failed, drafts=session.failed.drafts)
    if request.edit and session.loaded and request.table is session.loaded.table and not is_a_question:
        failed = replace(failed, roles=with_columns_in_use(failed.roles, session.loaded.roles))
    # A button has no label, and no control beside which a question could be answered.
    if (isinstance(error, OpenQuestion) and not is_a_question) or (
        isinstance(error, Ambiguous) and request.edit and not request.edit.label
    ):
        session.failed = failed
        return None
    if request.carried or request.saved:
        with suppress(InputError):
            part, left = request.in_part(progress)
            failed = replace(failed, in_part=part if left else None, left=[*map(without_options, left)])
    if request.carried and failed.in_part:
        lines = ["These of its earlier settings no longer fit, and were left aside:", *failed.left]
        session.notice = Sentence("\n".join(lines), "warning")
        return failed.in_part
    own = request.recall.own if request.recall else Settings()
    if request.carried and request.settings != own:
        return Request(request.source, own, partner=request.partner)
    if request.partner and is_a_question:
        return request.partner.joined(request.source.files, request.settings.reading)
    if request.edit and _needs_no_form(session, request.settings.roles) and not is_a_question:
        session.refusals[request.edit.key] = Refusal(request.edit, without_options(str(error)))
    else:
        session.failed = failed
    return None


def _needs_no_form(session: Session, roles: Roles) -> bool:
    """Whether a failed change is simply refused. No further choice makes a bad weight, count or unit fit."""
    now = session.settings.roles
    if session.failed:
        return roles == now
    return replace(roles, weight=now.weight, count=now.count, unit=now.unit) == now


def _adopt(session: Session, request: Request) -> Request | None:
    """Make it what is open, or give the request that takes its place."""
    table, settings, before, last = request.table, request.settings, session.loaded, session.memo
    assert table is not None
    unchanged = before is not None and before.table is table and settings.roles == session.settings.roles
    predictions = before if before and unchanged else load(table, settings.roles)
    if request.partner and is_a_guess(predictions):
        return request.partner.joined(request.source.files, settings.reading)
    goes_on = request.source.shares_a_file(session.source)
    recall = request.recall
    new_version = request.carried and recall is not None and recall.memo == last and not recall.same_bytes
    if before and not request.saved and request.history is None and (goes_on or new_version):
        settings = to_other_roles(settings, before, predictions, session.history)
    if request.saved or request.carried:
        check_fit(settings, predictions)
    ask_if_ambiguous(evaluate(predictions, settings))

    settings = session.take_class_options(settings)
    history = _history_after(session, request, settings) if goes_on else History()
    if not goes_on:
        _put_aside(session, request)
        session.offer = _offer(session, request) if request.fresh and not recall else None
    if before is None or before.table is not table:
        session.first_roles = predictions.roles
    if before and before.table is not table:
        session.callbacks = {}
        release_soon()
    session.recall_note = recall_note(request, settings)
    if recall and request.carried and session.recall_note:
        history = History((UndoStep("earlier settings", request.source, recall.own),))
    session.source, session.loaded, session.settings = request.source, predictions, settings
    session.history, session.failed, session.lost, session.refusals = (
        request.history or history,
        None,
        None,
        {},
    )
    return None


def _history_after(session: Session, request: Request, settings: Settings) -> History:
    assert session.source and session.loaded
    name = name_of_other_sources(session.source, request.source) or name_of_change(session.settings, settings)
    step = UndoStep("loading settings" if request.saved and name else name, session.source, session.settings)
    return session.history.with_step(step).leaving(session.loaded.roles, session.settings)


def _put_aside(session: Session, request: Request) -> None:
    """What was open stays one click away, unless this is its new version."""
    session.data_switches, session.option_labels = session.data_switches + 1, {}
    if memo := session.memo:
        identity = (memo.files, memo.digest)
        earlier = (other for other in session.memos if (other.files, other.digest) != identity)
        session.memos = (memo, *earlier)[:MOST_MEMOS]
    now = [Request(session.source, session.settings, history=session.history)] if session.source else []
    others = [each for each in (*now, *session.aside) if each.source.name != request.source.name]
    own = [each for each in others if not each.source.sample][:MOST_ASIDE]
    session.aside = (*own, *(each for each in others if each.source.sample))


def _offer(session: Session, request: Request) -> Memo | None:
    """Find earlier settings that would fit, unless the data brings its own roles."""
    if request.table is None or request.settings.roles != Roles():
        return None
    changed = (memo for memo in session.memos if not memo.sample and memo.settings != Settings())
    return next((memo for memo in changed if not memo.difference_from(request.table)), None)
