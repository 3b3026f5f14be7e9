"""The GROUP BY of docs/input.md through local PySpark on synthetic rows, and the folders that it writes.

Needs Java 17 and benchmarks/requirements.txt.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from sklearn import metrics as sk

from benchmarks.timing import print_table
from dashboard.intake import load
from dashboard.intake.reading import read_path
from dashboard.settings import Roles

ROWS = 2_000_000
STEPS = np.arange(1001) / 1000
PAGE = Path(__file__).resolve().parents[1] / "docs" / "input.md"
AREAS = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "pr_auc": "PR area",
    "bep": "BEP",
    "brier": "Brier score",
    "log_loss": "Log loss",
}


def start(folder: Path) -> Any:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings: dict[str, Any] = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.adaptive.enabled": "false",  # It would merge the small result into one part.
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def score(path: Path, *options: str) -> tuple[dict[str, float], str]:
    """The command's metrics, and how long it took."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "dashboard.cli", "score", str(path), "--json", *options]
    (model,) = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["models"].values()
    return model["metrics"], f"{time.perf_counter() - began:.2f} s"


def exact_steps(path: Path, label: np.ndarray, scores: np.ndarray) -> int:
    """At how many of the steps both flagged counts are those of the raw rows."""
    counted = load(read_path(path), Roles(count="n"))
    rounded = counted.models[0].scores
    assert counted.count is not None and rounded is not None
    flagged = rounded >= STEPS[:, None]
    same = [
        flagged @ (counted.count * (counted.truth == side))
        == np.sum(label == side) - np.searchsorted(np.sort(scores[label == side]), STEPS)
        for side in (False, True)
    ]
    return int(np.logical_and(*same).sum())


def grouped(spark: Any, folder: Path) -> None:
    random = np.random.default_rng(0)
    label = (random.random(ROWS) < 0.05).astype(int)
    scores = 1 / (1 + np.exp(3 - 2.5 * label - random.normal(size=ROWS)))
    scores[:3003] = np.concatenate([STEPS, np.nextafter(STEPS, 0), np.nextafter(STEPS, 1)])
    raw = folder / "raw.parquet"
    parquet.write_table(pa.table({"label": label, "score": scores}), raw)
    spark.read.parquet(str(raw)).createOrReplaceTempView("predictions")
    (query,) = re.findall(r"```sql\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    counts = spark.sql(query).cache()
    counts.write.parquet(str(folder / "Parquet"))
    counts.write.csv(str(folder / "CSV"), header=True)
    whole, took = score(raw)
    rows: list[list[object]] = [["Raw rows", 1, f"{ROWS:,}", "", took]]
    for name in ("Parquet", "CSV"):
        exact = exact_steps(folder / name, label, scores)
        assert exact == len(STEPS), name
        rounded, took = score(folder / name, "--count", "n")
        parts = len(list((folder / name).glob("part-*")))
        rows.append(
            [f"Spark's {name} folder", parts, f"{counts.count():,}", f"{exact:,} of {len(STEPS):,}", took]
        )
    print_table(["Input", "Files", "Rows", "Thresholds with exact counts", "`breakeven score`"], rows)
    print_table(
        ["Metric", "Raw rows", "Scores rounded down to 0.001", "Difference"],
        [
            [title, f"{whole[key]:.6f}", f"{rounded[key]:.6f}", f"{rounded[key] - whole[key]:+.1e}"]
            for key, title in AREAS.items()
        ],
    )


def vectors(spark: Any, folder: Path) -> None:
    """All that a Spark model's `transform` gives, opened with no option."""
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.feature import VectorAssembler

    rows = []
    for classes in (2, 3):
        cases = spark.range(5_000, numPartitions=2).selectExpr(
            f"CAST(id % {classes} AS DOUBLE) AS label", f"id % {classes} + randn(1) AS a", "rand(2) AS b"
        )
        cases = VectorAssembler(inputCols=["a", "b"], outputCol="features").transform(cases)
        scored = LogisticRegression(maxIter=5).fit(cases).transform(cases).cache()
        label, chances = map(
            np.array, zip(*((row.label, row.probability.toArray()) for row in scored.collect()), strict=True)
        )
        expected = sk.log_loss(label, chances)
        as_text = scored.selectExpr(*(f"CAST({name} AS STRING) AS {name}" for name in scored.columns))
        scored.write.parquet(str(folder / f"Parquet{classes}"))
        as_text.write.csv(str(folder / f"CSV{classes}"), header=True)
        for name in ("Parquet", "CSV"):
            found = score(folder / f"{name}{classes}")[0]["log_loss"]
            assert np.isclose(found, expected, rtol=1e-12, atol=0), name
            rows.append([f"{name}, {classes} classes", f"{found:.9f}", f"{expected:.9f}"])
    print_table(["Probability vectors", "Log loss", "scikit-learn on Spark's own rows"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        spark = start(Path(folder))
        try:
            grouped(spark, Path(folder))
            vectors(spark, Path(folder))
        finally:
            spark.stop()


if __name__ == "__main__":
    main()
