"""The slider with its one chart, and the numbers that follow it: with a review band, two handles."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

from dashboard.display import formatting, theme
from dashboard.display.blocks import (
    Cell,
    Chart,
    Drawn,
    Grid,
    LowerHandle,
    Panel,
    Slot,
    Table,
    Tile,
    Tiles,
    Track,
)
from dashboard.display.charts.matrix import WORDS
from dashboard.display.charts.scores import HANDLE, distribution_chart
from dashboard.display.live.stops import LOWER_PLACE, Stops, both_handles
from dashboard.display.thresholds import stop_values
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.money import Bill, bill_of, ledger_of
from dashboard.evaluation.thresholds import choice_of, threshold_writer
from dashboard.phrases import Affixes
from dashboard.settings import Settings, read_rule
from dashboard.tasks.common import track
from dashboard.views.decide.charts import cost_chart
from dashboard.views.decide.goals import MONEY, goal_of, set_by_hand
from metrics import counts as rates
from metrics.costs import Costs
from metrics.counts import Counts
from metrics.undefined import reason_of

OUTCOMES = {key: WORDS[key].capitalize() for key in ("tp", "fp", "fn")}
RATES = {"precision": rates.precision, "recall": rates.recall}
PARTS = {"pass": ("Pass", theme.TN), "review": ("Review", theme.GOOD), "flag": ("Flag", theme.ACCENT)}
Form = Literal["count", "percent", "money"]
COLUMNS: dict[str, tuple[str, Form]] = {
    "rows": ("Rows", "count"),
    "share": ("Share of rows", "percent"),
    "positives": ("Positives", "count"),
}


def _amount_column(bill: Bill) -> str:
    """That which a miss or a catch is priced by, if either is."""
    _, miss, catch, _ = bill.ledger.costs.terms
    return miss.column or catch.column


def _plain_frame(counts: Counts) -> dict[str, Any]:
    """Each tile's value under its key, and the words below it under `KEY_detail`."""
    frame = {key: formatting.count(getattr(counts, key)) for key in OUTCOMES}
    for key, rate in RATES.items():
        frame |= {key: formatting.number(rate(counts)), f"{key}_detail": reason_of(rate(counts)) or ""}
    sizes = {"tp": counts.positives, "fn": counts.positives, "fp": counts.negatives}
    return frame | {f"{key}_detail": f"of {formatting.count(size)}" for key, size in sizes.items()}


def _money_frame(bill: Bill, threshold: float, rows: float) -> dict[str, Any]:
    parts = bill.ledger.by_outcome(threshold)
    frame: dict[str, Any] = {"total": bill.text(parts.total), "x_total": bill.sign * parts.total}
    frame["total_detail"] = f"{bill.text(1000 * parts.total / rows)} per 1,000 rows"
    for key in OUTCOMES:
        if amount := getattr(parts, key):
            frame[f"{key}_detail"] = f"{'cost' if amount > 0 else 'gain'} {bill.money(abs(amount))}"
    if column := _amount_column(bill):
        money = bill.ledger.amounts[column].counts_at(threshold)
        frame["money_caught"] = bill.money(money.tp)
        frame["money_caught_detail"] = (
            f"{formatting.percent(rates.recall(money))} of {bill.money(money.positives)}"
        )
    return frame


def _band_frame(counts: Counts, bill: Bill | None, threshold: float) -> dict[str, Any]:
    frame: dict[str, Any] = {}
    for column, above, whole in (
        ("rows", counts.flagged, counts.total),
        ("share", counts.flagged / counts.total, 1),
        ("positives", counts.tp, counts.positives),
    ):
        for part, terms in {
            "pass": (0, whole - above),
            "review": (-above, above),
            "flag": (above, 0),
        }.items():
            frame |= both_handles(f"{part}_{column}", *terms)
    if bill and (column := _amount_column(bill)):
        frame |= both_handles("money_caught", 0, bill.ledger.amounts[column].counts_at(threshold).tp)
    if bill and bill.review is not None:
        frame |= both_handles(
            "total", *(bill.sign * each for each in bill.ledger.split(threshold, threshold, bill.review))
        )
    return frame


