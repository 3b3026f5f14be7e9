"""Fails the import with a clear message if a module of the user's shadows one of Breakeven's packages."""

from importlib.util import find_spec
from pathlib import Path


def _check(package: str) -> None:
    if (spec := find_spec(package)) is None:
        return
    found = Path(spec.origin or next(iter(spec.submodule_search_locations or ()), package))
    if found.resolve() != Path(__file__).resolve().parents[1] / package / "__init__.py":
        raise ImportError(
            f"'{found}' hides Breakeven's own '{package}' package, so rename it or run from another folder."
        )


_check("metrics")
_check("dashboard")
