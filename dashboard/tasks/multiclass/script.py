"""The multiclass metrics as scikit-learn code."""

from dashboard.evaluation import Evaluation, Script
from dashboard.tasks.common.calls import AREAS, CALIBRATION_ERROR, CLASS_MASKS, DECISIONS, SCORES, averages
from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import Recipe, call, write_script

CALLS = {
    **DECISIONS,
    **AREAS,
    "roc_auc_ovo": "np.mean([pair_auc(a, b) for a in set(y_true) for b in set(y_true) - {{a}}])",
    **{f"top_{k}_accuracy": call("top_k_accuracy_score", f"k={k}, labels=codes", SCORES) for k in (2, 3, 5)},
    "log_loss": call("log_loss", "labels=codes", SCORES),
    "brier_multiclass": "np.average(((y_score - is_true) ** 2).sum(axis=1){a})",
    "ece": "calibration_error(on_top, y_score.max(axis=1))",
}
HELPERS = {
    "calibration_error": CALIBRATION_ERROR,
    "on_top": (
        "tops = y_score == y_score.max(axis=1, keepdims=True)\n"
        "on_top = tops[np.arange(len(y_true)), y_true] / tops.sum(axis=1)"
    ),
    "codes": "codes = np.arange(y_score.shape[1])",
    "is_true": "is_true = y_true[:, None] == np.arange(y_score.shape[1])",
    **CLASS_MASKS,
    "pair_auc": (
        "def pair_auc(a, b):\n"
        "    among = np.isin(y_true, [a, b]) * {weight}\n"
        "    return metrics.roc_auc_score(y_true == a, y_score[:, a], sample_weight=among)"
    ),
    "top_k_accuracy_score": (
        "# Where classes tie for the last place, scikit-learn picks one and Breakeven shares the credit."
    ),
}
RECIPE = Recipe(CALLS, PandasCode.codes, HELPERS)
_MACRO = {key: code for key, code in averages(", labels=answered").items() if key.endswith("_macro")}
WITH_NO_ANSWER = Recipe(CALLS | _MACRO, PandasCode.codes, HELPERS)


def script(evaluation: Evaluation) -> Script:
    if (no_answer := evaluation.predictions.no_answer) is not None:
        answered = (
            f"answered = sorted({{*y_true, *y_pred}} - {{{no_answer}}})  # A missing answer is no class."
        )
        return write_script(evaluation, WITH_NO_ANSWER, [answered])
    deciding = ["y_pred = y_score.argmax(axis=1)"] if evaluation.model.predicted is None else []
    return write_script(evaluation, RECIPE, deciding)
