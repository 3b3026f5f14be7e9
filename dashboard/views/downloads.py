"""What the user can download: the metrics, every threshold, and a script that gives the same numbers."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from dashboard import phrases
from dashboard.display.blocks import Bar, Block, Code, Download, Sentence, Settled
from dashboard.display.export import to_csv
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import bill_of
from dashboard.evaluation.result import score
from metrics.catalogue import CATALOGUE

MOST_SCORES = 1_000_000
"""With more scores than this in all, the table of thresholds holds one class rather than all."""


def downloads(evaluation: Evaluation) -> list[Block]:
    files = [Download("The metrics, as CSV", "metrics.csv", lambda: metrics_file(evaluation))]
    if evaluation.has_threshold or (evaluation.has_scores and evaluation.task.one_vs_rest):
        names = _classes_to_list(evaluation)
        label = f"Every threshold of {phrases.clipped(names[0])}" if len(names) == 1 else "Every threshold"
        files.append(Download(f"{label}, as CSV", "thresholds.csv", lambda: thresholds_file(evaluation)))
    try:
        if evaluation.task.script is None:
            raise InputError("There is no script, as scikit-learn has no metrics for this task.")
        script = evaluation.task.script(evaluation.as_filed)
    except InputError as error:
        return [Bar(files), Sentence(str(error), "caption")]
    about = f"This script prints the chosen metrics with scikit-learn. Run it beside {script.file_name}."
    if columns := script.columns:
        about += " Your file takes some tidying to read, so download its rows as they were read."
        files.append(Download("The rows for the script", script.file_name, lambda: _numbers_file(columns())))
    return [Bar(files), Settled([Sentence(about), Code(script.text)])]


def metrics_file(evaluation: Evaluation) -> bytes:
    """What `breakeven score` prints, with a row for each model and metric."""
    rows = [
        (name, key, CATALOGUE[key].name, value, found.get("threshold"), found["undefined"].get(key))
        for name, found in score(evaluation)["models"].items()
        for key, value in found["metrics"].items()
    ]
    frame = pd.DataFrame(
        rows, columns=["model", "metric", "name", "value", "threshold", "undefined"], dtype=object
    )
    return to_csv(frame if frame["threshold"].notna().any() else frame.drop(columns="threshold"))


def _threshold_table(evaluation: Evaluation) -> pd.DataFrame:
    ranking, bill = evaluation.ranking, bill_of(evaluation)
    tp, fp, positives, negatives = ranking.tp, ranking.fp, ranking.positives, ranking.negatives
    counts = {"flagged": tp + fp, "tp": tp, "fp": fp, "fn": positives - tp, "tn": negatives - fp}
    with np.errstate(invalid="ignore"):  # With an absent class, 0/0 is an empty cell.
        shares = {
            "precision": tp / (tp + fp),
            "recall": tp / positives,
            "fpr": fp / negatives,
            "f1": 2 * tp / (tp + fp + positives),
            "accuracy": (tp + counts["tn"]) / (positives + negatives),
        }
    cost = {"cost": bill.ledger.curve()} if bill else {}
    return pd.DataFrame({"threshold": ranking.thresholds, **counts, **shares, **cost})


def _classes_to_list(evaluation: Evaluation) -> tuple[str, ...]:
    if evaluation.task.one_vs_rest is None:
        return ()
    if evaluation.opened_class is not None:
        return (evaluation.opened_class,)
    return evaluation.classes if evaluation.scores.size <= MOST_SCORES else evaluation.classes[:1]


def thresholds_file(evaluation: Evaluation) -> bytes:
    """A row for each distinct score of the model on show, highest first."""
    if not (names := _classes_to_list(evaluation)):
        return _numbers_file(_threshold_table(evaluation))
    tables = {name: _threshold_table(evaluation.for_class(name)) for name in names}
    return to_csv(pd.concat(tables, names=["class"]).droplevel(1))


def _numbers_file(columns: Any) -> bytes:
    """Arrow writes a million rows many times faster than `to_csv`, and numbers need no guard."""
    sink = io.BytesIO()
    csv.write_csv(pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False), sink)
    return sink.getvalue()
