"""Naming the single column of a headerless file after the file, since a name like `y_pred.csv` is a cue."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import PurePath

from dashboard.intake.headers import parse, unique_name
from dashboard.intake.table import DataTable, Origin
from dashboard.intake.vocabulary import Cue

_FORMAT_SUFFIX = re.compile(
    r"(?<=.)(?:\.(?:txt|csv|tsv|dat|jsonl?|npy|xls[xmb]?|ods|gz|bz2|xz|zst|zip|tar))+$", re.IGNORECASE
)
"""Any other suffix is part of the name, as in `test.ref` and `dev.hyp.en`."""


def with_file_names(table: DataTable, sources: Collection[str]) -> DataTable:
    """Rename the column of each of these sources in the joined table. Its old name becomes an alias."""
    names: dict[str, str] = {}
    for origin in table.origins:
        name = _column_name(origin)
        # A number would be mistaken for a position.
        if origin.label in sources and origin.columns and name and not name.isdecimal():
            names[origin.columns[0]] = unique_name(name, {*table.columns, *names.values()})
    if not names:
        return table
    table = _renamed(table, names, keep_namesakes=not _indicate_roles(names.values()))
    return replace(table, aliases=names)


def _column_name(origin: Origin) -> str:
    name = origin.file if origin.name == PurePath(origin.file).stem else origin.name
    return " ".join(_FORMAT_SUFFIX.sub("", name).split())


def _indicate_roles(names: Collection[str]) -> bool:
    """Return whether the names indicate roles. Otherwise the first file is taken as the ground truth."""
    headers = [parse(name) for name in names]
    cues = (Cue.PREDICTED, Cue.OUTPUT, Cue.PROBABILITY, Cue.SCORE, Cue.CLUSTER, Cue.INPUT)
    truths = sum(header.has_cue(Cue.TRUTH) for header in headers)
    return truths > 1 or any(header.has_cue(*cues) for header in headers)


def _renamed(table: DataTable, names: Mapping[str, str], *, keep_namesakes: bool) -> DataTable:
    def new_name(name: str) -> str:
        return names.get(name, name)

    columns = {}
    for name, column in table.columns.items():
        is_unlinked = not keep_namesakes and (name in names or column.same_header_as in names)
        namesake = None if is_unlinked or column.same_header_as is None else new_name(column.same_header_as)
        columns[new_name(name)] = replace(column, name=new_name(name), same_header_as=namesake)
    origins = tuple(
        replace(origin, columns=tuple(map(new_name, origin.columns)), ids=tuple(map(new_name, origin.ids)))
        for origin in table.origins
    )
    unmatched = tuple(_renamed(rows, names, keep_namesakes=keep_namesakes) for rows in table.unmatched)
    return replace(table, columns=columns, origins=origins, unmatched=unmatched)
