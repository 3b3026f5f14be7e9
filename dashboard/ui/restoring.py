"""Choosing which earlier settings apply to newly opened data, and the note that reports it."""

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
from dashboard.ui.request import PreviousVersion, Request
from dashboard.ui.snapshots import Snapshot

_LISTED_FIRST = ("threshold", "thresholds", "roles", "filters")
"""The settings that affect the results most."""


@dataclass(frozen=True)
class RestoreNote:
    """A note on whether earlier settings were applied."""

    text: str
    skipped: Snapshot | None = None
    """The settings that were not carried over, which the user can still apply."""


def with_previous_settings(
    request: Request,
    last: Snapshot | None,
    snapshots: tuple[Snapshot, ...],
    progress: Progress,
    *,
    was_expired: bool,
) -> Request:
    """Give the request the settings of an identical file, or else those of the version that it replaces.

    `last` is the tab's loaded data, or the data that it had before the server dropped it.
    """
    source, initial = request.source, request.settings
    has_preset_roles = initial.roles != Roles()  # A manually entered confusion matrix has these.
    same_name = [snapshot for snapshot in (last, *snapshots) if snapshot and snapshot.has_same_names(source)]

    @cache
    def read(files: tuple[File, ...], reading: Reading) -> DataTable | None:
        with suppress(InputError):
            return read_files(files, reading, progress)
        return None

    def table_for(snapshot: Snapshot) -> DataTable | None:
        return read(snapshot.in_order(source).files, snapshot.settings.reading)

    def with_settings_of(snapshot: Snapshot, *, same_bytes: bool) -> Request:
        previous = PreviousVersion(snapshot, initial, same_bytes)
        ordered, table = snapshot.in_order(source), table_for(snapshot)
        return Request(
            ordered,
            snapshot.settings,
            table,
            carried_over=True,
            previous=previous,
            join_with=request.join_with,
        )

    for snapshot in (snapshot for snapshot in same_name if snapshot.size == source.size):
        keeps_roles = (snapshot.settings.roles, snapshot.settings.filters) == (initial.roles, initial.filters)
        if has_preset_roles and not keeps_roles and not (was_expired and snapshot is last):
            continue
        if (table := table_for(snapshot)) is None:
            continue
        if table.digest == snapshot.digest:
            return with_settings_of(snapshot, same_bytes=True)
        if not (snapshot.digest or has_preset_roles or snapshot.difference_from(table)):
            return with_settings_of(snapshot, same_bytes=False)  # An earlier release stored no digest.

    if last and last.has_same_names(source) and last.settings != initial:
        if has_preset_roles:
            if initial.metrics or not last.settings.metrics:
                return request
            settings = replace(initial, metrics=last.settings.metrics)
            return replace(
                request, settings=settings, carried_over=True, previous=PreviousVersion(last, initial)
            )
        if (table := table_for(last)) is not None and not last.difference_from(table):
            return with_settings_of(last, same_bytes=False)
        request = replace(request, previous=PreviousVersion(last, initial))
    if same_name and request.table is None and request.previous_table is None:
        return replace(request, table=read(source.files, initial.reading))  # This is usually cached by now.
    return request


def restore_note(request: Request, settings: Settings) -> RestoreNote | None:
    """Describe which earlier settings the request received. `settings` are those that it opened with."""
    if request.previous is None or request.table is None or request.source.sample:
        return None
    snapshot, name = request.previous.snapshot, clipped(request.source.name, 40)
    if not request.carried_over:
        difference = snapshot.difference_from(request.table) or "a different format"
        return RestoreNote(f"Settings were reset, because the earlier {name} had {difference}.", snapshot)
    changed = sorted(
        changes(request.previous.initial_settings, settings),
        key=lambda change: change.field not in _LISTED_FIRST,
    )
    if not (names := [*dict.fromkeys(change.name for change in changed)]):
        return None
    if request.previous.same_bytes:
        return RestoreNote(f"Restored your settings: {listed(names, 4)}.")
    return RestoreNote(f"Carried over from the earlier {name}: {listed(names, 4)}.")
