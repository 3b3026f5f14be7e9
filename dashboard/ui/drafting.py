"""Editing the settings of data that failed to open. Nothing is evaluated until the form is submitted."""

from dataclasses import replace
from typing import Any

from dashboard.display.blocks import Apply
from dashboard.settings import Roles, Settings
from dashboard.ui.carry_over import back_to_roles, earlier_choice
from dashboard.ui.request import FailedRequest
from dashboard.ui.session import Session


def edit_draft(session: Session, apply: Apply, value: Any) -> None:
    """Apply a control both to the user's own choices and to the roles that the form shows."""
    if not (failed := session.failed):
        return
    before, shown = failed.request, replace(failed.request.settings, roles=failed.roles)
    request = replace(before, settings=apply(before.settings, value), strict=False)
    if request.settings.reading != before.settings.reading:
        session.request = replace(request, table=None, previous_table=before.table or before.previous_table)
    wanted = apply(shown, value)
    if _return_to_open_data(session, failed, wanted):
        return
    roles = back_to_roles(wanted, shown, failed.roles, failed.drafts).roles
    if roles == wanted.roles and _replaces_truth(failed.roles, roles):
        roles = replace(roles, task=request.settings.roles.task)  # The task was detected from the old truth.
    drafts = failed.drafts
    if (roles.truth, roles.task) != (failed.roles.truth, failed.roles.task):
        drafts = drafts.remembering(failed.roles, Settings(roles=failed.roles))
    session.failed = replace(failed, request=request, roles=roles, drafts=drafts)


def _replaces_truth(before: Roles, after: Roles) -> bool:
    return bool(after.truth) and set(after.truth or ()).isdisjoint(before.truth or ())


def _return_to_open_data(session: Session, failed: FailedRequest, wanted: Settings) -> bool:
    """Close the form if the edit returns to a truth or task that the loaded data has had before."""
    if not session.loaded or failed.request.table is not session.loaded.table or not wanted.roles.truth:
        return False
    requested, current = failed.request.settings.roles, session.settings.roles
    if (requested.truth, requested.task) == (current.truth, current.task):
        return False  # Another change opened the form, and the edit may be what that change needs.
    history = session.history.remembering(session.loaded.roles, session.settings)
    if not (entry := earlier_choice(wanted.roles, failed.roles, failed.roles, history)):
        return False
    _, earlier = entry
    session.failed = None
    if earlier is not session.settings:
        session.request = session.with_settings(replace(session.settings, roles=earlier.roles))
    return True


def submit_draft(session: Session) -> None:
    """Open the data with the roles in the form.

    An unassigned truth or prediction is detected automatically.
    """
    if not (failed := session.failed):
        return
    roles = replace(failed.roles, truth=failed.roles.truth or None)
    if not (roles.predicted or roles.scores):
        roles = replace(roles, predicted=None, scores=None)
    session.request = replace(failed.request, settings=replace(failed.request.settings, roles=roles))
