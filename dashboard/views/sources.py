"""The controls for each source file or sheet: its name, its join and its read options."""

from collections.abc import Mapping, Sequence
from functools import partial

from dashboard.display import formatting
from dashboard.display.blocks import (
    Apply,
    Block,
    Control,
    Fold,
    Heading,
    MultiSelect,
    RemoveSource,
    Select,
    Switch,
    TextBox,
    Toolbar,
)
from dashboard.intake.formats.decoding import ENCODINGS
from dashboard.intake.read_errors import ASK
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.tidy.join_question import BY_POSITION, PAIR_BY_POSITION, JoinQuestion
from dashboard.settings import Reading, Settings
from dashboard.settings.values import SourceKey

_READ_OPTIONS: dict[SourceKey, tuple[str, Mapping[str, str]]] = {
    "encoding": ("Encoding", ENCODINGS),
    "delimiter": ("Delimiter", {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Pipe", " ": "Spaces"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
    "header": ("First row", {"yes": "Header", "no": "Data"}),
}


def _option_setter(source: str, key: SourceKey) -> Apply:
    def apply(settings: Settings, value: str | Sequence[str]) -> Settings:
        return settings.with_source_option(source, key, value if isinstance(value, str) else "|".join(value))

    return apply


def sheet_controls(table: DataTable) -> list[Control]:
    """Return a sheet selector for each file that has more than one sheet."""
    files = {origin.file: origin.sheets for origin in table.origins if len(origin.sheets) > 1}
    return [
        MultiSelect(
            f"Sheets of {file}",
            {name: name for name in sheets},
            [origin.sheet for origin in table.origins if origin.file == file],
            _option_setter(file, "sheet"),
            "Multiple sheets are joined like separate files.",
        )
        for file, sheets in files.items()
    ]


def _join_columns_control(source: str, columns: Mapping[str, str], chosen: Sequence[str]) -> MultiSelect:
    return MultiSelect(
        f"Join {source} on these columns",
        columns,
        [value for value in chosen if value in columns],
        _option_setter(source, "join_on"),
        "Select several for a composite key. In 'a = b', a is in the earlier source and b is in this one.",
        placeholder="Choose columns",
    )


def join_control(question: JoinQuestion, reading: Reading) -> MultiSelect:
    """Return a selector for the join columns, for a join that failed or raised a question."""
    chosen = reading.of(question.source).join_on or ""
    return _join_columns_control(question.source, question.columns, chosen.split("|"))


def _join_controls(origin: Origin) -> list[Block]:
    methods = {ASK: "Join on columns", BY_POSITION: PAIR_BY_POSITION}
    current = BY_POSITION if BY_POSITION in origin.join_on else ASK
    return [
        Switch(f"How {origin.label} is joined", methods, current, _option_setter(origin.label, "join_on")),
        _join_columns_control(origin.label, origin.join_columns, origin.join_on),
    ]


def _read_option_controls(origin: Origin, reading: Reading) -> list[Block]:
    options = reading.of(origin.file).of(origin.label)
    values = vars(options) | {"header": {None: "", True: "yes", False: "no"}[options.header]}
    controls: list[Block] = []
    for key, (label, choices) in _READ_OPTIONS.items():
        value = values[key] or ""
        controls.append(
            Select(label, {value: value, "": "Detect", **choices}, value, _option_setter(origin.label, key))
        )
    return [Toolbar(controls)]


def sources(table: DataTable, reading: Reading) -> list[Block]:
    """Return the controls for each source, with its read options in a fold."""
    blocks: list[Block] = [Heading("Sources")]
    for origin in table.origins:
        label = f"{origin.label} · {formatting.counted(origin.rows)}"
        if reading.is_validation_source(origin.file):
            label += " (validation set)"
        hint = (
            "The source's name. It also names any column whose header is already used by an earlier source."
        )
        name = TextBox(label, origin.name, _option_setter(origin.label, "name"), hint=hint)
        blocks.append(Toolbar([name, *([RemoveSource(origin.label)] if len(table.origins) > 1 else [])]))
        if origin.join_on:
            blocks += _join_controls(origin)
        blocks.append(
            Fold(f"Read options for {origin.label}", partial(_read_option_controls, origin, reading))
        )
    return [*blocks, *sheet_controls(table)]
