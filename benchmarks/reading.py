"""Reading synthetic files beside pandas: time, and peak memory in a fresh process."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table, seconds


def ours(path: Path) -> None:
    from dashboard.intake.reading import read_path

    for name, column in read_path(path).columns.items():
        column.labels() if name == "label" else column.numbers()


def with_pandas(path: Path) -> None:
    """The same work: numbers that survive the round trip, and the labels as codes."""
    import pandas as pd

    readers: dict[str, Callable[[], pd.DataFrame]] = {
        ".csv": lambda: pd.read_csv(path, float_precision="round_trip"),
        ".txt": lambda: pd.read_csv(path, sep=";", decimal=",", float_precision="round_trip"),
        ".jsonl": lambda: pd.read_json(path, lines=True, precise_float=True),
        ".parquet": lambda: pd.read_parquet(path),
    }
    pd.factorize(readers[path.suffix]()["label"])


def files(folder: Path) -> Iterator[tuple[str, Path]]:
    import polars as pl

    random = np.random.default_rng(0)

    def binary(rows: int) -> pl.DataFrame:
        return pl.DataFrame({"label": random.integers(0, 2, rows), "score": random.random(rows)})

    csv, parquet = folder / "table.csv", folder / "table.parquet"
    for rows in (1_000_000, 10_000_000):
        binary(rows).write_csv(csv)
        yield f"CSV, {rows:,} rows", csv
        binary(rows).write_parquet(parquet)
        yield f"Parquet, {rows:,} rows", parquet
    binary(1_000_000).write_csv(folder / "table.txt", separator=";", decimal_comma=True)
    yield "Semicolons and decimal commas, 1,000,000 rows", folder / "table.txt"
    binary(1_000_000).write_ndjson(folder / "table.jsonl")
    yield "JSON Lines, 1,000,000 rows", folder / "table.jsonl"
    wide = pl.DataFrame(random.random((50_000, 1_000))).with_columns(label=random.integers(0, 1_000, 50_000))
    wide.write_csv(csv, float_precision=5)
    yield "CSV, 50,000 rows by 1,000 columns", csv
    wide.write_parquet(parquet)
    yield "Parquet, 50,000 rows by 1,000 columns", parquet


def measure(reader: str, path: Path) -> tuple[float, str]:
    command = [sys.executable, "-m", "benchmarks.reading", reader, str(path)]
    time, peak = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return float(time), f"{int(peak):,} MB"


def peak_megabytes() -> int:
    """Linux's own high-water mark, since `getrusage` would report the parent's if that is higher."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def main() -> None:
    if len(sys.argv) == 3:
        reader = {"ours": ours, "pandas": with_pandas}[sys.argv[1]]
        print(seconds(lambda: reader(Path(sys.argv[2])), repeats=1), peak_megabytes())
        return
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for what, path in files(Path(folder)):
            (time, peak), (their_time, their_peak) = measure("ours", path), measure("pandas", path)
            rows.append(
                [what, f"{time:.2f} s", f"{their_time:.2f} s", f"{their_time / time:.1f}x", peak, their_peak]
            )
    print_table(["File", "Breakeven", "pandas", "Speed", "Breakeven's peak", "pandas' peak"], rows)


if __name__ == "__main__":
    main()
