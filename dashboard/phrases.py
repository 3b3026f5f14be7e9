"""Small pieces that messages share."""

import re
from collections.abc import Iterable, Sequence

_LONGEST = 60
_OPTIONS = re.compile(r" \(--[a-z][^()]*\)")


def quoted(items: Iterable[object], most: int = 6, total: int | None = None) -> str:
    """`'a', 'b' and 'c'`, cut short where there are many. `total` counts those not given too."""
    items = list(items)
    total = total or len(items)
    shown = [
        f"'{item if len(item) <= _LONGEST else item[:_LONGEST] + '…'}'"
        if isinstance(item, str)
        else str(item)
        for item in items[: most - (total > most)]
    ]
    return listed([*shown, f"{total - len(shown):,} more"] if total > most else shown, most)


def row_count(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows:,} rows"


def without_options(message: str) -> str:
    """A message for the page. It names the command's options only in brackets, after a space (--truth)."""
    return _OPTIONS.sub("", message)


def listed(names: Sequence[str], most: int = 5, last: str = "and") -> str:
    """a, b and c; or a, b and 3 more."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def clipped(text: str, most: int = 24) -> str:
    """A long name cut in the middle, since names that are alike tend to differ at an end."""
    keep = most - 1
    return text if len(text) <= most else f"{text[: keep - keep // 3]}…{text[-(keep // 3) :]}"


def class_names(names: Sequence[str], positions: Iterable[int], most: int = 5) -> str:
    return listed([f"“{clipped(names[i], 40)}”" for i in positions], most)


def uncapitalised(text: str) -> str:
    """For the middle of a sentence. "ROC AUC" and "F1" stay as they are."""
    return text[0].lower() + text[1:] if text[1:2].islower() else text
