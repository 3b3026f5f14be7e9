"""The result of `breakeven score` as text for a terminal."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dashboard.display import formatting
from dashboard.evaluation.group_rates import RATES
from dashboard.evaluation.result import what_was_chosen
from dashboard.intake.predictions import Predictions
from dashboard.phrases import listed
from metrics.catalogue import CATALOGUE

MOST_GROUP_METRICS = 10
_REVIEW = (
    ("from", "review from", formatting.exact),
    ("rows", "rows reviewed", formatting.count),
    ("positives", "positives among them", formatting.count),
)


def printable(text: str) -> str:
    """Control characters from a file are spelt out, so that they cannot drive the terminal."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" and c != "\n" else c for c in text)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(i: int, cell: str) -> str:
        gap = " " * (widths[i] - _width(cell))
        return gap + cell if i else cell + gap

    return ["   ".join(padded(i, cell) for i, cell in enumerate(row)).rstrip() for row in rows]


def _shown(key: str, value: float | None) -> str:
    return formatting.metric_value(CATALOGUE[key], math.nan if value is None else value)


def _cell(model: Mapping[str, Any], key: str) -> str:
    if key not in model["metrics"]:
        return ""
    ends = model.get("intervals", {}).get(key)
    return _shown(key, model["metrics"][key]) + (
        f" ({_shown(key, ends[0])} to {_shown(key, ends[1])})" if ends else ""
    )


def _comparisons(found: Sequence[Mapping[str, Any]]) -> list[str]:

    def row(test: Mapping[str, Any]) -> list[str]:
        key = test["metric"]
        span = "" if test["low"] is None else f"{_shown(key, test['low'])} to {_shown(key, test['high'])}"
        p = "" if test["p"] is None else f"{test['p']:.3g}"
        return [f"{key}: {test['a']} minus {test['b']}", _shown(key, test["difference"]), span, p]

    rows = [row(each) for each in found]
    return ["", *_table([["", "difference", "95% interval", "p"], *rows])] if rows else []


def _signatures(model: Mapping[str, Any]) -> list[str]:
    """One for each family of the metrics shown: they differ only in the key that they start with."""
    first: dict[str, str] = {}
    for key, text in model.get("signatures", {}).items():
        if key in model["metrics"]:
            first.setdefault(text.removeprefix(key), text)
    return [f"Signature: {text}" for text in first.values()]


def _columns(models: Mapping[str, Any]) -> dict[str, Any]:
    """Each model; and after it, its results on the tuning rows."""
    columns = {}
    for name, model in models.items():
        columns[name] = model
        if tuned := model.get("tuned_on"):
            columns[f"{name}, on the tuning rows"] = {"threshold": model.get("threshold")} | tuned
    return columns


def _metric_rows(models: Mapping[str, Any]) -> list[list[str]]:
    rows = [["", *models]]
    if any(model.get("threshold") is not None for model in models.values()):
        thresholds = (model.get("threshold") for model in models.values())
        rows.append(["threshold", *("" if each is None else formatting.exact(each) for each in thresholds)])
    if any("review" in model for model in models.values()):
        for key, label, text in _REVIEW:
            rows.append(
                [label, *(text(each["review"][key]) if "review" in each else "" for each in models.values())]
            )
    if all(model.get("cost") is not None for model in models.values()):
        rows.append(["total cost", *(formatting.money(model["cost"]) for model in models.values())])
    keys = dict.fromkeys(key for model in models.values() for key in model["metrics"])
    return rows + [[key, *(_cell(model, key) for model in models.values())] for key in keys]


def _rate_rows(groups: Mapping[str, Any]) -> list[list[str]]:
    rows = [["", "rate", "95% interval", "the others", "against them"]]
    for key, title in RATES.items():
        for name, group in groups.items():
            rate = {part: math.nan if each is None else each for part, each in group["rates"][key].items()}
            value, low, high, others = (
                formatting.percent(rate[part], 1) for part in ("value", "low", "high", "others")
            )
            apart = (
                "" if math.isnan(rate["gap"]) else formatting.against_the_others(rate["gap"], rate["ratio"])
            )
            rows.append(
                [
                    f"{title}: {name}",
                    value,
                    "" if math.isnan(rate["low"]) else f"{low} to {high}",
                    others,
                    apart,
                ]
            )
    return rows


def _groups(models: Mapping[str, Any], task: str) -> Iterator[str]:
    """Of many metrics, the counts and the task's short list. The JSON has them all."""
    for name, model in models.items():
        keys = list(model["metrics"])
        if len(keys) > MOST_GROUP_METRICS:
            keys = [key for key in keys if task in CATALOGUE[key].headline or key in ("tp", "fp", "fn", "tn")]
        for column, groups in model.get("groups", {}).items():
            rows = [
                [
                    value,
                    formatting.count(group.get("count", group["rows"])),
                    *(_cell(group, key) for key in keys),
                ]
                for value, group in groups.items()
            ]
            yield from ["", *_table([[f"{name}, by {column}", "rows", *keys], *rows])]
            if "rates" in next(iter(groups.values())):
                yield from ["", *_table(_rate_rows(groups))]


def _verdicts(result: Mapping[str, Any]) -> Iterator[str]:
    if "verdict" in result:
        yield result["verdict"]["text"]
    for name, model in result["models"].items():
        whose = f"{name}: " if len(result["models"]) > 1 else ""
        yield from (whose + each["text"] for each in model.get("verdicts", {}).values())


def _lacking_intervals(model: Mapping[str, Any]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for key, reason in model.get("no_interval", {}).items():
        if key not in model["undefined"]:
            by_reason.setdefault(reason, []).append(key)
    return (f"There is no interval for {listed(keys)}: {reason}." for reason, keys in by_reason.items())


def printout(result: Mapping[str, Any], predictions: Predictions) -> str:
    models = result["models"]
    reviews = ["A review is assumed to be right."] * any("review" in model for model in models.values())
    undefined = (
        f"{CATALOGUE[key].name} is undefined: {why}."
        for model in models.values()
        for key, why in model["undefined"].items()
        if all(finding["code"] != f"{key}-undefined" for finding in result["findings"])
    )
    lacking = (text for model in models.values() for text in _lacking_intervals(model))
    signatures = (text for model in models.values() for text in _signatures(model))
    findings = (" Try ".join(filter(None, [each["text"], each.get("option")])) for each in result["findings"])
    remarks = dict.fromkeys([*_verdicts(result), *findings, *reviews, *undefined, *lacking, *signatures])
    lines = [
        f"{predictions.table.name}: {result['task']}, {formatting.counted(result['rows'])}",
        *(f"  {role}: {choice}. {why}" for role, choice, why in what_was_chosen(predictions)),
        "",
        *_table(_metric_rows(_columns(models))),
        *_comparisons(result.get("comparisons", ())),
        *_groups(models, result["task"]),
        *([""] if remarks else []),
        *(f"- {remark}" for remark in remarks),
    ]
    return printable("\n".join(lines))
