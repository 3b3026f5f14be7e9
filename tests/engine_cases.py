"""A seeded table with columns of many types, and random filters and groups for it."""

from datetime import time
from decimal import Decimal

import numpy as np
import pyarrow as pa

import breakeven

ROWS = 400
ZONE = "Asia/Tokyo"
BIG = 2**53
NAMED = {"truth": "is.churn", "score": "prob.yes"}


def _table():
    random = np.random.default_rng(0)
    batch, label = random.integers(0, 4, ROWS), random.integers(0, 2, ROWS)

    def some(values, kind=None):
        return pa.array([values[at] for at in random.integers(0, len(values), ROWS)], kind)

    def times(start, hours):
        return pa.array(np.datetime64(start, "us") + hours.astype("m8[h]"), mask=random.random(ROWS) < 0.05)

    columns = {
        "is.churn": label,
        "prob.yes": (0.3 * label + 0.7 * random.random(ROWS)).round(3),
        "batch": batch,
        "plan `name`": some(["basic", "Plus", "pro", None]),
        "^tier$": some(["gold", "tin"]).dictionary_encode(),
        "is new": some([True, False, None]),
        "user id": some([BIG, BIG + 1, BIG + 2, BIG + 3, None]),
        "account": some([-BIG - 1, -BIG, 2**63 - 2, 2**63 - 1]),
        "dose.mg": some([0.1, 0.7, 2.5, float("nan"), None], pa.float32()),
        "price": some([Decimal("1.25"), Decimal("9.99"), Decimal("12.75")], pa.decimal128(6, 2)),
        "age": random.integers(18, 80, ROWS),
        "wait": some([1_100, 60_000, 90_000_000, -5_000, None], pa.duration("ms")),
        "seen": times("2025-03-01", random.integers(0, 96, ROWS)).cast(pa.timestamp("us", ZONE)),
        # Each batch covers about a month, so that a filter on it changes the length of the periods.
        "sent": times("2025-01-20", batch * 620 + random.integers(0, 620, ROWS)),
        "born": times("2019-06-10", random.integers(0, 20_000, ROWS)).cast(pa.date32()),
        "opens": some([time(8), time(9, 30)], pa.time64("ns")),
    }
    return pa.table(columns)


TABLE = _table()
FILTERS = {
    "batch": ["1", "0|3", "1..", "0.5..2"],
    "plan `name`": ["plus", "basic|"],
    "^tier$": ["gold"],
    "is new": ["true", "false|"],
    "user id": [f"{BIG + 1}", f"{BIG}|{BIG + 3}|"],
    "account": [f"{-BIG - 1}", f"{2**63 - 2}|{-BIG}", "0.."],
    "dose.mg": ["0.1|0.7", "0.7..", "..0.1", "2.5|"],
    "price": ["9.99", "1.25..9.99"],
    "age": ["30..40", "..55.5"],
    "wait": ["1.1", "60..", "..1.1", "90000|"],
    "seen": ["2025-03-02", "2025-03-02..2025-03-03", "2025-03-02T06.."],
    "sent": ["2025-02..", "..2025-02-10", "2025-01-25..2025-05-02"],
    "born": ["2020..", "2020-01-01..2020-03-01"],
}
GROUPS = [name for name in TABLE.column_names if name not in (*NAMED.values(), "age")]
"""An engine may cut a column of many numbers elsewhere."""


def cases(seed):
    """Yield options that group by each column: alone, with a filter on it, and with random others."""
    random = np.random.default_rng(seed)

    def condition(name):
        return f"{name}={random.choice(FILTERS[name])}"

    for name in GROUPS:
        first, second = random.choice([*FILTERS], 2, replace=False)
        yield {"by": name, "where": [condition(name)] if name in FILTERS else []}
        yield {
            "by": name,
            "where": condition(first),
            "tune_on": condition(second) if random.random() < 0.3 else None,
        }


def outcome(table, **options):
    """Return the number of rows and the confusion matrix, of the whole and of each group."""
    result = breakeven.evaluate(
        table, **NAMED, threshold=0.5, metric=["tp", "fp", "fn", "tn"], **options
    ).to_dict()
    (model,) = result["models"].values()
    groups = {
        (by, name): (group["rows"], group["metrics"])
        for by, named in model.get("groups", {}).items()
        for name, group in named.items()
    }
    return result["rows"], model["metrics"], groups
