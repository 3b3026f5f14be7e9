"""The files and sheets that the data was read from, and how each is read."""

from collections.abc import Mapping, Sequence
from functools import partial

from dashboard.display import formatting
from dashboard.display.blocks import (
    Apply,
    Bar,
    Block,
    Control,
    Fold,
    Heading,
    MultiSelect,
    Remove,
    Select,
    TextBox,
)
from dashboard.intake.formats.decoding import ENCODINGS
from dashboard.intake.table import DataTable, Origin
from dashboard.phrases import listed
from dashboard.settings import Reading, Settings
from dashboard.settings.values import OwnKey

_CHOICES: dict[OwnKey, tuple[str, Mapping[str, str]]] = {
    "encoding": ("Encoding", ENCODINGS),
    "delimiter": ("Delimiter", {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "header": ("First row", {"yes": "Header", "no": "Data"}),
}


def _setting(source: str, key: OwnKey) -> Apply:
    def apply(settings: Settings, value: str | Sequence[str]) -> Settings:
        return settings.with_own(source, key, value if isinstance(value, str) else "|".join(value))

    return apply


def sheet_controls(table: DataTable) -> list[Control]:
    """One for each file that has sheets to choose among."""
    files = {origin.file: origin.sheets for origin in table.origins if len(origin.sheets) > 1}
    return [
        MultiSelect(
            f"Sheets of {file}",
            {name: name for name in sheets},
            [origin.sheet for origin in table.origins if origin.file == file],
            _setting(file, "sheet"),
            "Several are joined, as files are.",
        )
        for file, sheets in files.items()
    ]


def _how_it_is_read(origin: Origin, reading: Reading) -> list[Block]:
    own = reading.of(origin.file).of(origin.label)
    values = vars(own) | {"header": {None: "", True: "yes", False: "no"}[own.header]}
    controls: list[Block] = []
    for key, (label, choices) in _CHOICES.items():
        value = values[key] or ""
        controls.append(
            Select(label, {value: value, "": "As found", **choices}, value, _setting(origin.label, key))
        )
    if origin.shared:
        hint = "An id may span several columns."
        ids = [name for name in origin.ids if name in origin.shared]
        controls.append(
            MultiSelect(
                "Match rows on",
                {name: name for name in origin.shared},
                ids,
                _setting(origin.label, "join_on"),
                hint,
            )
        )
    return [Bar(controls)]


def sources(table: DataTable, reading: Reading) -> list[Block]:
    """A line for each, with its name, the way to remove it, and its reading options folded away."""
    blocks: list[Block] = [Heading("Sources")]
    for origin in table.origins:
        matched = f", matched on {listed(origin.ids)}" if origin.ids else ""
        matched += ", to choose the threshold" * reading.tunes(origin.file)
        label = f"{origin.label} · {formatting.counted(origin.rows)}{matched}"
        hint = "Its name. A column whose header an earlier source has too is named after it."
        name = TextBox(label, origin.name, _setting(origin.label, "name"), hint=hint)
        blocks.append(Bar([name, *([Remove(origin.label)] if len(table.origins) > 1 else [])]))
        blocks.append(Fold(f"How {origin.label} is read", partial(_how_it_is_read, origin, reading)))
    return [*blocks, *sheet_controls(table)]
