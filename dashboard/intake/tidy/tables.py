"""From what a reader found in a file to its tables: one, or several sheets that hold the same cases."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import Bundle, Content, Parts, TextRows, Typed
from dashboard.intake.header_words import OUTPUT, ROLE, TRUTH, header_words
from dashboard.intake.refusals import Ambiguous, asking_about, for_source
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.tidy.decimals import with_decimals
from dashboard.intake.tidy.header import distinct_names
from dashboard.intake.tidy.indexes import UnnamedIndex, column_type
from dashboard.intake.tidy.join_question import join_choices
from dashboard.intake.tidy.matching import hold_the_same_ids
from dashboard.intake.tidy.parts import stack
from dashboard.intake.tidy.rows import from_rows
from dashboard.intake.tidy.times import with_times
from dashboard.phrases import listed, quoted, row_count
from dashboard.settings import Reading

_MOST_PREVIEWED = 5
"""How many sheets are read to preview them, and to offer them for joining."""


def tables_in(content: Content, file: str, reading: Reading) -> list[DataTable]:
    """Each with its `Origin`. `reading` is the file's own."""
    if not isinstance(content, Bundle):
        return [_from(_table(content, reading), Origin(file, file, reading.name_of(file)))]
    names = [*content.members]
    chosen = _named(content, reading.sheet) if reading.sheet else content.likely
    if len(chosen) > 1 and not reading.sheet:
        tables = _belonging_together(content, file, reading)
    else:
        tables = {name: _sheet(content, name, file, reading, apart=len(chosen) > 1) for name in chosen}
    if not reading.sheet and len(tables) == 1 and not _is_whole(first := tables[chosen[0]]):
        for name in content.spare:
            with suppress(InputError):
                other = _sheet(content, name, file, reading, apart=True)
                if header_words([*other.columns], ROLE) and _same_cases(first, other):
                    tables[name] = other
    if len(tables) > 1:
        labels = {name: f"{file}:{name}" for name in tables}
        return [
            _from(tables[name], Origin(file, label, reading.name_of(label, name), name, names))
            for name, label in labels.items()
        ]
    ((name, table),) = tables.items()
    said = Finding.note("chosen-table", f"The {content.what} {quoted([name])} was read.")
    table = replace(table, findings=(said, *table.findings)) if len(names) > 1 else table
    return [_from(table, Origin(file, file, reading.name_of(file), name, names))]


def _from(table: DataTable, origin: Origin) -> DataTable:
    origin = replace(origin, rows=len(table), columns=tuple(table.columns))
    findings = tuple(_for_this_source(finding, origin) for finding in table.findings)
    return replace(table, origins=(origin,), findings=findings)


def _for_this_source(finding: Finding, origin: Origin) -> Finding:
    """Limit a change of encoding to the source that it was offered for."""
    if (remedy := finding.remedy) is None or remedy.flag != "--encoding":
        return finding
    return replace(finding, remedy=for_source(origin.label, "encoding", remedy.value, remedy.label))


def _table(content: Content, reading: Reading) -> DataTable:
    match content:
        case Parts():
            return stack(content.members, _table, reading)
        case Bundle():
            (name, *others) = _named(content, reading.sheet) if reading.sheet else content.likely
            if others:
                raise _which(content, {})
            return _sheet(content, name, "", reading, apart=False)
        case TextRows():
            table, periods = from_rows(content, reading), {}
        case Typed():
            table, periods = _from_typed(content, reading), content.periods
    table = with_times(table, periods, reading.undone)
    return replace(table, findings=(*content.findings, *table.findings), undone=reading.undone)


def _from_typed(content: Typed, reading: Reading) -> DataTable:
    names, findings = distinct_names([name for name, _ in content.columns])
    columns = [
        column_type(header, position)(names[position], cells)
        for position, (header, cells) in enumerate(content.columns)
    ]
    columns, marks = with_decimals(columns, ",", reading.decimal) if content.written else (columns, [])
    return DataTable(dict(zip(names, columns, strict=True)), content.has_header, (*findings, *marks))


