"""The scikit-learn code for the multiclass metrics."""

from dashboard.evaluation import Evaluation, Script
from dashboard.tasks.common.calls import (
    CALIBRATION_ERROR,
    CLASS_MASKS,
    LABEL_CALLS,
    RANKING_CALLS,
    SCORE_ARGUMENTS,
    averages,
)
from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import ScriptTemplate, call, write_script

CALLS = {
    **LABEL_CALLS,
    **RANKING_CALLS,
    "roc_auc_ovo": "np.mean([pair_auc(a, b) for a in set(y_true) for b in set(y_true) - {{a}}])",
    **{
        f"top_{k}_accuracy": call("top_k_accuracy_score", f"k={k}, labels=codes", SCORE_ARGUMENTS)
        for k in (2, 3, 5)
    },
    "log_loss": call("log_loss", "labels=codes", SCORE_ARGUMENTS),
    "brier_multiclass": "np.average(((y_score - is_true) ** 2).sum(axis=1){a})",
    "ece": "calibration_error(is_correct, y_score.max(axis=1))",
}
HELPERS = {
    "calibration_error": CALIBRATION_ERROR,
    "is_correct": (
        "is_top = y_score == y_score.max(axis=1, keepdims=True)\n"
        "is_correct = is_top[np.arange(len(y_true)), y_true] / is_top.sum(axis=1)"
    ),
    "codes": "codes = np.arange(y_score.shape[1])",
    "is_true": "is_true = y_true[:, None] == np.arange(y_score.shape[1])",
    **CLASS_MASKS,
    "pair_auc": (
        "def pair_auc(a, b):\n"
        "    pair_weight = np.isin(y_true, [a, b]) * {weight}\n"
        "    return metrics.roc_auc_score(y_true == a, y_score[:, a], sample_weight=pair_weight)"
    ),
    "top_k_accuracy_score": (
        "# If classes tie for k-th place, scikit-learn picks one, whereas Breakeven gives partial credit."
    ),
}
TEMPLATE = ScriptTemplate(CALLS, PandasCode.codes, HELPERS)
_MACRO_CALLS = {key: code for key, code in averages(", labels=labels").items() if key.endswith("_macro")}
MISSING_PREDICTION_TEMPLATE = ScriptTemplate(CALLS | _MACRO_CALLS, PandasCode.codes, HELPERS)


def script(evaluation: Evaluation) -> Script:
    if (no_answer := evaluation.predictions.missing_class_code) is not None:
        labels_line = (
            f"labels = sorted({{*y_true, *y_pred}} - {{{no_answer}}})  # A missing prediction is not a class."
        )
        return write_script(evaluation, MISSING_PREDICTION_TEMPLATE, [labels_line])
    prediction_lines = ["y_pred = y_score.argmax(axis=1)"] if evaluation.model.predicted is None else []
    return write_script(evaluation, TEMPLATE, prediction_lines)
