"""`breakeven.evaluate` on local PySpark with synthetic rows, and the folders that a Spark model writes.

Needs Java 17.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession
from sklearn import metrics as sk

import breakeven
from benchmarks.timing import print_table

SIZES = (1_000_000, 3_000_000)
STEPS = np.arange(1001) / 1000
THRESHOLD = 0.123456789
HEADER = ["Rows", "`evaluate`", "In Python", "AUC's stated error", "Its real error", "Spark's own AUC"]


def start(folder: Path) -> Any:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings: dict[str, Any] = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def log_loss_of(path: Path) -> float:
    command = [sys.executable, "-m", "dashboard.command.cli", "score", str(path), "--json"]
    (model,) = json.loads(subprocess.check_output(command))["models"].values()
    return model["metrics"]["log_loss"]


def counted(spark: Any, folder: Path, size: int) -> list[str]:
    """Some scores lie on a stop, or one float to either side of it."""
    random = np.random.default_rng(0)
    label = (random.random(size) < 0.05).astype(int)
    scores = 1 / (1 + np.exp(3 - 2.5 * label - random.normal(size=size)))
    scores[:3003] = np.concatenate([STEPS, np.nextafter(STEPS, 0), np.nextafter(STEPS, 1)])
    parquet.write_table(pa.table({"label": label, "score": scores}), raw := folder / f"{size}.parquet")
    table, began = spark.read.parquet(str(raw)), time.perf_counter()
    tracemalloc.start()
    result = breakeven.evaluate(table, truth="label", score="score", threshold=THRESHOLD)
    took, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    began = time.perf_counter()
    area = BinaryClassificationEvaluator(rawPredictionCol="score").evaluate(table)
    theirs, exact = time.perf_counter() - began, sk.roc_auc_score(label, scores)
    scored, ranking = result.to_dict()["models"]["score"], result._evaluation.ranking
    assert scored["metrics"]["tp"] == label @ (scores >= THRESHOLD)
    assert np.array_equal(
        ranking.tp + ranking.fp, size - np.searchsorted(np.sort(scores), ranking.thresholds)
    )
    assert np.isclose(scored["metrics"]["log_loss"], sk.log_loss(label, scores), rtol=1e-10, atol=0)
    errors = (scored["largest_error"]["roc_auc"], scored["metrics"]["roc_auc"] - exact, area - exact)
    assert abs(errors[1]) <= errors[0]
    bound, off, their_error = (f"{abs(error):.0e}" for error in errors)
    return [
        f"{size:,}",
        f"{took:.1f} s",
        f"{peak:.0f} MB",
        bound,
        off,
        f"{theirs:.1f} s, off by {their_error}",
    ]


def vectors(spark: Any, folder: Path) -> None:
    """All that a Spark model's `transform` gives, opened with no option."""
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
            found = log_loss_of(folder / f"{name}{classes}")
            assert np.isclose(found, expected, rtol=1e-12, atol=0), name
            rows.append([f"{name}, {classes} classes", f"{found:.9f}", f"{expected:.9f}"])
    print_table(["Probability vectors", "Log loss", "scikit-learn on Spark's own rows"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        spark = start(Path(folder))
        try:
            print_table(HEADER, [counted(spark, Path(folder), size) for size in SIZES])
            vectors(spark, Path(folder))
        finally:
            spark.stop()


if __name__ == "__main__":
    main()
