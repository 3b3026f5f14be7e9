"""`decision.txt`: the exported rule in words, with its expected performance and its warnings."""

import shlex
from collections.abc import Iterator
from datetime import date

from dashboard import __version__
from dashboard.display import formatting
from dashboard.evaluation import Evaluation
from dashboard.evaluation.calibration import calibration_verdict, probabilities_to_check
from dashboard.evaluation.deployment import as_deployed, probability_model
from dashboard.evaluation.group_verdict import group_verdict, search_groups
from dashboard.evaluation.money import (
    cost_summary,
    expected_saving_note,
    has_example_costs,
    total_cost_interval,
)
from dashboard.evaluation.recalibration import recalibration_findings
from dashboard.evaluation.thresholds import band_counts
from dashboard.evaluation.tuning import threshold_origin
from dashboard.evaluation.verdicts import FAULT, sentences
from dashboard.phrases import quoted
from dashboard.settings import filters_in_words
from dashboard.tasks.common.pandas_code import string_literal
from dashboard.views.costs import COST_FIELDS
from dashboard.views.decide.rule_code.parts import DecisionRule
from dashboard.views.decide.rule_code.scores import DERIVED_SCORE
from dashboard.views.decide.rule_code.sql import column_name
from metrics.catalogue import CATALOGUE
from metrics.counts import Counts
from metrics.review import counts_after_review

REPORTED_METRICS = ("precision", "recall", "fpr", "flag_rate")


def decision_text(evaluation: Evaluation, rule: DecisionRule) -> str:
    is_cross_fitted = (deployed := as_deployed(evaluation)) is not evaluation
    sections = {
        "DECISION": [*_decision(evaluation), *_in_the_file(rule)],
        "EXPECTED PERFORMANCE" + (" (CROSS-VALIDATED)" if is_cross_fitted else ""): [
            *_performance(evaluation)
        ],
        "THE EXPORTED RULE ON THESE ROWS (IN-SAMPLE)": [*_in_sample(deployed)] if is_cross_fitted else [],
        "WARNINGS": [*_warnings(evaluation)],
        "HOW TO REPRODUCE": [*_reproduction(evaluation)],
    }
    return "\n".join(
        "".join(" ".join(line.splitlines()) + "\n" for line in (title, *lines))
        for title, lines in sections.items()
        if lines
    )


def _decision(evaluation: Evaluation) -> Iterator[str]:
    model, point = evaluation.model, evaluation.operating_point
    score = "expected saving" if model.expected_costs else "calibrated score" if model.calibrator else "score"
    yield f"Model: {model.name}"
    yield f"Positive class: {evaluation.classes[1]}" + (
        " (one-vs-rest)" if evaluation.predictions.label else ""
    )
    yield f"Flag: {score} >= {formatting.exact(point.threshold)}"
    if point.review_from is not None:
        low, high = map(formatting.exact, (point.review_from, point.threshold))
        yield f"Review: {low} <= {score} < {high}"
    if stacked_by := evaluation.predictions.stacked_by:
        yield f"It applies only to this model's rows, which are identified by {quoted(stacked_by)}."
    if note := expected_saving_note(evaluation):
        yield note
    yield f"How it was chosen: {threshold_origin(evaluation)}"
    findings = recalibration_findings(probability_model(evaluation))
    yield from (finding.text for finding in findings if not finding.is_warning)


def _in_the_file(rule: DecisionRule) -> Iterator[str]:
    headers = {source.name: source.header for source in rule.inputs}
    derived = [
        name for name in headers.values() if name.startswith(DERIVED_SCORE) and name not in rule.file_headers
    ]
    if len(derived) > 1:
        yield f"Compute each class's uncalibrated score first, in class order, as {', '.join(derived)}."
    elif derived:
        yield f"The model's own score is derived from the file's columns. Compute it first, as {derived[0]}."
    elif rule.variable in headers:
        column = string_literal(headers[rule.variable])
        cases = (
            f"{action} if {column} {rule.operator} {formatting.exact(cutoff.value)}"
            for action, cutoff in rule.cutoffs.items()
        )
        yield f"In terms of the file's columns: {'; otherwise '.join([*cases, 'pass'])}."
    else:
        columns = ", ".join(map(string_literal, dict.fromkeys(headers.values())))
        yield f"rule.sql and rule.py compute it from these columns of the file: {columns}."
    yield "A row that lacks a value for the rule gets no decision (NULL or None)."
    if (name := column_name(rule, "decision")) != "decision":
        yield f"The file already has a column called decision, so rule.sql adds {name}."


