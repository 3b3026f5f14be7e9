"""The form that gives a class, a model or a column a display name."""

from dataclasses import replace
from functools import partial

from dashboard.display.blocks import Block, Button, Inline, Select, Sentence, TextBox, Toolbar
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import nameable
from dashboard.messages import NameKind
from dashboard.phrases import clipped
from dashboard.settings import DisplayName, Option, Settings

RENAMING = Option("name_to_change", "")
MAX_CHOICES = 2000


def _set_display_name(kind: NameKind, name: str, settings: Settings, shown: str) -> Settings:
    others = tuple(entry for entry in settings.names if (entry.kind, entry.name) != (kind, name))
    if (shown := " ".join(shown.split())) in ("", name):
        return replace(settings, names=others)
    return replace(settings, names=(*others, DisplayName(kind, name, shown)))


def names_form(predictions: Predictions, settings: Settings) -> list[Block]:
    """Return the form's blocks. `predictions` must have the file's names."""
    choices = {
        f"{kind.capitalize()}: {name}": (kind, name) for kind, name in [*nameable(predictions)][:MAX_CHOICES]
    }
    selected = label if (label := settings.get(RENAMING)) in choices else next(iter(choices))
    shown = next(
        (entry.shown for entry in settings.names if (entry.kind, entry.name) == choices[selected]), ""
    )
    box = TextBox("Show it as", shown, partial(_set_display_name, *choices[selected]))
    chips = [
        Button(
            f"{clipped(entry.name)} → {clipped(entry.shown)}  ✕",
            partial(_set_display_name, entry.kind, entry.name, shown=""),
            "Restore the original name",
        )
        for entry in settings.names
    ]
    note = "Display names apply to every page and download. Code and row listings keep the original names."
    picker = Select("Give a display name to", {label: label for label in choices}, selected, RENAMING.apply)
    return [Toolbar([picker, box]), Inline(chips), Sentence(note, "caption")]
