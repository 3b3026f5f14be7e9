"""The clustering metrics as scikit-learn code."""

from functools import partial

import numpy as np

from dashboard.errors import InputError
from dashboard.tasks.clustering.noise import NOISE_LABEL
from dashboard.tasks.common.pandas_code import PandasCode
from dashboard.tasks.common.script import Recipe, call, write_script

MOST_REPEATED = 20_000_000
_MEANS = {"": "arithmetic", "_geometric": "geometric", "_min": "min", "_max": "max"}
CALLS = {
    "ari": call("adjusted_rand_score"),
    "ami": call("adjusted_mutual_info_score"),
    "mi": call("mutual_info_score"),
    **{
        f"nmi{ending}": call("normalized_mutual_info_score", f'average_method="{mean}"')
        for ending, mean in _MEANS.items()
    },
    **{
        name: call(f"{name}_score")
        for name in ("rand", "fowlkes_mallows", "homogeneity", "completeness", "v_measure")
    },
    "purity": "metrics.cluster.contingency_matrix(y_true, y_pred).max(axis=0).sum() / len(y_true)",
    "entropy_true": call("mutual_info_score", given="y_true, y_true"),
    "entropy_predicted": call("mutual_info_score", given="y_pred, y_pred"),
}


def _repeat_rows(weight: np.ndarray) -> str:
    if (weight % 1).any() or weight.sum() > MOST_REPEATED:
        raise InputError("There is no script, as scikit-learn's clustering scores take no weights.")
    return "y_true, y_pred = (np.repeat(each, weight.astype(int)) for each in (y_true, y_pred))"


RECIPE = Recipe(CALLS, PandasCode.groups, repeat_rows=_repeat_rows, left_out_as=(NOISE_LABEL,))
script = partial(write_script, recipe=RECIPE)
