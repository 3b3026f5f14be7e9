"""Downloads: the metrics, the table of thresholds, and a scikit-learn script that reproduces them."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from dashboard import phrases
from dashboard.display.blocks import Block, Code, Download, Sentence, Toolbar, UpdatedOnRelease
from dashboard.display.export import to_csv
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import cost_summary
from dashboard.evaluation.result import score
from dashboard.messages import for_page
from metrics.catalogue import CATALOGUE

MAX_EXPORTED_SCORES = 1_000_000
"""Above this many scores in total, the table of thresholds covers only one class."""


def downloads(evaluation: Evaluation) -> list[Block]:
    files = [Download("Metrics (CSV)", "metrics.csv", lambda: metrics_file(evaluation))]
    if evaluation.has_threshold or (evaluation.has_scores and evaluation.task.one_vs_rest):
        names = _classes_to_export(evaluation)
        label = f"All thresholds for {phrases.clipped(names[0])}" if len(names) == 1 else "All thresholds"
        files.append(Download(f"{label} (CSV)", "thresholds.csv", lambda: thresholds_file(evaluation)))
    try:
        if evaluation.task.script is None:
            raise InputError("No script is available, because scikit-learn has no metrics for this task.")
        script = evaluation.task.script(evaluation.with_original_names)
    except InputError as error:
        return [Toolbar(files), Sentence(for_page(error.message), "caption")]
    instructions = (
        "This script reproduces the selected metrics with scikit-learn. "
        f"Run it in the folder that contains {script.file_name}."
    )
    if columns := script.columns:
        instructions += " Your file needs cleaning first, so download the cleaned data for the script."
        files.append(Download("Data for the script (CSV)", script.file_name, lambda: _numeric_csv(columns())))
    return [Toolbar(files), UpdatedOnRelease([Sentence(instructions), Code(script.text)])]


def metrics_file(evaluation: Evaluation) -> bytes:
    """Return the metrics that `breakeven score` computes as CSV, with a row for each model and metric."""
    rows = [
        (name, key, CATALOGUE[key].name, value, result.get("threshold"), result["undefined"].get(key))
        for name, result in score(evaluation)["models"].items()
        for key, value in result["metrics"].items()
    ]
    frame = pd.DataFrame(
        rows, columns=["model", "metric", "name", "value", "threshold", "undefined"], dtype=object
    )
    return to_csv(frame if frame["threshold"].notna().any() else frame.drop(columns="threshold"))


def _threshold_table(evaluation: Evaluation) -> pd.DataFrame:
    ranking, costs = evaluation.ranking, cost_summary(evaluation)
    tp, fp, positives, negatives = ranking.tp, ranking.fp, ranking.positives, ranking.negatives
    counts = {"flagged": tp + fp, "tp": tp, "fp": fp, "fn": positives - tp, "tn": negatives - fp}
    with np.errstate(invalid="ignore"):  # With an absent class, 0/0 is an empty cell.
        rates = {
            "precision": tp / (tp + fp),
            "recall": tp / positives,
            "fpr": fp / negatives,
            "f1": 2 * tp / (tp + fp + positives),
            "accuracy": (tp + counts["tn"]) / (positives + negatives),
        }
    cost = {"cost": costs.curve()} if costs else {}
    return pd.DataFrame({"threshold": ranking.thresholds, **counts, **rates, **cost})


def _classes_to_export(evaluation: Evaluation) -> tuple[str, ...]:
    if evaluation.task.one_vs_rest is None:
        return ()
    if evaluation.selected_class is not None:
        return (evaluation.selected_class,)
    return evaluation.classes if evaluation.scores.size <= MAX_EXPORTED_SCORES else evaluation.classes[:1]


def thresholds_file(evaluation: Evaluation) -> bytes:
    """Return a CSV with a row for each distinct score of the selected model, highest first."""
    if not (names := _classes_to_export(evaluation)):
        return _numeric_csv(_threshold_table(evaluation))
    tables = {name: _threshold_table(evaluation.for_class(name)) for name in names}
    return to_csv(pd.concat(tables, names=["class"]).droplevel(1))


def _numeric_csv(columns: Any) -> bytes:
    """Write numeric columns with Arrow, which is much faster than `to_csv`.

    Numbers need no formula escaping.
    """
    sink = io.BytesIO()
    csv.write_csv(pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False), sink)
    return sink.getvalue()
