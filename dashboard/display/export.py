"""Tables for showing and for download."""

import csv
import io
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

ENDS = ("95% from", "95% to")
# A spreadsheet looks past leading blanks, and East Asian editions take the full-width signs too.
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def data_frame(data: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd  # It is slow to import, and `breakeven score` never needs it.

    return pd.DataFrame(data, **options)


def cells_of(frame: "pd.DataFrame") -> list[Sequence[Any]]:
    """The header, and then each row. The index is there only if it has a name."""
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else name for name in frame.columns]
    return [names, *zip(*(_cells(frame.iloc[:, at]) for at in range(len(names))), strict=True)]


def to_csv(frame: "pd.DataFrame") -> bytes:
    """CSV that Excel opens as UTF-8, and in which no text can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_safe, line) for line in cells_of(frame))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cells(column: "pd.Series[Any]") -> list[Any]:
    values = column.to_numpy().astype(str).tolist() if column.dtype == np.float32 else column.tolist()
    return ["" if gap else value for value, gap in zip(values, column.isna().tolist(), strict=True)]


def _safe(value: Any) -> Any:
    """An apostrophe makes a spreadsheet take the cell as text. A plain negative number needs none."""
    if isinstance(value, int | float | np.number):
        return value
    text = str(value)
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text


def by_header(header: Sequence[str], lines: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    """Lines as the columns that a chart's `numbers` are."""
    return {name: [line[at] for line in lines] for at, name in enumerate(header)}
