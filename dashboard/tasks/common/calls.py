"""The scikit-learn code shared by the script templates of the classification tasks."""

from dashboard.tasks.common.script import call


def averages(extra_arguments: str = "") -> dict[str, str]:
    """Return the calls for the macro, micro and weighted averages, by metric key."""
    return {
        f"{name}_{average}": call(f"{name}_score", f'average="{average}", zero_division=0{extra_arguments}')
        for name in ("precision", "recall", "f1", "jaccard")
        for average in ("macro", "micro", "weighted")
    }


SCORE_ARGUMENTS = "y_true, y_score"
LABEL_CALLS = {
    "accuracy": call("accuracy_score"),
    "balanced_accuracy": call("balanced_accuracy_score"),
    "majority_accuracy": "max(np.average(y_true == label{a}) for label in set(y_true))",
    "mcc": call("matthews_corrcoef"),
    "kappa": call("cohen_kappa_score"),
    **averages(),
}
RANKING_CALLS = {
    "roc_auc_macro": call("roc_auc_score", arrays="is_true[:, has_both], y_score[:, has_both]"),
    "roc_auc_weighted": call(
        "roc_auc_score", 'average="weighted"', "is_true[:, has_both], y_score[:, has_both]"
    ),
    "roc_auc_micro": call("roc_auc_score", 'average="micro"', "is_true, y_score"),
    "mean_average_precision": call(
        "average_precision_score", arrays="is_true[:, has_positives], y_score[:, has_positives]"
    ),
    "average_precision_micro": call("average_precision_score", 'average="micro"', "is_true, y_score"),
}
CALIBRATION_ERROR = (
    "def calibration_error(outcome, score):\n"
    "    bins = np.searchsorted(np.arange(1, 10) / 10, score)\n"
    "    return sum(abs(np.average((outcome - score) * (bins == i){a})) for i in range(10))"
)
CLASS_MASKS = {
    "has_positives": "has_positives = is_true.any(axis=0)",
    "has_both": "has_both = is_true.any(axis=0) & ~is_true.all(axis=0)",
}