def _matrix(counts: Counts) -> str:
    return ", ".join(
        f"{key.upper()} {formatting.count(getattr(counts, key))}" for key in ("tp", "fn", "fp", "tn")
    )


def _counts(evaluation: Evaluation) -> Iterator[str]:
    if (edge := evaluation.review_from) is None:
        yield _matrix(evaluation.counts)
        return
    reviewed, positives = band_counts(evaluation.ranking, edge, evaluation.threshold)
    yield f"Reviewed: {formatting.counted(reviewed)}, including {formatting.counted(positives, 'positive')}."
    after_review = counts_after_review(evaluation.ranking, edge, evaluation.threshold)
    yield f"After review, if every review is correct: {_matrix(after_review)}"
    yield f"At the flag threshold alone: {_matrix(evaluation.counts)}"


def _performance(evaluation: Evaluation) -> Iterator[str]:
    predictions, filters = evaluation.predictions, evaluation.settings.filters
    rows, has_band = formatting.counted(predictions.size), evaluation.review_from is not None
    is_error = predictions.roles.missing == "wrong" and predictions.n_missing_predictions
    yield sentences(
        f"Evaluated on {rows} where {filters_in_words(filters)}." if filters else f"Evaluated on {rows}.",
        "" if predictions.validation is None else "The validation set is excluded.",
        "" if predictions.weight is None else "The counts are sums of the rows' weights.",
        "Rows with no score count as errors here." if is_error else "",
    )
    yield from _counts(evaluation)
    for key, interval in evaluation.intervals(REPORTED_METRICS).items():
        value, low, high = (
            formatting.percent(x, 1) for x in (evaluation.value(key), interval.low, interval.high)
        )
        uncertainty = f"95% CI {low} to {high}" if interval else interval.reason
        yield f"{'  ' if has_band else ''}{CATALOGUE[key].name}: {value} ({uncertainty})"
    if costs := cost_summary(evaluation):
        low, high = map(costs.format_total, total_cost_interval(evaluation, costs)[:: costs.sign])
        total = costs.format_total(costs.total(evaluation.threshold))
        yield f"{costs.name}{' after review' if has_band else ''}: {total} (95% CI {low} to {high})"
        for field, term in zip(COST_FIELDS.values(), costs.ledger.costs.terms, strict=True):
            yield f"  {field.label}: {term.negated() if field.is_gain else term}"
        if has_band:
            yield f"  Cost per review: {formatting.exact(costs.review_cost)}"
        if has_example_costs(evaluation):
            yield "  These are the sample's example costs."


def _in_sample(deployed: Evaluation) -> Iterator[str]:
    yield (
        "The exported calibration map was fitted on all these rows. rule.sql and rule.py give these counts, "
        "which are optimistic."
    )
    yield from _counts(deployed)
    if costs := cost_summary(deployed):
        after = "" if deployed.review_from is None else " after review"
        yield f"{costs.name}{after}: {costs.format_total(costs.total(deployed.threshold))}"


def _warnings(evaluation: Evaluation) -> Iterator[str]:
    probabilities = probability_model(evaluation)
    findings = [*evaluation.findings, *recalibration_findings(probabilities)]
    yield from dict.fromkeys(f.text for f in findings if f.is_warning and f.audience == "everyone")
    verdicts = []
    if not isinstance(forecast := probabilities_to_check(probabilities), str):
        verdicts += [verdict] if (verdict := calibration_verdict(forecast)).outcome == FAULT else []
    if (search := search_groups(evaluation)) and search.faults:
        verdicts.append(group_verdict(search))
    yield from (sentences(verdict.headline, verdict.numbers) for verdict in verdicts)


def _reproduction(evaluation: Evaluation) -> Iterator[str]:
    table, label = evaluation.predictions.table, evaluation.with_original_names.predictions.label
    names = [*dict.fromkeys(origin.file for origin in table.origins)] or [table.name]
    placeholders = {
        name: f"FILE{number if number > 1 else ''}" for number, name in enumerate(table.unsaved, 1)
    }
    first, *others = (placeholders.get(name, name) for name in names)
    options = [
        *(word for name in others for word in ("--with", name)),
        *(("--class", label) if label else ()),
    ]
    yield shlex.join(["breakeven", "score", first, *options, "--settings", "settings.json"])
    if placeholders:
        meanings = (
            f"{placeholder} is “{name}” saved as a file." for name, placeholder in placeholders.items()
        )
        yield sentences(*meanings, 'In Python, pass settings="settings.json" to evaluate().')
    yield f"SHA-256 of the data: {table.digest}"
    yield f"Created on {date.today().isoformat()} with Breakeven {__version__}."
