"""The exported decision: a zip file with a summary, SQL and Python code, and the settings to reproduce it."""

import io
import re
import shlex
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from dashboard import __version__
from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.group_verdict import group_verdict, search_groups
from dashboard.evaluation.money import cost_summary, total_cost_interval
from dashboard.evaluation.rules import rule_in_use, with_current_costs
from dashboard.evaluation.thresholds import band_counts
from dashboard.evaluation.tuning import threshold_origin, tuned_on
from dashboard.evaluation.verdicts import sentences
from dashboard.settings import Settings, Threshold, filters_in_words
from dashboard.settings.file import dump_settings
from dashboard.views.costs import COST_FIELDS
from dashboard.views.decide.rule_code import (
    DERIVED_SCORE,
    DecisionRule,
    as_python,
    as_sql,
    as_text,
    decision_rule,
)
from metrics.catalogue import CATALOGUE

REPORTED_METRICS = ("precision", "recall", "fpr", "flag_rate")


def export_decision(evaluation: Evaluation) -> bytes:
    """Return the zip file for the current threshold."""
    rule = decision_rule(evaluation.with_original_names)
    files = {
        "decision.txt": "".join(" ".join(line.splitlines()) + "\n" for line in _summary(evaluation, rule)),
        "rule.sql": as_sql(rule),
        "rule.py": as_python(rule),
        "settings.json": dump_settings(
            replace(_frozen_settings(evaluation.with_original_names), names=evaluation.settings.names)
        ).decode(),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _frozen_settings(evaluation: Evaluation) -> Settings:
    """Return the settings with the threshold and the review band fixed as numbers."""
    model, label, point = evaluation.model.name, evaluation.predictions.label, evaluation.operating_point
    rule, confidence = rule_in_use(evaluation)
    if point.finding and point.finding.code == "no-safe-threshold":
        rule, confidence = None, None
    threshold = Threshold(
        model,
        label,
        point.threshold,
        str(rule) if rule else None,
        confidence,
        tuned_on(evaluation),
        point.review_from,
    )
    settings = with_current_costs(evaluation, evaluation.user_settings).with_saved_threshold(
        model, label, threshold
    )
    return replace(settings, roles=evaluation.predictions.roles, model=model, label=label)


def _summary(evaluation: Evaluation, rule: DecisionRule) -> Iterator[str]:
    predictions, point = evaluation.predictions, evaluation.operating_point
    yield from ("DECISION", f"Model: {evaluation.model.name}")
    yield f"Positive class: {evaluation.classes[1]}" + (" (one-vs-rest)" if predictions.label else "")
    yield f"Flag: score >= {formatting.exact(point.threshold)}"
    if point.review_from is not None:
        yield f"Review: {formatting.exact(point.review_from)} <= score < {formatting.exact(point.threshold)}"
    yield f"How it was chosen: {threshold_origin(evaluation)}"
    if rule.columns == (DERIVED_SCORE,):
        yield f"The score is derived from the file's columns. Compute it first, as {DERIVED_SCORE}."
    else:
        yield f"In terms of the file's columns: {as_text(rule)}."
    yield from ("", "EXPECTED PERFORMANCE", *_performance(evaluation))
    warnings = [f.text for f in evaluation.findings if f.is_warning and f.audience == "everyone"]
    if (search := search_groups(evaluation)) and search.faults:
        verdict = group_verdict(search)
        warnings.append(sentences(verdict.headline, verdict.numbers))
    if warnings:
        yield from ("", "WARNINGS", *warnings)
    yield from ("", "HOW TO REPRODUCE", *_command(evaluation))
    yield f"SHA-256 of the data: {predictions.table.digest}"
    yield f"Created on {date.today().isoformat()} with Breakeven {__version__}."


def _command(evaluation: Evaluation) -> Iterator[str]:
    table, label = evaluation.predictions.table, evaluation.with_original_names.predictions.label
    first, *others = [*dict.fromkeys(origin.file for origin in table.origins)] or [table.name]
    # A sample, pasted text or a DataFrame has a name, but there is no file of that name.
    is_file = re.search(r"\.[A-Za-z]\w*$", first)
    options = [
        *(word for name in others for word in ("--with", name)),
        *(("--class", label) if label else ()),
    ]
    yield shlex.join(
        ["breakeven", "score", first if is_file else "FILE", *options, "--settings", "settings.json"]
    )
    if not is_file:
        yield f'FILE is “{first}” saved as a file. In Python, pass settings="settings.json" to evaluate().'


def _performance(evaluation: Evaluation) -> Iterator[str]:
    counts, edge, filters = evaluation.counts, evaluation.review_from, evaluation.settings.filters
    rows = formatting.counted(evaluation.predictions.size)
    yield sentences(
        f"Evaluated on {rows} where {filters_in_words(filters)}." if filters else f"Evaluated on {rows}.",
        "" if evaluation.predictions.validation is None else "The validation set is excluded.",
    )
    yield ", ".join(
        f"{key.upper()} {formatting.count(getattr(counts, key))}" for key in ("tp", "fn", "fp", "tn")
    )
    for key, interval in evaluation.intervals(REPORTED_METRICS).items():
        value, low, high = (
            formatting.percent(x, 1) for x in (evaluation.value(key), interval.low, interval.high)
        )
        uncertainty = f"95% CI {low} to {high}" if interval else interval.reason
        yield f"{CATALOGUE[key].name}: {value} ({uncertainty})"
    if edge is not None:
        reviewed, positives = band_counts(evaluation.ranking, edge, evaluation.threshold)
        false_negatives = formatting.counted(positives, "false negative")
        yield f"Reviewed: {formatting.counted(reviewed)}, including {false_negatives}."
        yield "Reviewers are assumed to decide every case correctly."
    if costs := cost_summary(evaluation):
        low, high = map(costs.format_total, total_cost_interval(evaluation, costs)[:: costs.sign])
        total = costs.format_total(costs.total(evaluation.threshold))
        yield f"{costs.name}: {total} (95% CI {low} to {high})"
        for field, term in zip(COST_FIELDS.values(), costs.ledger.costs.terms, strict=True):
            yield f"  {field.label}: {term.negated() if field.is_gain else term}"
        if edge is not None and costs.review_cost is not None:
            yield f"  Cost per review: {formatting.exact(costs.review_cost)}"
