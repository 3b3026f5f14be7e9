"""The tables that put the recommended threshold beside the current one, which follows the slider.

With a review band, the counts and the costs treat reviewed rows as resolved correctly.
"""

from collections.abc import Mapping
from typing import Any

from dashboard.display import formatting, theme
from dashboard.display.blocks import Cell, Slot, SumFormat, Table
from dashboard.display.live.stops import LOWER_TEXT, TEXT, both_handles
from dashboard.evaluation import Evaluation
from dashboard.evaluation.deployment import as_deployed
from dashboard.evaluation.money import CostSummary, cost_summary
from dashboard.evaluation.thresholds import (
    band_counts,
    displayed_threshold,
    review_capacity,
    threshold_formatter,
)
from metrics import counts as rates
from metrics.ranking import Ranking
from metrics.review import counts_after_review

OUTCOMES = {"tp": "True positives", "fp": "False positives", "fn": "False negatives"}
RATES = {"precision": rates.precision, "recall": rates.recall}
MONEY_PARTS = {
    "fp": "Cost of false positives",
    "fn": "Cost of false negatives",
    "tp": "Gain from true positives",
    "tn": "Gain from true negatives",
}
"""In the order of `Costs.terms`."""
ACTIONS = {"pass": ("Pass", theme.TN), "review": ("Review", theme.GOOD), "flag": ("Flag", theme.ACCENT)}
BAND_COLUMNS: dict[str, tuple[str, SumFormat]] = {
    "rows": ("Rows", "count"),
    "share": ("Share of rows", "percent"),
    "positives": ("Positives", "count"),
}
"""The header and the number format of each column of the review band's table."""

Terms = dict[str, tuple[float, float]]
"""Each value as two terms: one that depends on the threshold, and one on the lower edge of the band."""


def _amount_column(summary: CostSummary) -> str:
    """Return the column that the cost of a false negative or a true positive refers to, if any."""
    _, fn, tp, _ = summary.ledger.costs.terms
    return fn.column or tp.column


def _count_terms(ranking: Ranking, threshold: float) -> Terms:
    counts = ranking.counts_at(threshold)
    return {"tp": (0, counts.tp), "fp": (counts.fp, 0), "fn": (0, counts.fn)}


def _band_terms(ranking: Ranking, threshold: float) -> Terms:
    counts, terms = ranking.counts_at(threshold), Terms()
    for column, above, total in (
        ("rows", counts.flagged, counts.total),
        ("share", counts.flagged / counts.total, 1),
        ("positives", counts.tp, counts.positives),
    ):
        terms[f"pass_{column}"] = 0, total - above
        terms[f"review_{column}"] = -above, above
        terms[f"flag_{column}"] = above, 0
    return terms


def _money_terms(summary: CostSummary, threshold: float) -> Terms:
    ledger, sign = summary.ledger, summary.sign
    costs, reviews = (
        ledger.by_outcome(threshold),
        summary.review_cost * ledger.ranking.counts_at(threshold).flagged,
    )
    upper, lower = sign * (costs.negatives - reviews), sign * (costs.positives + reviews)
    per_1000 = 1000 / ledger.ranking.total
    terms = {
        "total": (upper, lower),
        "total_per_1000": (per_1000 * upper, per_1000 * lower),
        "money_fp": (costs.fp, 0),
        "money_fn": (0, costs.fn),
        "money_tp": (0, -costs.tp),
        "money_tn": (-costs.tn, 0),
        "money_reviews": (-reviews, reviews),
    }
    if column := _amount_column(summary):
        terms["money_caught"] = 0, ledger.amounts[column].counts_at(threshold).tp
    return terms


def _terms(ranking: Ranking, summary: CostSummary | None, threshold: float, *, has_band: bool) -> Terms:
    terms = _count_terms(ranking, threshold) | (_band_terms(ranking, threshold) if has_band else {})
    return terms | _money_terms(summary, threshold) if summary else terms


def _texts(
    ranking: Ranking, summary: CostSummary | None, threshold: float, upper: Terms, lower: Terms
) -> dict[str, str]:
    counts = ranking.counts_at(threshold)
    texts = {key: formatting.number(rate(counts)) for key, rate in RATES.items()}
    for key, (term, _) in upper.items():
        write = summary.format_money if summary and key.startswith(("total", "money")) else formatting.count
        texts[key] = write(term + lower[key][1])
    return texts


def live_slots(
    ranking: Ranking, summary: CostSummary | None, threshold: float, *, has_band: bool
) -> dict[str, Any]:
    """Return one stop's slots. With a band, the browser adds up the terms of the two handles' stops."""
    terms = _terms(ranking, summary, threshold, has_band=has_band)
    slots: dict[str, Any] = _texts(ranking, summary, threshold, terms, terms)
    if summary:
        slots["x_total"], terms["x_total"] = sum(terms["total"]), terms["total"]
    if has_band:
        for key, (upper, lower) in terms.items():
            slots |= both_handles(key, upper, lower)
    return slots


