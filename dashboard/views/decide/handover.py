"""The decision as one download: in words, as SQL and Python, and as settings that reproduce it."""

import io
import re
import shlex
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from dashboard import __version__
from dashboard.display import formatting
from dashboard.display.charts.matrix import WORDS
from dashboard.evaluation import Evaluation
from dashboard.evaluation.group_verdict import Voice, group_verdict, search_groups
from dashboard.evaluation.money import bill_of, total_range
from dashboard.evaluation.rules import keeping_costs, rule_in_use
from dashboard.evaluation.thresholds import band_counts
from dashboard.evaluation.tuning import chosen_on, how_chosen
from dashboard.settings import Settings, Threshold, filters_in_words
from dashboard.settings.file import dump_settings
from dashboard.views.costs import BOXES
from dashboard.views.decide.rule_code import OWN_NAME, Condition, as_python, as_sql, condition_of, in_words
from metrics.catalogue import CATALOGUE

EXPECTED = ("precision", "recall", "fpr", "flag_rate")


def handover(evaluation: Evaluation) -> bytes:
    rule = condition_of(evaluation.as_filed)
    files = {
        "decision.txt": "".join(" ".join(line.splitlines()) + "\n" for line in _statement(evaluation, rule)),
        "rule.sql": as_sql(rule),
        "rule.py": as_python(rule),
        "settings.json": dump_settings(
            replace(_settings(evaluation.as_filed), names=evaluation.settings.names)
        ).decode(),
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _settings(evaluation: Evaluation) -> Settings:
    """With the threshold and the band as numbers, whatever they were."""
    model, label, point = evaluation.model.name, evaluation.predictions.label, evaluation.operating_point
    rule, confidence = rule_in_use(evaluation)
    if point.finding and point.finding.code == "no-safe-threshold":
        rule, confidence = None, None
    chosen = Threshold(
        model,
        label,
        point.threshold,
        str(rule) if rule else None,
        confidence,
        chosen_on(evaluation),
        point.review_from,
    )
    settings = keeping_costs(evaluation, evaluation.own_settings).with_chosen(model, label, chosen)
    return replace(settings, roles=evaluation.predictions.roles, model=model, label=label)


def _statement(evaluation: Evaluation, rule: Condition) -> Iterator[str]:
    predictions, point = evaluation.predictions, evaluation.operating_point
    yield from ("THE DECISION", f"Model: {evaluation.model.name}")
    yield f"Positive class: {evaluation.classes[1]}" + (", against the rest" if predictions.label else "")
    yield f"Flag: score >= {formatting.exact(point.threshold)}"
    if point.review_from is not None:
        yield f"Review: {formatting.exact(point.review_from)} <= score < {formatting.exact(point.threshold)}"
    yield f"How it was chosen: {how_chosen(evaluation)}"
    if rule.columns == (OWN_NAME,):
        yield f"The score is no plain column of the file. Work it out first, as {OWN_NAME}."
    else:
        yield f"On the file's own columns: {'; else '.join(in_words(rule))}; else pass."
    yield from ("", "WHAT TO EXPECT", *_expected(evaluation))
    cautions = [each.text for each in evaluation.findings if each.is_warning and each.audience == "everyone"]
    if (search := search_groups(evaluation)) and search.faults:
        cautions.append(group_verdict(search, Voice()).headline)
    if cautions:
        yield from ("", "CAUTIONS", *cautions)
    yield from ("", "TO REPRODUCE IT", *_commands(evaluation))
    yield f"SHA-256 of the data: {predictions.table.digest}"
    yield f"Made on {date.today().isoformat()} with Breakeven {__version__}."


def _commands(evaluation: Evaluation) -> Iterator[str]:
    table, label = evaluation.predictions.table, evaluation.as_filed.predictions.label
    first, *others = [*dict.fromkeys(origin.file for origin in table.origins)] or [table.name]
    # A sample, pasted text or a program's table has a name, but no file of that name.
    is_a_file = re.search(r"\.[A-Za-z]\w*$", first)
    options = [
        *(word for name in others for word in ("--with", name)),
        *(("--class", label) if label else ()),
    ]
    yield shlex.join(
        ["breakeven", "score", first if is_a_file else "FILE", *options, "--settings", "settings.json"]
    )
    if not is_a_file:
        yield f'FILE is “{first}”, saved as a file. In Python, pass settings="settings.json" to evaluate.'


def _expected(evaluation: Evaluation) -> Iterator[str]:
    counts, edge, settings = evaluation.counts, evaluation.review_from, evaluation.settings
    where = f" where {filters_in_words(settings.filters)}" if settings.filters else ""
    apart = ", without the tuning rows" if evaluation.predictions.tuning is not None else ""
    yield f"On {formatting.counted(evaluation.predictions.size)}{where}{apart}. Ranges are 95% intervals."
    yield ", ".join(f"{formatting.count(getattr(counts, key))} {word}" for key, word in WORDS.items())
    for key, ends in evaluation.intervals(EXPECTED).items():
        span = (
            f"{formatting.percent(ends.low, 1)} to {formatting.percent(ends.high, 1)}"
            if ends
            else ends.reason
        )
        yield f"{CATALOGUE[key].name}: {formatting.percent(evaluation.value(key), 1)} ({span})"
    if edge is not None:
        rows, positives = map(formatting.count, band_counts(evaluation.ranking, edge, evaluation.threshold))
        yield f"Reviewed: {rows} of the unflagged rows, with {positives} of the missed."
        yield "A review is assumed to be right."
    if bill := bill_of(evaluation):
        low, high = map(bill.text, total_range(evaluation, bill)[:: bill.sign])
        yield f"{bill.name}: {bill.text(bill.total(evaluation.threshold))} ({low} to {high})"
        for (name, is_gain, _), term in zip(BOXES.values(), bill.ledger.costs.terms, strict=True):
            yield f"  {name}: {term.negated() if is_gain else term}"
        if edge is not None and bill.review is not None:
            yield f"  Cost of a review: {formatting.exact(bill.review)}"
