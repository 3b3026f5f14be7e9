"""Hard shapes of data: the CPU time of `breakeven score --intervals` over that of plain `score`.

Each runs in a fresh process on a synthetic file, start-up included.
"""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.size import run
from benchmarks.text_speed import ENGLISH, synthetic_pairs
from benchmarks.timing import print_table


def scored(rows, models):
    """A fifth of the rows are positive. The models share half of their noise, and each is a little better."""
    random = np.random.default_rng(0)
    truth, shared = random.random(rows) < 0.2, random.normal(size=rows)
    margins = (
        (1.5 + at / 50) * truth - 2 + (shared + random.normal(size=rows)) / 2**0.5 for at in range(models)
    )
    scores = {f"score_m{at}": 1 / (1 + np.exp(-margin)) for at, margin in enumerate(margins)}
    return pd.DataFrame({"truth": truth.astype(int), **scores})


def quantities(rows):
    random = np.random.default_rng(0)
    truth = random.lognormal(3, 0.5, rows)
    return pd.DataFrame(
        {"truth": truth, **{f"pred_{name}": truth * random.lognormal(0, 0.2, rows) for name in "ab"}}
    )


def texts(rows):
    references, outputs = synthetic_pairs(rows, 25, ENGLISH)
    shorter = [text.partition(" ")[2] for text in outputs]
    return pd.DataFrame({"reference": references, "output_a": outputs, "output_b": shorter})


def counted_clusters(times):
    classes, clusters = np.indices((10, 10)).reshape(2, -1)
    count = (np.random.default_rng(0).integers(1, 9, 100) + 40 * (classes == clusters)) * times
    return pd.DataFrame({"truth": classes, "cluster": clusters, "count": count})


SHAPES = {
    "30 models by 10,000 rows": (lambda: scored(10_000, 30), []),
    "Regression, two models, 200,000 rows": (lambda: quantities(200_000), []),
    "Text, two systems, 10,000 rows": (lambda: texts(10_000), []),
    "Clusters, 100 lines that count 864 rows": (lambda: counted_clusters(1), ["--count", "count"]),
    "The same lines, counting 864 billion": (lambda: counted_clusters(10**9), ["--count", "count"]),
}


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (make, options) in SHAPES.items():
            make().to_csv(path := Path(folder, "rows.csv"), index=False)
            command = ["dashboard.command.cli", "score", path, "--json", *options]
            runs = [[run(*command, *more).cpu_seconds for more in ([], ["--intervals"])] for _ in range(3)]
            plain, full = map(statistics.median, zip(*runs, strict=True))
            rows.append([name, f"{plain:.1f} s", f"{full:.1f} s", f"{full / plain:.1f}x"])
    print_table(["Data", "`score`", "With `--intervals`", "Ratio"], rows)


if __name__ == "__main__":
    main()
