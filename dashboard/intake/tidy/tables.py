"""Converting a reader's output to tables: usually one, or several sheets that describe the same samples."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.formats.content import FileContent, Partitions, TableCollection, TextRows, TypedColumns
from dashboard.intake.header_words import OUTPUT_WORDS, ROLE_WORDS, TRUTH_WORDS, count_header_cells
from dashboard.intake.read_errors import AmbiguousFileError, attribute_errors_to, remedy_for_source
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.tidy.decimals import with_decimals
from dashboard.intake.tidy.header import unique_headers, with_written_headers
from dashboard.intake.tidy.indexes import UnnamedIndex, column_type
from dashboard.intake.tidy.join_question import join_choices
from dashboard.intake.tidy.matching import have_same_ids
from dashboard.intake.tidy.partitions import concatenate_partitions
from dashboard.intake.tidy.rows import from_rows
from dashboard.intake.tidy.times import with_times
from dashboard.phrases import listed, quoted, row_count
from dashboard.settings import Reading

_MAX_PREVIEWED = 5
"""The number of sheets that are read for previews and offered for joining."""


def tables_in(content: FileContent, file: str, reading: Reading) -> list[DataTable]:
    """Return the file's tables, each with its `Origin`. `reading` has the options for this file."""
    if not isinstance(content, TableCollection):
        return [_with_origin(_build_table(content, reading), Origin(file, file, reading.name_of(file)))]
    names = [*content.members]
    chosen = _resolve_members(content, reading.sheet) if reading.sheet else content.likely
    if len(chosen) > 1 and not reading.sheet:
        tables = _read_related_members(content, file, reading)
    else:
        tables = {
            name: _read_member(content, name, file, reading, is_separate_source=len(chosen) > 1)
            for name in chosen
        }
    if not reading.sheet and len(tables) == 1 and not _has_truth_and_output(first := tables[chosen[0]]):
        for name in content.others:
            with suppress(InputError):
                other = _read_member(content, name, file, reading, is_separate_source=True)
                if count_header_cells([*other.columns], ROLE_WORDS) and _have_same_samples(first, other):
                    tables[name] = other
    if len(tables) > 1:
        labels = {name: f"{file}:{name}" for name in tables}
        return [
            _with_origin(tables[name], Origin(file, label, reading.name_of(label, name), name, names))
            for name, label in labels.items()
        ]
    ((name, table),) = tables.items()
    note = Finding.note("chosen-table", f"The {content.member_type} {quoted([name])} was read.")
    table = replace(table, findings=(note, *table.findings)) if len(names) > 1 else table
    return [_with_origin(table, Origin(file, file, reading.name_of(file), name, names))]


def _with_origin(table: DataTable, origin: Origin) -> DataTable:
    origin = replace(origin, rows=len(table), columns=tuple(table.columns))
    findings = tuple(_for_this_source(finding, origin) for finding in table.findings)
    return replace(table, origins=(origin,), findings=findings)


def _for_this_source(finding: Finding, origin: Origin) -> Finding:
    """Limit a change of encoding to the source that it was offered for."""
    if (remedy := finding.remedy) is None or remedy.flag != "--encoding":
        return finding
    return replace(finding, remedy=remedy_for_source(origin.label, "encoding", remedy.value, remedy.label))


def _build_table(content: FileContent, reading: Reading) -> DataTable:
    match content:
        case Partitions():
            return concatenate_partitions(content.members, _build_table, reading)
        case TableCollection():
            (name, *others) = _resolve_members(content, reading.sheet) if reading.sheet else content.likely
            if others:
                raise _member_question(content, {})
            return _read_member(content, name, "", reading, is_separate_source=False)
        case TextRows():
            table, periods = from_rows(content, reading), {}
        case TypedColumns():
            table, periods = _from_typed(content, reading), content.periods
    table = with_times(table, periods, reading.undone)
    return replace(table, findings=(*content.findings, *table.findings), undone=reading.undone)


