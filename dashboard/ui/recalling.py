"""Which earlier settings newly opened data gets, and the line that says so."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from dashboard.errors import InputError
from dashboard.intake.reading import File, read_files
from dashboard.intake.table import DataTable
from dashboard.phrases import clipped, listed
from dashboard.progress import Progress
from dashboard.settings import Reading, Roles, Settings
from dashboard.settings.changes import changes
from dashboard.ui.memos import Memo
from dashboard.ui.request import Recall, Request

_NAMED_FIRST = ("threshold", "thresholds", "roles", "filters")
"""The fields of the settings that change the numbers most."""


@dataclass(frozen=True)
class RecallNote:
    """What became of the earlier settings."""

    text: str
    withheld: Memo | None = None
    """The settings that were not carried over, which the user can still apply."""


def recalled(
    request: Request, last: Memo | None, memos: tuple[Memo, ...], progress: Progress, *, was_lost: bool
) -> Request:
    """Give the request the settings of the very same bytes, or else of the version that it replaces.

    `last` is what the tab has open, or had open before the server lost it.
    """
    source, own = request.source, request.settings
    has_own_roles = own.roles != Roles()  # Typed counts, for example.
    namesakes = [memo for memo in (last, *memos) if memo and memo.names(source)]

    @cache
    def read(files: tuple[File, ...], reading: Reading) -> DataTable | None:
        with suppress(InputError):
            return read_files(files, reading, progress)
        return None

    def table_for(memo: Memo) -> DataTable | None:
        return read(memo.in_order(source).files, memo.settings.reading)

    def carrying(memo: Memo, *, same_bytes: bool) -> Request:
        recall = Recall(memo, own, same_bytes)
        ordered, table = memo.in_order(source), table_for(memo)
        return Request(ordered, memo.settings, table, carried=True, recall=recall, partner=request.partner)

    for memo in (memo for memo in namesakes if memo.size == source.size):
        keeps_roles = (memo.settings.roles, memo.settings.filters) == (own.roles, own.filters)
        if has_own_roles and not keeps_roles and not (was_lost and memo is last):
            continue
        if (table := table_for(memo)) is None:
            continue
        if table.digest == memo.digest:
            return carrying(memo, same_bytes=True)
        if not (memo.digest or has_own_roles or memo.difference_from(table)):
            return carrying(memo, same_bytes=False)  # An earlier release stored no digest.

    if last and last.names(source) and last.settings != own:
        if has_own_roles:
            if own.metrics or not last.settings.metrics:
                return request
            settings = replace(own, metrics=last.settings.metrics)
            return replace(request, settings=settings, carried=True, recall=Recall(last, own))
        if (table := table_for(last)) is not None and not last.difference_from(table):
            return carrying(last, same_bytes=False)
        request = replace(request, recall=Recall(last, own))
    if namesakes and request.table is None and request.read_before is None:
        return replace(request, table=read(source.files, own.reading))  # This is usually cached by now.
    return request


def recall_note(request: Request, settings: Settings) -> RecallNote | None:
    """Describe what the request was given, where `settings` are those that it opened with."""
    if request.recall is None or request.table is None or request.source.sample:
        return None
    memo, earlier = request.recall.memo, f"the earlier {clipped(request.source.name, 40)}"
    if not request.carried:
        difference = memo.difference_from(request.table) or "a different format"
        return RecallNote(f"Settings were reset, because {earlier} had {difference}.", memo)
    found = sorted(changes(request.recall.own, settings), key=lambda change: change.field not in _NAMED_FIRST)
    if not (names := [*dict.fromkeys(change.name for change in found)]):
        return None
    origin = "Restored your settings" if request.recall.same_bytes else f"Carried over from {earlier}"
    return RecallNote(f"{origin}: {listed(names, 4)}.")
