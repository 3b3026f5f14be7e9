"""Everything that `breakeven score` prints, as plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dashboard import phrases
from dashboard.evaluation.comparisons import comparisons, mixed_thresholds
from dashboard.evaluation.core import Evaluation
from dashboard.evaluation.thresholds import on_tuning_rows
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress, silent
from metrics.catalogue import CATALOGUE
from metrics.undefined import reason_of

ROLE_NAMES = {
    "task": "Task",
    "truth": "Truth",
    "predicted": "Predictions",
    "scores": "Scores",
    "positive": "Positive class",
    "weight": "Weight",
    "count": "Count",
}
LARGE = 2_000_000
"""With more rows, one model's sorted scores are let go before the next one's are made."""


def json_number(value: float) -> float | None:
    if not math.isfinite(value):
        return None
    return value if isinstance(value, int) else float(value)


def whole(count: float) -> float:
    return round(count) if math.isfinite(count) and count == round(count) else count


def what_was_chosen(predictions: Predictions) -> list[tuple[str, str, str]]:
    """Each role, what fills it, and why."""
    single = {"task": predictions.task, "positive": predictions.roles.positive or ""}
    return [
        (ROLE_NAMES[reason.role], single.get(reason.role) or phrases.listed(reason.columns), reason.text)
        for reason in predictions.reasons
    ]


def findings_of_all(by_model: Mapping[str, Sequence[Finding]]) -> list[Finding]:
    """Each finding after its model's name, or just once where it holds for them all."""
    named = (
        finding
        if all(finding in others for others in by_model.values())
        else replace(finding, text=f"{name}: {finding.text}")
        for name, own in by_model.items()
        for finding in own
    )
    return list(dict.fromkeys(named))


def _note(finding: Finding) -> str:
    """For `notes`, which is plain text. There, a column that may have a use is followed by its flag."""
    if finding.remedy and finding.code.startswith("maybe-"):
        return f"{finding.text.removesuffix('.')} ({finding.remedy.flag})."
    return finding.text


def _finding(finding: Finding) -> dict[str, str]:
    remedy = {"option": finding.remedy.option} if finding.remedy else {}
    return {"code": finding.code, "level": finding.level, "text": finding.text, **remedy}


def _keys(evaluation: Evaluation) -> list[str]:
    """Each metric that the file allows and that is cheap, or is picked in the settings."""
    picked = evaluation.settings.metrics or ()
    return [key for key, metric in evaluation.offered.items() if not metric.on_request or key in picked]


def _model(evaluation: Evaluation, keys: Sequence[str]) -> dict[str, Any]:
    found = evaluation.values(keys)
    found |= {key: whole(value) for key, value in found.items() if CATALOGUE[key].unit == "count"}
    return {
        **evaluation.task.details(evaluation),
        "metrics": {key: json_number(value) for key, value in found.items()},
        "undefined": {
            key: reason_of(value) or "it is too large to write as a number"
            for key, value in found.items()
            if not math.isfinite(value)
        },
    }


def _on_tuning_rows(evaluation: Evaluation, keys: Sequence[str]) -> dict[str, Any]:
    if evaluation.predictions.tuning is None:
        return {}
    tuner = on_tuning_rows(evaluation)
    scored = _model(tuner, keys)
    parts = {key: scored[key] for key in ("metrics", "cost", "review") if key in scored}
    return {"tuned_on": {"rows": len(tuner.predictions), **parts}}


def score(evaluation: Evaluation, asked: Sequence[str] = ()) -> dict[str, Any]:
    """For every model. `asked` are catalogue keys."""
    predictions, models, results, cautions = evaluation.predictions, {}, {}, {}
    for each in evaluation.for_each_model():
        name = each.model.name
        keys = asked or _keys(each)
        models[name] = _model(each, keys) | _on_tuning_rows(each, keys)
        results[name], cautions[name] = each.findings_on("result"), each.findings_on("cautions", "costs")
        if len(predictions) > LARGE:
            predictions.cache.clear()
    truth, notes = predictions.roles.truth or (), [*predictions.findings, *findings_of_all(results)]
    return {
        "task": predictions.task,
        "rows": len(predictions),
        "dropped_rows": predictions.dropped,
        "truth": truth[0] if len(truth) == 1 else list(truth) or None,
        "positive": predictions.positive_class,
        "notes": list(map(_note, notes)),
        "findings": list(map(_finding, [*notes, *findings_of_all(cautions)])),
        "chosen": [
            {"role": each.role, "columns": each.columns, "why": each.text} for each in predictions.reasons
        ],
        "models": models,
    }


def with_intervals(
    result: dict[str, Any], evaluation: Evaluation, progress: Progress = silent
) -> dict[str, Any]:
    """The result of `score`, with each model's intervals and the paired tests between models."""
    models = {}
    for name, scored in result["models"].items():
        found = evaluation.for_model(name).intervals(scored["metrics"], progress)
        models[name] = scored | {
            "intervals": {key: [float(each.low), float(each.high)] for key, each in found.items() if each},
            "no_interval": {key: each.reason for key, each in found.items() if not each},
        }
    rough = evaluation.findings_on("intervals")
    result = result | {
        "notes": [*result["notes"], *map(_note, rough)],
        "findings": [*result["findings"], *map(_finding, [*rough, *mixed_thresholds(evaluation)])],
        "models": models,
    }
    if len(models) < 2:
        return result
    keys = [key for scored in models.values() for key in scored["metrics"]]
    return result | {"comparisons": [each.as_json() for each in comparisons(evaluation, keys, progress)]}
