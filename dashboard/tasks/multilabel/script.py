"""The multilabel metrics as scikit-learn code."""

from dashboard.display import formatting
from dashboard.evaluation import Evaluation, Script
from dashboard.tasks.common.calls import AREAS, CLASS_MASKS, averages
from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import Recipe, call, write_script
from dashboard.tasks.multilabel.evaluation import LabelThresholds, thresholds_of

CALLS = {
    **averages(", labels=used"),
    **AREAS,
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
    "used": "used = np.flatnonzero((y_true | y_pred).any(axis=0))",
    "empty": (
        "# A row with no true and no predicted label scores 1 in Breakeven, and 0 in scikit-learn.\n"
        "empty = np.average(~(y_true | y_pred).any(axis=1){a})"
    ),
}
RECIPE = Recipe(CALLS, PandasCode.sets, HELPERS)


def _deciding(thresholds: LabelThresholds) -> list[str]:
    written = ["np.nan" if each is None else formatting.exact(each) for each in thresholds]
    if len(set(thresholds)) == 1:
        return [] if None in thresholds else [f"y_pred = y_score >= {written[0]}"]
    flagged = "y_score >= thresholds"
    kept = f"np.where(np.isnan(thresholds), y_pred, {flagged})" if None in thresholds else flagged
    return [f"thresholds = np.array([{', '.join(written)}])", f"y_pred = {kept}"]


def script(evaluation: Evaluation) -> Script:
    return write_script(evaluation, RECIPE, _deciding(thresholds_of(evaluation)))
