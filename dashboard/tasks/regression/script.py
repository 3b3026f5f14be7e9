"""The scikit-learn code for the regression metrics."""

from functools import partial

from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import ScriptTemplate, call, write_script

CALLS = {
    "mse": call("mean_squared_error"),
    "rmse": call("root_mean_squared_error"),
    "rmsle": call("root_mean_squared_log_error"),
    "mae": call("mean_absolute_error"),
    "mape": call("mean_absolute_percentage_error"),
    "r2": call("r2_score"),
    "median_absolute_error": call("median_absolute_error"),
    "explained_variance": call("explained_variance_score"),
    "max_error": "metrics.max_error(y_true, y_pred)",
    "wape": call("mean_absolute_error") + " / np.average(abs(y_true){a})",
    "bias": "np.average(y_pred - y_true{a})",
    "pearson": "correlation(y_true, y_pred)",
    "spearman": "correlation(ranks(y_true), ranks(y_pred))",
}
HELPERS = {
    "correlation": (
        "def correlation(x, y):\n"
        "    x, y = x - np.average(x{a}), y - np.average(y{a})\n"
        "    return np.average(x * y{a}) / np.sqrt(np.average(x * x{a}) * np.average(y * y{a}))"
    ),
    "ranks": (
        "def ranks(values):\n"
        "    inverse = np.unique(values, return_inverse=True)[1]\n"
        "    counts = np.bincount(inverse{a})\n"
        "    return (np.cumsum(counts) - counts / 2)[inverse]"
    ),
}
script = partial(write_script, template=ScriptTemplate(CALLS, PandasCode.numbers, HELPERS))
