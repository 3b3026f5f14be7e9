"""`breakeven.evaluate` on a DuckDB table of synthetic rows, beside exact SQL that sorts them all.

Each runs in a fresh process. DuckDB is held to 1 GB, and spills what does not fit.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import duckdb

from benchmarks.timing import print_table

SIZES = (1_000_000, 10_000_000, 100_000_000)
THRESHOLD = 0.123456789
ROWS = """SELECT label,
    1 / (1 + exp(3 - 2.5 * label - sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))) AS score
FROM (SELECT CAST(random() < 0.05 AS INTEGER) AS label FROM range({rows}))"""
EXACT = f"""SELECT (sum(place * label) - sum(label) * (sum(label) + 1) / 2) / (sum(label) * sum(1 - label)),
    sum(label * CAST(score >= CAST({THRESHOLD} AS DOUBLE) AS INTEGER)), -avg(ln(abs(1 - label - score)))
FROM (SELECT label, score, row_number() OVER (ORDER BY score) AS place FROM rows)"""


def measure(who: str, path: Path) -> None:
    """Prints the values, and what they took."""
    import breakeven

    engine = duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(path.parent / "spill")})
    engine.execute("SET enable_progress_bar = false").fetchall()
    rows, began, own = engine.read_parquet(str(path)), time.perf_counter(), {}
    if who == "peer":
        ((area, caught, loss),) = rows.query("rows", EXACT).fetchall()
    else:
        tracemalloc.start()
        result = breakeven.evaluate(rows, truth="label", score="score", threshold=THRESHOLD)
        area, caught, loss = result.metrics["score"][["roc_auc", "tp", "log_loss"]]
        own = {
            "bound": result.to_dict()["models"]["score"]["largest_error"]["roc_auc"],
            "python": tracemalloc.get_traced_memory()[1] / 2**20,
        }
    took = {"seconds": time.perf_counter() - began, "peak": resource.getrusage(0).ru_maxrss / 2**10}
    print(json.dumps({"area": area, "caught": caught, "loss": loss, **took, **own}))


def main() -> None:
    table = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            path, engine = str(Path(folder) / "rows.parquet"), duckdb.connect(config={"threads": 1})
            engine.execute("SET enable_progress_bar = false; SELECT setseed(0)").fetchall()
            engine.sql(ROWS.format(rows=size)).write_parquet(path)
            ours, peer = (
                json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.engines", who, path]))
                for who in ("ours", "peer")
            )
        assert ours["caught"] == peer["caught"]
        assert abs(ours["loss"] - peer["loss"]) < 1e-10
        off = abs(ours["area"] - peer["area"])
        assert off <= ours["bound"]
        table.append(
            [
                f"{size:,}",
                *(f"{run['seconds']:.1f} s, {run['peak']:,.0f} MB" for run in (ours, peer)),
                f"{ours['python']:.0f} MB",
                f"{ours['bound']:.0e}",
                f"{off:.0e}",
            ]
        )
    header = ["Rows", "`evaluate`", "Exact SQL", "Of ours, in Python", "AUC's stated error", "Its real error"]
    print_table(header, table)


if __name__ == "__main__":
    measure(sys.argv[1], Path(sys.argv[2])) if sys.argv[1:] else main()