def sum_formats(summary: CostSummary | None) -> dict[str, SumFormat]:
    """Return the format of each slot that depends on both handles."""
    formats: dict[str, SumFormat] = dict.fromkeys(OUTCOMES, "count")
    formats |= {
        f"{action}_{column}": form for action in ACTIONS for column, (_, form) in BAND_COLUMNS.items()
    }
    if summary:
        formats |= dict.fromkeys(_money_terms(summary, 0.0), "money")
        formats["x_total"] = "number"
    return formats


def _recommended_texts(recommended: Evaluation, *, with_costs: bool) -> dict[str, str]:
    ranking, threshold, edge = recommended.ranking, recommended.threshold, recommended.review_from
    summary, write = cost_summary(recommended) if with_costs else None, threshold_formatter(recommended)
    upper, lower = (
        _terms(ranking, summary, value, has_band=True)
        for value in (threshold, threshold if edge is None else edge)
    )
    edges = {TEXT: write(threshold), LOWER_TEXT: "–" if edge is None else write(edge)}
    return _texts(ranking, summary, threshold, upper, lower) | edges


def _money_labels(summary: CostSummary, *, has_band: bool) -> dict[str, str]:
    labels = {"total": summary.name}
    for (outcome, label), term in zip(MONEY_PARTS.items(), summary.ledger.costs.terms, strict=True):
        if term.fixed or term.column:
            labels[f"money_{outcome}"] = label
    if has_band and summary.review_cost:
        labels["money_reviews"] = "Cost of reviews"
    return labels | {"total_per_1000": f"{summary.name} per 1,000 rows"}


def _band_table() -> Table:
    rows = [
        [
            Cell(name, colour=colour),
            *(Cell(Slot(f"{action}_{column}"), key=f"{action}_{column}") for column in BAND_COLUMNS),
        ]
        for action, (name, colour) in ACTIONS.items()
    ]
    header = ["Decision", *(title for title, _ in BAND_COLUMNS.values())]
    return Table(header, rows, "Current review band", "Reviewers are assumed to decide every case correctly.")


def tables(
    evaluation: Evaluation, recommended: Evaluation | None, summary: CostSummary | None
) -> list[Table]:
    fixed = _recommended_texts(recommended, with_costs=summary is not None) if recommended else None
    is_reviewing = evaluation.review_from is not None
    has_band = is_reviewing or (recommended is not None and recommended.review_from is not None)
    # Without a second handle, the browser has no slots for a band.
    without_band = {} if is_reviewing else {LOWER_TEXT: "–", "review_rows": "0"}

    def table(title: str, labels: Mapping[str, str]) -> Table:
        rows: list[list[str | Cell]] = []
        for key, label in labels.items():
            is_main = key in (TEXT, "total")
            current = Cell(without_band.get(key) or Slot(key), is_main, "" if key.startswith("$") else key)
            cells = [Cell(fixed[key], is_main), current] if fixed else [current]
            rows.append([label, *cells])
        return Table(["", *(["Recommended"] if fixed else []), "Current"], rows, title, full_height=True)

    results, counts = {TEXT: "Threshold"}, dict(OUTCOMES)
    metrics = {key: key.capitalize() + (" (flags only)" if has_band else "") for key in RATES}
    if has_band:
        capacity = review_capacity(evaluation)
        limit = f" (capacity {formatting.count(capacity)})" if evaluation.settings.review_capacity else ""
        results[LOWER_TEXT], counts["review_rows"] = "Review from", f"Reviewed{limit}"
    if summary:
        results |= _money_labels(summary, has_band=has_band)
        counts |= metrics
        if column := _amount_column(summary):
            at_stake = summary.format_money(summary.ledger.amounts[column].positives)
            counts["money_caught"] = f"Amount detected, of {at_stake}"
    else:
        results |= metrics
    return [
        table("Results" if evaluation.predictions.validation is None else "Results on the test set", results),
        table("Outcomes after review" if has_band else "Outcomes", counts),
        *([_band_table()] if is_reviewing else []),
    ]


def deployed_counts(evaluation: Evaluation) -> list[Table]:
    """For cross-fitted scores, return the page's counts beside those that the exported rule gives."""
    if (deployed := as_deployed(evaluation)) is evaluation:
        return []
    edge, threshold = evaluation.review_from, evaluation.threshold

    def row(name: str, scored: Evaluation) -> list[str]:
        counts = counts_after_review(scored.ranking, threshold if edge is None else edge, threshold)
        cells = [formatting.count(getattr(counts, key)) for key in OUTCOMES]
        reviewed = [] if edge is None else [formatting.count(band_counts(scored.ranking, edge, threshold)[0])]
        return [name, formatting.count(scored.counts.flagged), *reviewed, *cells]

    header = ["", "Flagged", *([] if edge is None else ["Reviewed"]), *OUTCOMES.values()]
    rows = [row("This page (cross-fitted)", evaluation), row("Exported rule (in-sample)", deployed)]
    caption = (
        "The exported calibration map is fitted on all of these rows, so its counts on them are optimistic. "
        "Use them to check your SQL, and the cross-fitted ones to predict new data."
    )
    title = f"The exported rule on this file, at the current threshold ({displayed_threshold(evaluation)})"
    return [Table(header, rows, title, caption)]