@cached
def _stops_and_chart(
    evaluation: Evaluation,
    costs: Costs | None,
    currency: Affixes,
    review: float | None,
    spacing: str,
    banded: bool,
) -> tuple[Stops, Chart]:
    ranking, scale = evaluation.ranking, track.scale_of(evaluation, spacing)
    bill = Bill(ledger_of(evaluation, costs), currency, review) if costs else None

    def frame(threshold: float) -> dict[str, Any]:
        counts = ranking.counts_at(threshold)
        frame = _plain_frame(counts) | (_money_frame(bill, threshold, counts.total) if bill else {})
        return frame | (_band_frame(counts, bill, threshold) if banded else {})

    values = stop_values(ranking, special=[evaluation.threshold])
    stops = Stops(values, frame, threshold_writer(evaluation), scale.place)
    if bill and not banded:
        best = choice_of(evaluation.tuner, bill.ledger.costs.rule).threshold
        return stops, cost_chart(bill, scale, stops.ordered, best, tuned=evaluation.tuner is not evaluation)
    chart = distribution_chart(ranking, scale, evaluation.classes, height=150)
    if banded:
        shade = theme.box(Slot(LOWER_PLACE), HANDLE, -1.5, 1.5, theme.faded(theme.GOOD, 0.18))
        caption = (
            "Scores by true class. The shaded band goes to review, and what lies to its right is flagged."
        )
        chart = replace(chart, data=[*chart.data, shade], caption=caption)
    return stops, chart


def _band_table() -> Table:
    rows = [
        [Cell(name, colour=colour), *(Cell(Slot(f"{part}_{key}"), key=f"{part}_{key}") for key in COLUMNS)]
        for part, (name, colour) in PARTS.items()
    ]
    caption = "The rows under review are the workload. A review is assumed to be right."
    return Table(["Outcome", *(name for name, _ in COLUMNS.values())], rows, caption=caption)


def set_edge(evaluation: Evaluation, settings: Settings, edge: float | None) -> Settings:
    """The threshold stays, and so does what is known of it."""
    decision = evaluation.with_settings(settings).decision
    if decision is None or isinstance(decision.value, str) or decision.label != evaluation.predictions.label:
        return set_by_hand(evaluation, settings, evaluation.threshold, edge)
    if decision.rule and read_rule(decision.rule).costs and evaluation.settings.review_cost is not None:
        return set_by_hand(evaluation, settings, decision.value, edge)  # The rule chose both edges.
    edge = None if edge is None else min(float(edge), decision.value)
    return settings.with_chosen(decision.model, decision.label, replace(decision, review_from=edge))


def decision_panel(evaluation: Evaluation) -> Panel:
    settings, edge = evaluation.settings, evaluation.review_from
    bill, spacing = bill_of(evaluation) if goal_of(evaluation) is MONEY else None, settings.get(track.SPACING)
    costs, currency = bill.ledger.costs if bill else None, settings.wording.affixes
    stops, chart = _stops_and_chart(
        evaluation, costs, currency, settings.review_cost, spacing, edge is not None
    )
    labels = ({"total": bill.name} if bill else {key: key.capitalize() for key in RATES}) | OUTCOMES
    if bill and _amount_column(bill):
        labels = {"total": bill.name, "money_caught": "Money caught"} | OUTCOMES
    tiles = [Tile(label, Slot(key), Slot(f"{key}_detail"), key) for key, label in labels.items()]
    numbers: Drawn = Tiles(tiles)
    lower = None
    if edge is not None:
        sums = {f"{part}_{key}": form for part in PARTS for key, (_, form) in COLUMNS.items()}
        if bill and bill.review is not None:
            sums["total"], tiles[0] = "money", replace(tiles[0], detail="with the reviews")
        if "money_caught" in labels:
            sums["money_caught"], tiles[1] = "money", replace(tiles[1], detail="flagged or reviewed")
        lower = LowerHandle("Review from", edge, partial(set_edge, evaluation), sums, currency)
        numbers = Grid(
            [_band_table(), Tiles([tile for tile in tiles if tile.key not in OUTCOMES])], least=320
        )

    def on_release(settings: Settings, value: float) -> Settings:
        return set_by_hand(evaluation, settings, value, evaluation.with_settings(settings).review_from)

    blocks = (Track(chart, track.spacing_switch(spacing)), numbers)
    return Panel("decide", stops, evaluation.threshold, blocks, on_release=on_release, lower=lower)
