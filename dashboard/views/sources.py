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
    Switch,
    TextBox,
)
from dashboard.intake.formats.decoding import ENCODINGS
from dashboard.intake.refusals import ASK
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.tidy.join_question import BY_POSITION, PAIR_BY_POSITION, JoinQuestion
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


def _match_on(source: str, columns: Mapping[str, str], chosen: Sequence[str]) -> MultiSelect:
    return MultiSelect(
        f"Match {source} on these columns",
        columns,
        [value for value in chosen if value in columns],
        _setting(source, "join_on"),
        "Pick several if the id spans columns. In 'a = b', a is in the earlier source and b is in this one.",
        placeholder="Choose columns",
    )


def join_control(question: JoinQuestion, reading: Reading) -> MultiSelect:
    """Offer any columns to match on, where a join failed or raised a question."""
    chosen = reading.of(question.source).join_on or ""
    return _match_on(question.source, question.columns, chosen.split("|"))


def _how_it_is_joined(origin: Origin) -> list[Block]:
    ways = {ASK: "Match on columns", BY_POSITION: PAIR_BY_POSITION}
    current = BY_POSITION if BY_POSITION in origin.join_on else ASK
    return [
        Switch(f"How {origin.label} is joined", ways, current, _setting(origin.label, "join_on")),
        _match_on(origin.label, origin.join_columns, origin.join_on),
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
    return [Bar(controls)]


def sources(table: DataTable, reading: Reading) -> list[Block]:
    """A line for each, with its name, the way to remove it, its join, and its reading options folded away."""
    blocks: list[Block] = [Heading("Sources")]
    for origin in table.origins:
        label = f"{origin.label} · {formatting.counted(origin.rows)}"
        if reading.tunes(origin.file):
            label += ", to choose the threshold"
        hint = "Its name. A column whose header an earlier source has too is named after it."
        name = TextBox(label, origin.name, _setting(origin.label, "name"), hint=hint)
        blocks.append(Bar([name, *([Remove(origin.label)] if len(table.origins) > 1 else [])]))
        if origin.join_on:
            blocks += _how_it_is_joined(origin)
        blocks.append(Fold(f"How {origin.label} is read", partial(_how_it_is_read, origin, reading)))
    return [*blocks, *sheet_controls(table)]
