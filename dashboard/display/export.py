"""Tables for showing and for download."""

import csv
import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet looks past leading blanks, and East Asian editions take the full-width signs too.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def data_frame(data: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd  # It is slow to import, and `breakeven score` never needs it.

    return pd.DataFrame(data, **options)


def to_csv(frame: "pd.DataFrame") -> bytes:
    """CSV that Excel opens as UTF-8, and in which no text can run as a formula.

    The index is written only if it has a name.
    """
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else name for name in frame.columns]
    columns = [_cells(frame.iloc[:, at]) for at in range(len(names))]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_safe, names))
    writer.writerows(zip(*columns, strict=True))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _cells(column: "pd.Series[Any]") -> list[Any]:
    values = column.to_numpy().astype(str).tolist() if column.dtype == np.float32 else column.tolist()
    numeric = column.dtype.kind in "biuf"
    gaps = column.isna().tolist()
    return [
        "" if gap else value if numeric else _safe(value) for value, gap in zip(values, gaps, strict=True)
    ]


def _safe(value: Any) -> Any:
    """An apostrophe makes a spreadsheet take the cell as text. A plain negative number needs none."""
    if isinstance(value, int | float | np.number):
        return value
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
