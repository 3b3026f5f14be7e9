"""The form that gives a class, a model or a column a display name."""

from dataclasses import replace
from functools import partial
from typing import Any

from dashboard import phrases
from dashboard.display.blocks import Bar, Block, Button, Inline, Select, Sentence, TextBox
from dashboard.intake.predictions import Predictions
from dashboard.intake.renaming import nameable
from dashboard.settings import DisplayName, Option, Settings
from dashboard.settings.names import to_shown

RENAMING = Option("name_to_change", "")
MOST_OFFERED = 2000


def _named(kind: Any, name: str, settings: Settings, shown: str) -> Settings:
    others = tuple(each for each in settings.names if (each.kind, each.name) != (kind, name))
    shown = " ".join(shown.split())
    return replace(
        settings, names=(*others, DisplayName(kind, name, shown)) if shown not in ("", name) else others
    )


def names_form(predictions: Predictions, settings: Settings) -> list[Block]:
    """`predictions` have the file's own names."""
    things = {
        f"{kind.capitalize()}: {name}": (kind, name)
        for kind, name in list(nameable(predictions))[:MOST_OFFERED]
    }
    picked = label if (label := settings.get(RENAMING)) in things else next(iter(things))
    box = TextBox("Show it as", to_shown(settings).get(things[picked], ""), partial(_named, *things[picked]))
    chips = [
        Button(
            f"{phrases.clipped(each.name)} → {phrases.clipped(each.shown)}  ✕",
            partial(_named, each.kind, each.name, shown=""),
            "Go back to the file's name",
        )
        for each in settings.names
    ]
    note = "A display name holds on every page and download. Code and listed rows keep the file's names."
    picker = Select("Give a display name to", {each: each for each in things}, picked, RENAMING.apply)
    return [Bar([picker, box]), Inline(chips), Sentence(note, "caption")]
