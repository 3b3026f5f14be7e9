"""The result of `breakeven score` as text for a terminal, or as Markdown."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dashboard.display import formatting
from dashboard.display.paper import PaperCell, PaperTable, markdown_text, to_markdown
from dashboard.evaluation import Evaluation
from dashboard.evaluation.group_rates import RATES
from dashboard.evaluation.group_scores import spread
from dashboard.evaluation.result import what_was_chosen
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.intake.predictions import Predictions
from dashboard.phrases import listed
from metrics.catalogue import CATALOGUE

Cells = list[list[str]]
"""A table, with its header on top."""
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


def _mean_and_sd(key: str, mean: float, sd: float) -> str:
    return f"{_shown(key, mean)} ± {_shown(key, sd)}"


def _cell(model: Mapping[str, Any], key: str) -> str:
    if over_folds := model.get("spreads", {}).get(key):
        return _mean_and_sd(key, **over_folds)
    if key not in model["metrics"]:
        return ""
    ends = model.get("intervals", {}).get(key)
    return _shown(key, model["metrics"][key]) + (
        f" ({_shown(key, ends[0])} to {_shown(key, ends[1])})" if ends else ""
    )


def _comparisons(found: Sequence[Mapping[str, Any]]) -> Iterator[Cells]:
    def row(test: Mapping[str, Any]) -> list[str]:
        key = test["metric"]
        span = "" if test["low"] is None else f"{_shown(key, test['low'])} to {_shown(key, test['high'])}"
        p = "" if test["p"] is None else f"{test['p']:.3g}"
        return [f"{key}: {test['a']} minus {test['b']}", _shown(key, test["difference"]), span, p]

    if found:
        yield [["", "difference", "95% interval", "p"], *map(row, found)]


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
        if folds := model.get("folds"):
            columns[f"{name}, mean ± SD of {folds['count']} folds"] = {
                "metrics": {},
                "spreads": folds["metrics"],
            }
    return columns


def _metric_rows(models: Mapping[str, Any]) -> Cells:
    rows = [["", *models]]
    if any(model.get("threshold") is not None for model in models.values()):
        thresholds = (model.get("threshold") for model in models.values())
        rows.append(["threshold", *("" if each is None else formatting.exact(each) for each in thresholds)])
    if any("review" in model for model in models.values()):
        for key, label, text in _REVIEW:
            rows.append(
                [label, *(text(each["review"][key]) if "review" in each else "" for each in models.values())]
            )
    if all(model.get("cost") is not None for model in models.values() if "spreads" not in model):
        costs = (formatting.money(model["cost"]) if "cost" in model else "" for model in models.values())
        rows.append(["total cost", *costs])
    keys = dict.fromkeys(key for model in models.values() for key in model["metrics"])
    return rows + [[key, *(_cell(model, key) for model in models.values())] for key in keys]


def _rate_rows(groups: Mapping[str, Any]) -> Cells:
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


def _groups(models: Mapping[str, Any], task: str) -> Iterator[Cells]:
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
            yield [[f"{name}, by {column}", "rows", *keys], *rows]
            if "rates" in next(iter(groups.values())):
                yield _rate_rows(groups)


def _runs(result: Mapping[str, Any]) -> Iterator[Cells]:
    """Give each method's mean ± SD over its runs on each data set, for the task's short list of metrics."""
    by_method: dict[tuple[str, str], list[Mapping[str, Any]]] = {}
    for run in result.get("runs", ()):
        by_method.setdefault((run["dataset"], run["method"]), []).append(run)
    if not by_method:
        return
    keys = [*dict.fromkeys(key for model in result["models"].values() for key in model["metrics"])]
    if len(keys) > MOST_GROUP_METRICS:
        keys = [key for key in keys if result["task"] in CATALOGUE[key].headline]

    def cell(runs: Sequence[Mapping[str, Any]], key: str) -> str:
        values = [run["metrics"][key] for run in runs if run["metrics"].get(key) is not None]
        text = (
            _mean_and_sd(key, *found) if (found := spread(values)) else _shown(key, next(iter(values), None))
        )
        return text if len(values) in (0, len(runs)) else f"{text} ({len(values)} of {len(runs)} runs)"

    def coverage(runs: Sequence[Mapping[str, Any]]) -> str:
        predicted, labelled = (
            sum(run.get("coverage", {}).get(part, run["rows"]) for run in runs)
            for part in ("predicted", "labelled")
        )
        return f"{predicted * 1000 // max(labelled, 1) / 10:g}%"

    extra = {"coverage": coverage} if any("coverage" in run for run in result["runs"]) else {}
    rows = (
        [
            *(": ".join(filter(None, names)), str(len(runs))),
            *(describe(runs) for describe in extra.values()),
            *(cell(runs, key) for key in keys),
        ]
        for names, runs in by_method.items()
    )
    is_repeated = any(len(runs) > 1 for runs in by_method.values())
    yield [["All runs, mean ± SD" if is_repeated else "All runs", "runs", *extra, *keys], *rows]


def with_option(finding: Mapping[str, Any]) -> str:
    """Follow a finding's text with the option that answers it, or that undoes a default."""
    if not (option := finding.get("option")):
        return finding["text"]
    return f"{finding['text']} {'To change that:' if finding.get('default') else 'Try'} {option}"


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


def _remarks(result: Mapping[str, Any]) -> list[str]:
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
    findings = (with_option(finding) for finding in result["findings"] if not finding.get("default"))
    return [*dict.fromkeys([*_verdicts(result), *findings, *reviews, *undefined, *lacking, *signatures])]


