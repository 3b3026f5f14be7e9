"""Detect forecasts that have one row per quantile."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from dashboard.intake.headers import parse
from dashboard.intake.parsing import is_missing
from dashboard.intake.roles.profiles import ColumnProfile, TableProfile
from dashboard.intake.vocabulary import QUANTILES
from dashboard.settings import Roles

_LEVEL = re.compile(r"(?:[qp]_?)?(\d*\.?\d+) ?%?", re.IGNORECASE)
_MAX_LEVELS = 101


def find_quantile_column(profile: TableProfile, roles: Roles, others: Sequence[ColumnProfile]) -> str | None:
    """Find the column of quantile levels. Unlike the bins of a feature, all levels share the same truths."""
    if roles.task != "regression":
        return None
    for column in others:
        if not is_quantile_header(column.name) or column.n_unique > _MAX_LEVELS:
            continue
        labels = column.full.labels()
        if len(levels := quantile_levels(labels.names)) < 2:
            continue
        truth = profile.select(roles.truth)[0].full.numbers().values
        first, *rest = (
            truth[(labels.codes == labels.names.index(name)) & ~np.isnan(truth)] for name in levels
        )
        if all(len(truths) and np.isin(truths, first).mean() >= 0.9 for truths in rest):
            return column.name
    return None


def is_quantile_header(header: str) -> bool:
    return "分位" in header or not QUANTILES.isdisjoint(
        word.removesuffix("s") for word in parse(header).words
    )


def quantile_levels(names: Iterable[str]) -> dict[str, float]:
    """Parse 0.5, 50, 50%, q50, p50 or median as a fraction. Return {} unless nearly every name parses."""
    present = [name for name in names if not is_missing(name)]
    levels = {name: float(match[1]) for name in present if (match := _LEVEL.fullmatch(name))}
    highest = max(levels.values(), default=0)
    # Small integers are more likely to be ranks or grades.
    if highest > 100 or 1 <= highest < 50:
        return {}
    levels = {name: level / 100 if highest > 1 else level for name, level in levels.items()}
    levels |= {name: 0.5 for name in present if name.casefold() == "median"}
    return levels if len(levels) >= len(present) - 1 else {}
