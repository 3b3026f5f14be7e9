"""The scikit-learn code for the multilabel metrics."""

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, Script
from dashboard.tasks.common.calls import CLASS_MASKS, RANKING_CALLS, averages
from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import ScriptTemplate, call, write_script
from dashboard.tasks.multilabel.evaluation import LabelThresholds, thresholds_of

CALLS = {
    **averages(", labels=present"),
    **RANKING_CALLS,
    "accuracy": call("accuracy_score"),
    "hamming_loss": call("hamming_loss"),
    **{
        f"{name}_samples": call(f"{name}_score", 'average="samples", zero_division=0') + " + empty"
        for name in ("precision", "recall", "f1", "jaccard")
    },
}
HELPERS = {
    "is_true": "is_true = y_true",
    **CLASS_MASKS,
    "present": "present = np.flatnonzero((y_true | y_pred).any(axis=0))",
    "empty": (
        "# A row with no true and no predicted label scores 1 in Breakeven, and 0 in scikit-learn.\n"
        "empty = np.average(~(y_true | y_pred).any(axis=1){a})"
    ),
}
TEMPLATE = ScriptTemplate(CALLS, PandasCode.sets, HELPERS)


def _prediction_lines(thresholds: LabelThresholds) -> list[str]:
    literals = ["np.nan" if threshold is None else formatting.exact(threshold) for threshold in thresholds]
    if len(set(thresholds)) == 1:
        return [] if None in thresholds else [f"y_pred = y_score >= {literals[0]}"]
    flagged = "y_score >= thresholds"
    predicted = f"np.where(np.isnan(thresholds), y_pred, {flagged})" if None in thresholds else flagged
    return [f"thresholds = np.array([{', '.join(literals)}])", f"y_pred = {predicted}"]


def script(evaluation: Evaluation) -> Script:
    return write_script(evaluation, TEMPLATE, _prediction_lines(thresholds_of(evaluation)))
