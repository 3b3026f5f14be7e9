"""What the settings were before: the steps that Undo takes back, and what each choice of roles had."""

from dataclasses import dataclass, replace
from typing import Self

from dashboard.intake.source import DataSource
from dashboard.settings import Roles, Settings
from dashboard.settings.changes import changes

MOST_STEPS = 20


@dataclass(frozen=True)
class UndoStep:
    """What was open before the change of that name."""

    name: str
    source: DataSource
    settings: Settings


@dataclass(frozen=True)
class History:
    steps: tuple[UndoStep, ...] = ()
    by_roles: tuple[tuple[Roles, Settings], ...] = ()
    """The latest first, each under its roles as they were settled."""

    def with_step(self, step: UndoStep) -> Self:
        return replace(self, steps=(*self.steps, step)[-MOST_STEPS:]) if step.name else self

    def leaving(self, roles: Roles, settings: Settings) -> Self:
        others = (each for each in self.by_roles if each[0] != roles)
        return replace(self, by_roles=((roles, settings), *others)[:MOST_STEPS])


def name_of_change(before: Settings, after: Settings, label: str = "") -> str:
    """Empty where nothing changed. A view's option goes by the `label` of its control."""
    first = min(changes(before, after), key=lambda each: each.field == "options" and not label, default=None)
    return "" if first is None else label if label and first.field == "options" else first.name


def name_of_other_sources(before: DataSource, after: DataSource) -> str:
    added, removed = (
        [file.name for file in ours.files if file not in theirs.files]
        for ours, theirs in ((after, before), (before, after))
    )
    return f"adding {added[0]}" if added else f"removing {removed[0]}" if removed else ""
