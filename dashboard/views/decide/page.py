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
from dashboard.evaluation.thresholds import displayed_threshold
from dashboard.messages import for_page
from dashboard.tasks.common.classes import open_class
from dashboard.views.decide import sensitivity, setup
from dashboard.views.decide.clinical import clinical_blocks
from dashboard.views.decide.export import export_decision
from dashboard.views.decide.goals import goal_switch, selected_goal
from dashboard.views.decide.panel import decision_panel
from dashboard.views.decide.recommendation import recommendation, tuning_warnings
from dashboard.views.decide.rule_table import rule_blocks
from metrics.rules import Rule, parse_rule

COVERED_BY_RECOMMENDATION = ("threshold-rule", "no-safe-threshold", "bep-in-a-tie")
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
    rule, controls = selected_goal(evaluation).rule_and_controls(evaluation)
    try:
        results = _results(evaluation, rule)
    except InputError as error:
        # A filter can admit a row with an invalid cost amount. Keep the controls, so the user can fix it.
        results = [Sentence(for_page(error.message), "error")]
    return [*class_picker, goal_switch(evaluation), *controls, *results]


def _results(evaluation: Evaluation, rule: Rule | None) -> list[Block]:
    findings = evaluation.findings_on("result")
    warnings, notes = warnings_and_notes([f for f in findings if f.code not in COVERED_BY_RECOMMENDATION])
    summary, described = recommendation(evaluation, rule)
    has_validation = evaluation.predictions.validation is not None
    contents = (
        f"The current threshold ({displayed_threshold(evaluation)}) as a summary, SQL, Python and settings."
    )
    return [
        *summary,
        decision_panel(evaluation),
        UpdatedOnRelease(
            [setup.validation_table(described or evaluation)]
            if has_validation
            else setup.validation_suggestion(evaluation)
        ),
        Deferred(lambda _: [*warnings, *finding_blocks(tuning_warnings(evaluation, described)), *notes]),
        Toolbar(
            [
                Download("Download the decision", "decision.zip", partial(export_decision, evaluation)),
                Sentence(contents, "caption"),
            ]
        ),
        Fold("Tune on a validation set", partial(setup.validation_controls, evaluation)),
        Fold("Send borderline cases to review", partial(setup.review_controls, evaluation)),
        Fold("Other rules and analyses", partial(_analyses, evaluation, rule or parse_rule("f1"))),
    ]


def _analyses(evaluation: Evaluation, rule: Rule) -> list[Block]:
    cost_fold = Fold(
        "What if the costs are wrong?", lambda: [UpdatedOnRelease(sensitivity.to_costs(evaluation))]
    )
    return [
        Fold("Compare all rules", partial(rule_blocks, evaluation)),
        Fold(
            "How stable is the threshold?",
            lambda: [Deferred(partial(sensitivity.to_sample, evaluation, rule))],
        ),
        *([cost_fold] if rule.costs else []),
        Fold("What if the prevalence changes?", partial(sensitivity.to_prevalence, evaluation, rule)),
        Fold("Gains and lift", lambda: [UpdatedOnRelease(sensitivity.gains_and_lift(evaluation))]),
        Fold("Decision curve and likelihood ratios", lambda: [UpdatedOnRelease(clinical_blocks(evaluation))]),
    ]
