"""Measure role detection on real prediction files: `python -m benchmarks.detection FOLDER`.

`detection.json` points to the files, which belong to their authors and are not distributed here. FOLDER holds
each as OWNER/REPOSITORY/PATH, as of the listed commit. The expected results are model-labelled, from each
file's content and its repository's code. The newest files are marked as held out: their failures are listed
only with `--held-out`, so that nobody tunes on them by accident.
"""

import argparse
import json
import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import breakeven
from benchmarks.timing import print_table

MANIFEST = Path(__file__).with_suffix(".json")
OUTCOMES = ("correct", "asks or refuses", "wrong")
TOLERANCE = 1e-4


def outcome_of(entry: Mapping[str, Any], folder: Path) -> tuple[str, str]:
    """Return the outcome for one file, and the error message or the detected roles."""
    first, *others = (folder / entry["repository"] / path for path in entry["paths"])
    try:
        result = breakeven.evaluate(first, with_=others or None).to_dict()
    except ValueError as error:
        return "asks or refuses", str(error)
    results = [model["metrics"] for model in result["models"].values()]
    is_correct = any(_agree(metrics, expected) for metrics in results for expected in entry["expect"])
    chosen = "; ".join(
        f"{choice['role']} {choice['columns'][:4]}" for choice in result["chosen"] if choice["columns"]
    )
    return "correct" if is_correct else "wrong", f"{result['task']}, {result['rows']} rows, {chosen}"


def _agree(metrics: Mapping[str, float | None], expected: Mapping[str, float]) -> bool:
    pairs = ((metrics.get(key), value) for key, value in expected.items())
    return all(
        actual is not None and math.isclose(actual, value, rel_tol=TOLERANCE, abs_tol=2e-6)
        for actual, value in pairs
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true", help="list the failures of the held-out files too")
    options = parser.parse_args()
    counts: Counter[tuple[bool, str]] = Counter()
    for entry in json.loads(MANIFEST.read_text(encoding="utf-8")):
        outcome, description = outcome_of(entry, options.folder)
        counts[entry["held_out"], outcome] += 1
        if outcome != "correct" and (options.held_out or not entry["held_out"]):
            print(f"{outcome}: {entry['repository']}/{entry['paths'][0]} ({entry['task']}): {description}")
    parts = {"Development": False, "Held out": True}
    rows = [
        [name, *(str(counts[held_out, outcome]) for outcome in OUTCOMES)] for name, held_out in parts.items()
    ]
    print_table(["Files", *(outcome.capitalize() for outcome in OUTCOMES)], rows)


if __name__ == "__main__":
    main()
