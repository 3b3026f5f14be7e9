"""Each metric as scikit-learn code. `{w}` and `{a}` stand where the weights go, if there are any."""

from metrics.catalogue.record import TaskName


def _call(function: str, more: str = "", given: str = "y_true, y_pred") -> str:
    return f"metrics.{function}({given}{more and ', '}{more}{{w}})"


def _averages(more: str = "") -> dict[str, str]:
    return {
        f"{name}_{average}": _call(f"{name}_score", f'average="{average}", zero_division=0{more}')
        for name in ("precision", "recall", "f1", "jaccard")
        for average in ("macro", "micro", "weighted")
    }


_SCORES = "y_true, y_score"
_DECISIONS = {
    "accuracy": _call("accuracy_score"),
    "balanced_accuracy": _call("balanced_accuracy_score"),
    "majority_accuracy": "max(np.average(y_true == each{a}) for each in set(y_true))",
    "mcc": _call("matthews_corrcoef"),
    "kappa": _call("cohen_kappa_score"),
    **_averages(),
}
_CLASS_RANKINGS = {
    "roc_auc_macro": _call("roc_auc_score", given="is_true[:, mixed], y_score[:, mixed]"),
    "roc_auc_weighted": _call("roc_auc_score", 'average="weighted"', "is_true[:, mixed], y_score[:, mixed]"),
    "roc_auc_micro": _call("roc_auc_score", 'average="micro"', "is_true, y_score"),
    "mean_average_precision": _call("average_precision_score", given="is_true[:, seen], y_score[:, seen]"),
    "average_precision_micro": _call("average_precision_score", 'average="micro"', "is_true, y_score"),
}
_MEANS = {"": "arithmetic", "_geometric": "geometric", "_min": "min", "_max": "max"}

CALLS: dict[TaskName, dict[str, str]] = {
    "binary": {
        **_DECISIONS,
        **{name: _call(f"{name}_score") for name in ("precision", "recall", "f1", "jaccard")},
        **{name: name for name in ("tp", "fp", "fn", "tn")},
        "specificity": "tn / (tn + fp)",
        "fpr": "fp / (tn + fp)",
        "fnr": "fn / (tp + fn)",
        "npv": "tn / (tn + fn)",
        "youden": "tp / (tp + fn) - fp / (tn + fp)",
        "flag_rate": "np.average(y_pred{a})",
        "prevalence": "np.average(y_true{a})",
        "roc_auc": _call("roc_auc_score", given=_SCORES),
        "gini": f"2 * {_call('roc_auc_score', given=_SCORES)} - 1",
        "average_precision": _call("average_precision_score", given=_SCORES),
        "bep": "np.interp(share, share * tpr + (1 - share) * fpr, tpr)",
        "log_loss": _call("log_loss", "labels=[False, True]", _SCORES),
        "brier": _call("brier_score_loss", "pos_label=True", _SCORES),
        "ece": "calibration_error(y_true, y_score)",
    },
    "multiclass": {
        **_DECISIONS,
        **_CLASS_RANKINGS,
        "roc_auc_ovo": "np.mean([pair_auc(a, b) for a in set(y_true) for b in set(y_true) - {{a}}])",
        **{
            f"top_{k}_accuracy": _call("top_k_accuracy_score", f"k={k}, labels=codes", _SCORES)
            for k in (2, 3, 5)
        },
        "log_loss": _call("log_loss", "labels=codes", _SCORES),
        "brier_multiclass": _call("brier_score_loss", "labels=codes, scale_by_half=False", _SCORES),
        "ece": "calibration_error(on_top, y_score.max(axis=1))",
    },
    "multilabel": {
        **_averages(", labels=used"),
        **_CLASS_RANKINGS,
        "accuracy": _call("accuracy_score"),
        "hamming_loss": _call("hamming_loss"),
        **{
            f"{name}_samples": _call(f"{name}_score", 'average="samples", zero_division=0') + " + empty"
            for name in ("precision", "recall", "f1", "jaccard")
        },
    },
    "regression": {
        "mse": _call("mean_squared_error"),
        "rmse": _call("root_mean_squared_error"),
        "rmsle": _call("root_mean_squared_log_error"),
        "mae": _call("mean_absolute_error"),
        "mape": _call("mean_absolute_percentage_error"),
        "r2": _call("r2_score"),
        "median_absolute_error": _call("median_absolute_error"),
        "explained_variance": _call("explained_variance_score"),
        "max_error": "metrics.max_error(y_true, y_pred)",
        "wape": _call("mean_absolute_error") + " / np.average(abs(y_true){a})",
        "bias": "np.average(y_pred - y_true{a})",
        "pearson": "correlation(y_true, y_pred)",
        "spearman": "correlation(ranks(y_true), ranks(y_pred))",
    },
    "clustering": {
        "ari": _call("adjusted_rand_score"),
        "ami": _call("adjusted_mutual_info_score"),
        "mi": _call("mutual_info_score"),
        **{
            f"nmi{ending}": _call("normalized_mutual_info_score", f'average_method="{mean}"')
            for ending, mean in _MEANS.items()
        },
        **{
            name: _call(f"{name}_score")
            for name in ("rand", "fowlkes_mallows", "homogeneity", "completeness", "v_measure")
        },
        "purity": "metrics.cluster.contingency_matrix(y_true, y_pred).max(axis=0).sum() / len(y_true)",
        "entropy_true": _call("mutual_info_score", given="y_true, y_true"),
        "entropy_predicted": _call("mutual_info_score", given="y_pred, y_pred"),
    },
}

