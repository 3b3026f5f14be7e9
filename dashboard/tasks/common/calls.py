"""The scikit-learn code that the classification tasks share, for their `Recipe`."""

from dashboard.tasks.common.script import call


def averages(more: str = "") -> dict[str, str]:
    return {
        f"{name}_{average}": call(f"{name}_score", f'average="{average}", zero_division=0{more}')
        for name in ("precision", "recall", "f1", "jaccard")
        for average in ("macro", "micro", "weighted")
    }


SCORES = "y_true, y_score"
DECISIONS = {
    "accuracy": call("accuracy_score"),
    "balanced_accuracy": call("balanced_accuracy_score"),
    "majority_accuracy": "max(np.average(y_true == each{a}) for each in set(y_true))",
    "mcc": call("matthews_corrcoef"),
    "kappa": call("cohen_kappa_score"),
    **averages(),
}
AREAS = {
    "roc_auc_macro": call("roc_auc_score", given="is_true[:, mixed], y_score[:, mixed]"),
    "roc_auc_weighted": call("roc_auc_score", 'average="weighted"', "is_true[:, mixed], y_score[:, mixed]"),
    "roc_auc_micro": call("roc_auc_score", 'average="micro"', "is_true, y_score"),
    "mean_average_precision": call("average_precision_score", given="is_true[:, seen], y_score[:, seen]"),
    "average_precision_micro": call("average_precision_score", 'average="micro"', "is_true, y_score"),
}
CALIBRATION_ERROR = (
    "def calibration_error(outcome, score):\n"
    "    bins = np.searchsorted(np.arange(1, 10) / 10, score)\n"
    "    return sum(abs(np.average((outcome - score) * (bins == each){a})) for each in range(10))"
)
CLASS_MASKS = {
    "seen": "seen = is_true.any(axis=0)",
    "mixed": "mixed = is_true.any(axis=0) & ~is_true.all(axis=0)",
}