def _tables(result: Mapping[str, Any]) -> list[Cells]:
    models = result["models"]
    compared = _comparisons(result.get("comparisons", ()))
    metrics = _metric_rows(_columns(models))
    metrics[0][0] = _run_name(result)
    return [*_runs(result), metrics, *compared, *_groups(models, result["task"])]


def _run_name(result: Mapping[str, Any]) -> str:
    return ", ".join(f"{column} {value}" for column, value in result.get("run", {}).items())


def _title(result: Mapping[str, Any], predictions: Predictions) -> str:
    rows = formatting.counted(result["rows"])
    if coverage := result.get("coverage"):
        rows = f"{coverage['predicted']:,} of {coverage['labelled']:,} labelled rows have a prediction"
    return f"{predictions.table.name}: {result['task']}, {rows}" + (
        f" in {run}" if (run := _run_name(result)) else ""
    )


def _defaults(result: Mapping[str, Any]) -> list[str]:
    return [with_option(finding) for finding in result["findings"] if finding.get("default")]


def _tally_of(checks: Sequence[Mapping[str, Any]]) -> str:
    total, failed = formatting.counted(len(checks), "check"), sum(not each["passed"] for each in checks)
    if failed:
        return f"{failed:,} of {total} failed"
    unsure = sum(each["outcome"] == "cannot tell" for each in checks)
    return f"{total} passed" + f", but {unsure:,} cannot tell" * bool(unsure)


def _check_rows(checks: Sequence[Mapping[str, Any]]) -> Cells:
    """Failures first."""

    def row(check: Mapping[str, Any]) -> list[str]:
        answer = "pass" if check["passed"] else "FAIL"
        answer += ", cannot tell" * (check["outcome"] == "cannot tell")
        where = "".join(f" where {column} is {value}" for column, value in check.get("group", {}).items())
        return [answer, check["model"], check["check"] + where, check["text"]]

    return [row(each) for each in sorted(checks, key=lambda each: each["passed"])]


def _check_lines(result: Mapping[str, Any]) -> list[str]:
    if not (checks := result.get("checks")):
        return []
    return [f"{_tally_of(checks)}:", *("  {}  {}: {}. {}".format(*row) for row in _check_rows(checks))]


def _shortened(result: Mapping[str, Any], evaluation: Evaluation) -> dict[str, Any]:
    """With the chosen metrics, short thresholds and the warnings, and without the rest."""
    keys = [key for each in evaluation.for_each_model() for key in each.chosen]

    def short(scored: Mapping[str, Any]) -> dict[str, Any]:
        parts = [name for name in ("metrics", "undefined", "no_interval") if name in scored]
        kept = {name: {key: scored[name][key] for key in keys if key in scored[name]} for name in parts}
        if "tuned_on" in scored:
            kept["tuned_on"] = short(scored["tuned_on"])
        for column, groups in scored.get("groups", {}).items():
            kept.setdefault("groups", {})[column] = {name: short(each) for name, each in groups.items()}
        return {name: part for name, part in scored.items() if name != "rates"} | kept

    models = {name: short(model) for name, model in result["models"].items()}
    for each in evaluation.for_each_model():
        if each.has_threshold:
            models[each.model.name]["threshold"] = float(threshold_shown(each))
    return {
        **result,
        "models": models,
        "comparisons": [each for each in result.get("comparisons", ()) if each["metric"] in keys],
        "findings": [
            each for each in result["findings"] if each["level"] == "warning" or each.get("default")
        ],
    }


def printout(result: Mapping[str, Any], predictions: Predictions) -> str:
    chosen = (f"  {role}: {choice}. {why}" for role, choice, why in what_was_chosen(predictions))
    parts = [
        [_title(result, predictions), *chosen, *(f"  {line}" for line in _defaults(result))],
        *map(_table, _tables(result)),
        [f"- {remark}" for remark in _remarks(result)],
        _check_lines(result),
    ]
    return _paragraphs(parts)


def summary(result: Mapping[str, Any], evaluation: Evaluation) -> str:
    """A few lines, for a prompt."""
    result = _shortened(result, evaluation)
    parts = [
        [_title(result, evaluation.predictions) + _positive(result)],
        _table(_metric_rows(_columns(result["models"]))),
        [f"- {each['text']}" for each in result["findings"]],
        [f"{_tally_of(result['checks'])}."] if "checks" in result else [],
    ]
    return _paragraphs(parts)


def _positive(result: Mapping[str, Any]) -> str:
    return "" if result["positive"] is None else f", with '{result['positive']}' as the positive class"


def markdown(result: Mapping[str, Any], evaluation: Evaluation) -> str:
    """For a pull request: the checks, the chosen metrics, and what weakens them."""

    def table(cells: Cells, words: int = 1) -> list[str]:
        rows = [[*map(PaperCell, row)] for row in cells[1:]]
        return to_markdown(PaperTable(cells[0], rows, "", words)).splitlines()

    checks, result = result.get("checks"), _shortened(result, evaluation)
    parts = [
        [f"### {_tally_of(checks) if checks else 'Metrics'}"],
        [markdown_text(f"{_title(result, evaluation.predictions)}{_positive(result)}.")],
        table([["Result", "Model", "Check", "Found"], *_check_rows(checks)], words=4) if checks else [],
        *map(table, _tables(result)),
        [f"- {markdown_text(remark)}" for remark in (*_defaults(result), *_remarks(result))],
    ]
    return _paragraphs(parts)


def _paragraphs(parts: Sequence[Sequence[str]]) -> str:
    return printable("\n\n".join("\n".join(lines) for lines in parts if lines))