HELPERS = {
    "tn|fp|fn|tp": "tn, fp, fn, tp = " + _call("confusion_matrix", "labels=[False, True]") + ".ravel()",
    "tpr": (
        "# The break-even point is the recall where as many rows are flagged as are positive.\n"
        f"fpr, tpr, _ = {_call('roc_curve', given=_SCORES)}\n"
        "share = np.average(y_true{a})"
    ),
    "calibration_error": (
        "def calibration_error(outcome, score):\n"
        "    bins = np.searchsorted(np.arange(1, 10) / 10, score)\n"
        "    return sum(abs(np.average((outcome - score) * (bins == each){a})) for each in range(10))"
    ),
    "on_top": (
        "tops = y_score == y_score.max(axis=1, keepdims=True)\n"
        "on_top = tops[np.arange(len(y_true)), y_true] / tops.sum(axis=1)"
    ),
    "codes": "codes = np.arange(y_score.shape[1])",
    "is_true": "is_true = {indicators}",
    "seen": "seen = is_true.any(axis=0)",
    "mixed": "mixed = is_true.any(axis=0) & ~is_true.all(axis=0)",
    "used": "used = np.flatnonzero((y_true | y_pred).any(axis=0))",
    "empty": (
        "# A row with no true and no predicted label scores 1 in Breakeven, and 0 in scikit-learn.\n"
        "empty = np.average(~(y_true | y_pred).any(axis=1){a})"
    ),
    "pair_auc": (
        "def pair_auc(a, b):\n"
        "    among = np.isin(y_true, [a, b]) * {weight}\n"
        "    return metrics.roc_auc_score(y_true == a, y_score[:, a], sample_weight=among)"
    ),
    "correlation": (
        "def correlation(x, y):\n"
        "    x, y = x - np.average(x{a}), y - np.average(y{a})\n"
        "    return np.average(x * y{a}) / np.sqrt(np.average(x * x{a}) * np.average(y * y{a}))"
    ),
    "ranks": (
        "def ranks(values):\n"
        "    places = np.unique(values, return_inverse=True)[1]\n"
        "    sizes = np.bincount(places{a})\n"
        "    return (np.cumsum(sizes) - sizes / 2)[places]"
    ),
}
"""Lines that go above the calls, by a pattern for the names that they define."""
