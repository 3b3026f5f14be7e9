"""Small pieces that intake's messages share."""

from collections.abc import Iterable

_LONGEST = 60


def quoted(names: Iterable[str], most: int = 6) -> str:
    """`'a', 'b' and 'c'`, cut short where there are many."""
    shown = [f"'{name if len(name) <= _LONGEST else name[:_LONGEST] + '…'}'" for name in names]
    if len(shown) > most:
        shown = [*shown[: most - 1], f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
