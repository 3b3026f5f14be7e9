"""The per-row rule on the Decide page: its offer, the way back from it, and the calibration it relies on."""

from dataclasses import replace

from dashboard.display.blocks import Block, Button, Inline, Sentence
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation, calibration
from dashboard.evaluation.deployment import per_row_evaluation, probability_model, use_per_row_rule
from dashboard.evaluation.money import cost_summary, effective_costs, expected_saving_note
from dashboard.evaluation.rules import try_rule, with_current_costs, without_per_row_rule
from dashboard.evaluation.thresholds import moved_band_edge
from dashboard.evaluation.verdicts import FAULT, sentences
from dashboard.intake.derived import probabilities_of
from dashboard.messages import for_page
from dashboard.settings import Settings, Threshold, read_rule
from dashboard.views.decide.goals import RULE_KIND
from dashboard.views.diagnose.recalibrating import calibrate_button
from metrics.costs import Costs
from metrics.rules import Rule


def calibration_advice(evaluation: Evaluation) -> list[Block]:
    """Suggest calibrating scores that an expected cost cannot rely on."""
    source = probability_model(evaluation)
    if source.model.calibrator or source.model.bins is not None:
        return []
    if probabilities_of(source.model) is None:
        text = "A rule based on expected cost needs probabilities, and these scores are not probabilities."
    elif isinstance(forecast := calibration.probabilities_to_check(source), str):
        return []
    elif calibration.calibration_verdict(forecast).outcome == FAULT:
        text = "The probabilities are miscalibrated, and a rule based on expected cost relies on them."
    else:
        return []
    return [Inline([*calibrate_button(evaluation, "Calibrate first"), Sentence(text, "caption")])]


def _both_totals(evaluation: Evaluation, costs: Costs) -> str | None:
    """Compare the per-row rule with the best single threshold, or return None without probabilities."""
    plain = evaluation.with_settings(replace(evaluation.settings.without_band(), review_cost=None))
    per_row = per_row_evaluation(plain, costs)
    single = try_rule(probability_model(plain), read_rule(costs.rule)).evaluation
    if not (per_row and single and (ours := cost_summary(per_row)) and (theirs := cost_summary(single))):
        return None
    total, single_total = ours.total(per_row.threshold), theirs.total(single.threshold)
    scope = "" if evaluation.review_from is None else " with no review band"
    return sentences(
        "A per-row rule does better." if total < single_total else "A per-row rule is no better.",
        f"Its {ours.name.lower()}{scope} is {ours.format_total(total)}, against "
        f"{theirs.format_total(single_total)} for the best single threshold.",
    )


def _offer(evaluation: Evaluation, costs: Costs) -> list[Block]:
    try:
        totals = _both_totals(evaluation, costs)
    except InputError as error:
        text = f"A per-row rule needs an amount in every row. {for_page(error.message)}"
        return [Sentence(text, "caption")]
    if totals is None:
        return calibration_advice(evaluation)

    def use(settings: Settings) -> Settings:
        settings = use_per_row_rule(evaluation, costs, with_current_costs(evaluation, settings))
        per_row = per_row_evaluation(evaluation, costs)
        if per_row and (edge := moved_band_edge(evaluation, per_row)) is not None:
            live = Threshold(
                per_row.model.name, per_row.predictions.label, costs.expected_rule, review_from=edge
            )
            settings = settings.with_saved_threshold(live.model, live.label, live)
        return settings.set(RULE_KIND, "cost")

    button = Button("Use the per-row rule", use, "Flag each row where flagging has the lower expected cost")
    return [Inline([button, Sentence(totals)]), *calibration_advice(evaluation)]


def _while_in_use(evaluation: Evaluation, costs: Costs) -> list[Block]:
    def remove(settings: Settings) -> Settings:
        settings = without_per_row_rule(
            with_current_costs(evaluation, settings), evaluation.predictions.label
        )
        return replace(settings, model=probability_model(evaluation).model.name)

    back = Button("Back to a single threshold", remove, "Remove the per-row rule")
    return [
        Inline([back, Sentence(_both_totals(evaluation, costs) or "")]),
        *calibration_advice(evaluation),
        Sentence(expected_saving_note(evaluation), "caption"),
    ]


def per_row_blocks(evaluation: Evaluation, rule: Rule) -> list[Block]:
    """Return what the page says about expected costs, given the rule that it recommends."""
    if costs := evaluation.model.expected_costs:
        return _while_in_use(evaluation, costs)
    if (costs := effective_costs(evaluation)) and costs.columns and costs.depend_on_threshold:
        return _offer(evaluation, costs)
    return calibration_advice(evaluation) if rule.kind == "expected" else []