def _from_typed(content: TypedColumns, reading: Reading) -> DataTable:
    headers = [header for header, _ in content.columns]
    names, findings = unique_headers(headers)
    columns = [
        column_type(header, position)(names[position], cells)
        for position, (header, cells) in enumerate(content.columns)
    ]
    columns = with_written_headers(columns, headers)
    columns, decimal_notes = (
        with_decimals(columns, ",", reading.decimal) if content.is_text_format else (columns, [])
    )
    return DataTable(dict(zip(names, columns, strict=True)), content.has_header, (*findings, *decimal_notes))


def _read_member(
    collection: TableCollection, name: str, file: str, reading: Reading, *, is_separate_source: bool
) -> DataTable:
    """Read a sheet or an archive member. A sheet of a workbook inside an archive is named "member:sheet"."""
    inner_sheet = reading.sheet.removeprefix(f"{name}:") if reading.sheet else None
    source = f"{file}:{name}" if is_separate_source else file
    reading = replace(reading.of(source), sheet=None if inner_sheet == reading.sheet else inner_sheet)
    with attribute_errors_to(source, is_one_of_several=is_separate_source):
        table = _build_table(collection.members[name](reading), reading)
    return replace(table, findings=(*collection.findings, *table.findings))


def _resolve_members(collection: TableCollection, wanted: str) -> list[str]:
    """Return the members that `wanted` names: one, or several separated by `|`."""

    def find(text: str) -> str | None:
        for normalise in (str, lambda name: name.strip().casefold(), lambda name: name.rpartition("/")[2]):
            matches = [name for name in collection.members if normalise(name) == normalise(text)]
            if len(matches) == 1:
                return matches[0]
        return next((name for name in collection.members if text.startswith(f"{name}:")), None)

    resolved = {wanted: name} if (name := find(wanted)) else {text: find(text) for text in wanted.split("|")}
    if missing := [text for text in resolved if resolved[text] is None]:
        raise AmbiguousFileError(
            f"The file has no {collection.member_type} named {quoted(missing)}.",
            f"Choose from {quoted(collection.members, 10)}.",
            "sheet",
            {name: name for name in collection.members},
        )
    return [*dict.fromkeys(filter(None, resolved.values()))]


def _read_related_members(collection: TableCollection, file: str, reading: Reading) -> dict[str, DataTable]:
    """Read all likely sheets if they describe the same samples. Otherwise ask, as for `train` and `test`."""
    tables: dict[str, DataTable] = {}
    with suppress(InputError):
        for name in collection.likely:
            tables[name] = _read_member(collection, name, file, reading, is_separate_source=True)
            if len(tables) > 1 and not _have_same_samples(tables[collection.likely[0]], tables[name]):
                break
        else:
            return tables
    for name in [*collection.likely, *collection.others][:_MAX_PREVIEWED]:
        with suppress(InputError):
            if name not in tables:
                tables[name] = _read_member(collection, name, file, reading, is_separate_source=True)
    raise _member_question(collection, tables)


def _member_question(collection: TableCollection, tables: dict[str, DataTable]) -> AmbiguousFileError:
    """Ask which member to read, offering each one and the combinations whose rows can be matched."""
    choices = {name: name for name in (*collection.likely, *collection.others)}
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
    likely = quoted(collection.likely, 10)
    return AmbiguousFileError(
        f"More than one {collection.member_type} could contain the predictions: {likely}.",
        "Choose one, or several to join." if groups else "Choose one.",
        "sheet",
        choices,
        previews,
    )


def _has_truth_and_output(table: DataTable) -> bool:
    headers = [*table.columns]
    return count_header_cells(headers, ROLE_WORDS) > 1 and all(
        count_header_cells(headers, words) for words in (TRUTH_WORDS, OUTPUT_WORDS)
    )


def _have_same_samples(a: DataTable, b: DataTable) -> bool:
    """Return whether two tables share their ids, or are equally long with complementary columns."""
    columns = (*a.columns.values(), *b.columns.values())
    headers = [column.name for column in columns if not isinstance(column, UnnamedIndex)]
    are_complementary = (
        not _has_truth_and_output(a) and not _has_truth_and_output(b) and len({*headers}) == len(headers)
    )
    return have_same_ids(a, b) or (
        are_complementary and len(a) == len(b) and count_header_cells(headers, ROLE_WORDS) > 1
    )
