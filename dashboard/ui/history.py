"""The undo history, and the settings that were used with each earlier choice of roles."""

from dataclasses import dataclass, replace
from typing import Self

from dashboard.intake.source import DataSource
from dashboard.settings import Roles, Settings
from dashboard.settings.changes import changes

MAX_UNDO_STEPS = 20


@dataclass(frozen=True)
class UndoStep:
    """The source and settings before the change called `name`."""

    name: str
    source: DataSource
    settings: Settings


@dataclass(frozen=True)
class History:
    steps: tuple[UndoStep, ...] = ()
    by_roles: tuple[tuple[Roles, Settings], ...] = ()
    """Earlier settings with their resolved roles, most recent first."""

    def with_step(self, step: UndoStep) -> Self:
        return replace(self, steps=(*self.steps, step)[-MAX_UNDO_STEPS:]) if step.name else self

    def remembering(self, roles: Roles, settings: Settings) -> Self:
        others = (entry for entry in self.by_roles if entry[0] != roles)
        return replace(self, by_roles=((roles, settings), *others)[:MAX_UNDO_STEPS])


def name_of_change(before: Settings, after: Settings, label: str = "") -> str:
    """Name the change for the Undo button, or return "" if there is none.

    A change to a view's option is named by the `label` of its control.
    """
    first = min(
        changes(before, after), key=lambda change: change.field == "options" and not label, default=None
    )
    return "" if first is None else label if label and first.field == "options" else first.name


def name_of_source_change(before: DataSource, after: DataSource) -> str:
    added, removed = (
        [file.name for file in ours.files if file not in theirs.files]
        for ours, theirs in ((after, before), (before, after))
    )
    return f"adding {added[0]}" if added else f"removing {removed[0]}" if removed else ""
