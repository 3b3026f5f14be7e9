"""The layout of the Decide page."""

from functools import partial

from dashboard.display.blocks import (
    Block,
    Deferred,
    Download,
    Fold,
    SampleOffer,
    Select,
    Sentence,
    Toolbar,
    UpdatedOnRelease,
)
from dashboard.display.findings import finding_blocks, warnings_and_notes
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.money import effective_costs, example_costs
from dashboard.evaluation.rules import RuleResult, try_rule
from dashboard.evaluation.thresholds import displayed_threshold
from dashboard.messages import for_page
from dashboard.tasks.common.classes import open_class
from dashboard.views.decide import sensitivity, setup
from dashboard.views.decide.clinical import clinical_blocks
from dashboard.views.decide.comparison import deployed_counts
from dashboard.views.decide.export import export_decision
from dashboard.views.decide.goals import confidence_level, goal_switch, is_in_use, selected_goal
from dashboard.views.decide.panel import decision_panel
from dashboard.views.decide.per_row import per_row_blocks
from dashboard.views.decide.recommendation import recommendation, tuning_warnings
from dashboard.views.decide.rule_table import rule_blocks

COVERED_BY_RECOMMENDATION = ("threshold-rule", "no-safe-threshold", "rule-not-met", "bep-in-a-tie")
"""The codes of the findings that the recommendation already reports."""


def decide(evaluation: Evaluation) -> list[Block]:
    task, class_picker = evaluation.task, list[Block]()
    if not (task.thresholds or task.one_vs_rest):
        text = f"This page chooses a threshold for a classifier's scores, but this is a {task.name} task."
        return [SampleOffer(text, "churn")]
    if not evaluation.has_scores:
        name = evaluation.model.name
        text = f"Choosing a threshold requires a column of scores, but '{name}' has only predicted labels."
        return [SampleOffer(text, "churn")]
    if task.one_vs_rest:
        selected = evaluation.selected_class or evaluation.classes[0]
        choices = {name: name for name in evaluation.classes}
        class_picker = [Select(task.one_vs_rest.picker, choices, selected, open_class)]
        evaluation = evaluation.for_class(selected)
    evaluation = _with_example_costs(evaluation)
    rule, controls = selected_goal(evaluation).rule_and_controls(evaluation)
    try:
        result = try_rule(evaluation, rule, confidence_level(evaluation))
        headline, details = recommendation(evaluation, result), _details(evaluation, result)
    except InputError as error:
        # A filter can admit a row with an invalid cost amount. Keep the controls, so the user can fix it.
        headline, details = [Sentence(for_page(error.message), "error")], []
    return [*class_picker, *headline, goal_switch(evaluation), *controls, *details]


def _with_example_costs(evaluation: Evaluation) -> Evaluation:
    """Give a sample its example costs. They reach the settings only once the user sets a threshold."""
    if effective_costs(evaluation) or not (costs := example_costs(evaluation)):
        return evaluation
    return evaluation.with_settings(evaluation.settings.with_costs(None, costs))


def _details(evaluation: Evaluation, result: RuleResult) -> list[Block]:
    # The recommendation's note already reports on a rule that is in use.
    covered = COVERED_BY_RECOMMENDATION if is_in_use(evaluation, result) else ("bep-in-a-tie",)
    findings = [finding for finding in evaluation.findings_on("result") if finding.code not in covered]
    warnings, notes = warnings_and_notes(findings)
    per_row = partial(per_row_blocks, evaluation, result.rule)
    threshold = displayed_threshold(evaluation)
    contents = f"Exports the current threshold ({threshold}) as text, SQL, Python and settings."
    return [
        *([Deferred(lambda _: per_row())] if evaluation.is_large else per_row()),
        decision_panel(evaluation, result.evaluation),
        UpdatedOnRelease([*warnings, *setup.validation_blocks(evaluation, result.evaluation)]),
        Deferred(lambda _: [*finding_blocks(tuning_warnings(evaluation, result)), *notes]),
        Deferred(lambda _: [UpdatedOnRelease(deployed_counts(evaluation))]),
        Toolbar(
            [
                Download("Download the decision", "decision.zip", partial(export_decision, evaluation)),
                Sentence(contents, "caption"),
            ]
        ),
        Fold("Tune on a validation set", partial(setup.validation_controls, evaluation)),
        Fold("Send borderline cases to review", partial(setup.review_controls, evaluation)),
        Fold("Other rules and analyses", partial(_analyses, evaluation, result)),
    ]


def _analyses(evaluation: Evaluation, result: RuleResult) -> list[Block]:
    rule, folds = result.rule, [Fold("Compare all rules", partial(rule_blocks, evaluation))]
    if rule.kind != "expected":  # Its threshold does not depend on the sample.
        stability = Deferred(partial(sensitivity.to_sample, evaluation, rule))
        folds.append(Fold("How stable is the threshold?", lambda: [stability]))
    if rule.costs and not evaluation.model.expected_costs:  # Other costs would change these scores too.
        folds.append(
            Fold("What if the costs are wrong?", lambda: [UpdatedOnRelease(sensitivity.to_costs(evaluation))])
        )
    return [
        *folds,
        Fold("What if the prevalence changes?", partial(sensitivity.to_prevalence, evaluation, result)),
        Fold("Gains and lift", lambda: [UpdatedOnRelease(sensitivity.gains_and_lift(evaluation))]),
        Fold("Decision curve and likelihood ratios", lambda: [UpdatedOnRelease(clinical_blocks(evaluation))]),
    ]
