"""What the user can take away: the metrics, every threshold, and a script that gives the same numbers."""

import io
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pyarrow import csv

from dashboard import phrases
from dashboard.display.blocks import Bar, Block, Code, Download, Fold, Sentence, Settled
from dashboard.display.export import to_csv
from dashboard.errors import InputError
from dashboard.evaluation import rules as decide
from dashboard.evaluation.result import score
from dashboard.intake import against_rest
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import script
from metrics.catalogue import CATALOGUE
from metrics.money import Prices, cost_curve
from metrics.ranking import Ranking

if TYPE_CHECKING:
    import pandas as pd

MOST_SCORES = 1_000_000
"""With more scores than this in all, the table of thresholds holds one class rather than all."""


def take_away(predictions: Predictions, settings: Settings) -> list[Block]:
    """`predictions` are the rows in view."""
    return [Fold("Take it away", lambda: _contents(predictions, settings))]


def _contents(predictions: Predictions, settings: Settings) -> list[Block]:
    model = predictions.model(settings.model)
    downloads = [Download("The metrics, as CSV", "metrics.csv", lambda: metrics_file(predictions, settings))]
    if model.scores is not None:
        labels = _labels_to_list(predictions, settings)
        label = f"Every threshold of {phrases.clipped(labels[0])}" if len(labels) == 1 else "Every threshold"
        downloads.append(
            Download(f"{label}, as CSV", "thresholds.csv", lambda: thresholds_file(predictions, settings))
        )
    try:
        made = script.script_for(predictions, model, settings)
    except InputError as error:
        return [Bar(downloads), Sentence(str(error), "caption")]
    about = f"This script prints the chosen metrics with scikit-learn. Run it beside {made.file_name}."
    if made.tidied:
        about += " Your file takes some tidying to read, so download its rows as they were read."
        downloads.append(
            Download("The rows for the script", made.file_name, lambda: rows_file(predictions, model))
        )
    return [Bar(downloads), Settled([Sentence(about), Code(made.text)])]


def metrics_file(predictions: Predictions, settings: Settings) -> bytes:
    """What `breakeven score` prints, with a row for each model and metric."""
    import pandas as pd

    rows = [
        (name, key, CATALOGUE[key].name, value, found.get("threshold"), found["undefined"].get(key))
        for name, found in score(predictions, settings)["models"].items()
        for key, value in found["metrics"].items()
    ]
    frame = pd.DataFrame(
        rows, columns=["model", "metric", "name", "value", "threshold", "undefined"], dtype=object
    )
    return to_csv(frame if frame["threshold"].notna().any() else frame.drop(columns="threshold"))


def _labels_to_list(predictions: Predictions, settings: Settings) -> tuple[str, ...]:
    if predictions.task == "binary":
        return ()
    if settings.label is not None and settings.label in predictions.classes:
        return (settings.label,)
    fits = len(predictions) * len(predictions.classes) <= MOST_SCORES
    return predictions.classes if fits else predictions.classes[:1]


def _threshold_table(ranking: Ranking, prices: Prices | None) -> "pd.DataFrame":
    import pandas as pd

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
    cost = {"cost": cost_curve(ranking, prices)} if prices else {}
    return pd.DataFrame({"threshold": ranking.thresholds, **counts, **shares, **cost})


def thresholds_file(predictions: Predictions, settings: Settings) -> bytes:
    """A row for each distinct score of the model on show, highest first."""
    import pandas as pd

    def table(two_classes: Predictions) -> pd.DataFrame:
        ranking = binary.ranking_of(two_classes, two_classes.model(settings.model))
        return _threshold_table(ranking, decide.prices_of(settings.costs))

    labels = _labels_to_list(predictions, settings)
    if not labels:
        return _numbers_file(table(predictions))
    tables = {label: table(against_rest(predictions, label)) for label in labels}
    return to_csv(pd.concat(tables, names=["class"]).droplevel(1))


def rows_file(predictions: Predictions, model: Model) -> bytes:
    import pandas as pd

    return _numbers_file(pd.DataFrame(script.tidy_columns(predictions, model)))


def _numbers_file(frame: "pd.DataFrame") -> bytes:
    """Arrow writes a million rows many times faster than `to_csv`, and numbers need no guard."""
    sink = io.BytesIO()
    csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), sink)
    return sink.getvalue()
