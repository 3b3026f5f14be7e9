"""Small pieces that intake's messages share."""

import re
from collections.abc import Iterable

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
    shown += [f"{total - len(shown):,} more"] if total > most else []
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def without_options(message: str) -> str:
    """A message for the page. It names the command's options only in brackets, after a space (--truth)."""
    return _OPTIONS.sub("", message)