def _sheet(bundle: Bundle, name: str, file: str, reading: Reading, *, apart: bool) -> DataTable:
    """`apart` where it is a source beside others. A sheet of a workbook in an archive is "member:sheet"."""
    inner = reading.sheet.removeprefix(f"{name}:") if reading.sheet else None
    source = f"{file}:{name}" if apart else file
    reading = replace(reading.of(source), sheet=None if inner == reading.sheet else inner)
    with asking_about(source, among_several=apart):
        table = _table(bundle.members[name](reading), reading)
    return replace(table, findings=(*bundle.findings, *table.findings))


def _named(bundle: Bundle, wanted: str) -> list[str]:
    """The sheets that the user means: one, or several parted by `|`."""

    def find(text: str) -> str | None:
        for same in (str, lambda name: name.strip().casefold(), lambda name: name.rpartition("/")[2]):
            if len(found := [name for name in bundle.members if same(name) == same(text)]) == 1:
                return found[0]
        return next((name for name in bundle.members if text.startswith(f"{name}:")), None)

    found = {wanted: name} if (name := find(wanted)) else {text: find(text) for text in wanted.split("|")}
    if missing := [text for text in found if found[text] is None]:
        has = quoted(bundle.members, 10)
        message = f"The file has no {bundle.what} named {quoted(missing)}. It has {has}. Choose one"
        raise Ambiguous(message, "sheet", {name: name for name in bundle.members})
    return [*dict.fromkeys(filter(None, found.values()))]


def _belonging_together(bundle: Bundle, file: str, reading: Reading) -> dict[str, DataTable]:
    """All the likely sheets, if they are about the same cases. `train` beside `test` is a question."""
    tables: dict[str, DataTable] = {}
    with suppress(InputError):
        for name in bundle.likely:
            tables[name] = _sheet(bundle, name, file, reading, apart=True)
            if len(tables) > 1 and not _same_cases(tables[bundle.likely[0]], tables[name]):
                break
        else:
            return tables
    for name in [*bundle.likely, *bundle.spare][:_MOST_PREVIEWED]:
        with suppress(InputError):
            if name not in tables:
                tables[name] = _sheet(bundle, name, file, reading, apart=True)
    raise _which(bundle, tables)


def _which(bundle: Bundle, tables: dict[str, DataTable]) -> Ambiguous:
    """Offer every sheet alone, and those combinations of `tables` whose rows can be matched."""
    choices = {name: name for name in (*bundle.likely, *bundle.spare)}
    previews = {
        name: f"{row_count(len(table))}: {listed([*table.columns], 4)}" for name, table in tables.items()
    }
    pairs = [(a, b) for a, b in combinations(tables, 2) if join_choices(tables[a], tables[b])]
    groups: list[Sequence[str]] = [*pairs]
    if len(connected := [name for name in tables if any(name in pair for pair in pairs)]) > 2:
        groups.append(connected)
    for group in groups:
        choices["|".join(group)] = f"Join {listed(group)}"
        previews["|".join(group)] = " + ".join(row_count(len(tables[name])) for name in group)
    message = (
        f"The file has several {bundle.what}s that could hold the predictions: {quoted(bundle.likely, 10)}. "
        + ("Choose one, or several to join" if groups else "Choose one")
    )
    return Ambiguous(message, "sheet", choices, previews)


def _is_whole(table: DataTable) -> bool:
    headers = [*table.columns]
    return header_words(headers, ROLE) > 1 and all(header_words(headers, words) for words in (TRUTH, OUTPUT))


def _same_cases(a: DataTable, b: DataTable) -> bool:
    """By their ids; or, with none, where one holds the truth and the other as many predictions."""
    columns = (*a.columns.values(), *b.columns.values())
    headers = [column.name for column in columns if not isinstance(column, UnnamedIndex)]
    halves = not _is_whole(a) and not _is_whole(b) and len({*headers}) == len(headers)
    return hold_the_same_ids(a, b) or (halves and len(a) == len(b) and header_words(headers, ROLE) > 1)
