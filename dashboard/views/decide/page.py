"""The Decide page: which threshold should we use?"""

from functools import partial

from dashboard.display.blocks import Bar, Block, Download, Fold, Later, Needs, Select, Sentence, Settled
from dashboard.display.findings import finding_blocks, warnings_and_notes
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.thresholds import threshold_shown
from dashboard.tasks.common.classes import open_class
from dashboard.views.decide import checks, setup
from dashboard.views.decide.answer import answer, doubts
from dashboard.views.decide.clinical import clinical
from dashboard.views.decide.goals import first_question, goal_of
from dashboard.views.decide.handover import handover
from dashboard.views.decide.panel import decision_panel
from dashboard.views.decide.rule_table import rule_blocks
from metrics.rules import Rule, parse_rule

IN_THE_ANSWER = ("threshold-rule", "no-safe-threshold", "bep-in-a-tie")


def decide(evaluation: Evaluation) -> list[Block]:
    task, picker = evaluation.task, list[Block]()
    if not (task.thresholds or task.one_vs_rest):
        text = f"A threshold turns a classifier's scores into decisions. This is a {task.name} task."
        return [Needs(text, "churn")]
    if not evaluation.has_scores:
        name = evaluation.model.name
        text = f"Choosing a threshold needs a column of scores, and '{name}' has only predicted labels."
        return [Needs(text, "churn")]
    if task.one_vs_rest:
        name = evaluation.opened_class or evaluation.classes[0]
        picker = [
            Select(task.one_vs_rest.picker, {each: each for each in evaluation.classes}, name, open_class)
        ]
        evaluation = evaluation.for_class(name)
    rule, controls = goal_of(evaluation).ask(evaluation)
    try:
        below = _decision(evaluation, rule)
    except InputError as error:  # As where a filter has let in a row with no amount. The boxes must stay.
        below = [Sentence(str(error), "error")]
    return [*picker, first_question(evaluation), *controls, *below]


def _decision(evaluation: Evaluation, rule: Rule | None) -> list[Block]:
    warnings, notes = warnings_and_notes(
        [each for each in evaluation.findings_on("result") if each.code not in IN_THE_ANSWER]
    )
    said, shown = answer(evaluation, rule)
    is_tuned = evaluation.predictions.tuning is not None
    holds = (
        f"The threshold in use, {threshold_shown(evaluation)}: in words, as SQL and Python, and as settings."
    )
    return [
        *said,
        decision_panel(evaluation),
        Settled([setup.side_by_side(shown or evaluation)] if is_tuned else setup.tuning_offer(evaluation)),
        Later(lambda _: [*warnings, *finding_blocks(doubts(evaluation, shown)), *notes]),
        Bar(
            [
                Download("Download the decision", "decision.zip", partial(handover, evaluation)),
                Sentence(holds, "caption"),
            ]
        ),
        Fold("Choose on some rows, confirm on others", partial(setup.tuning_controls, evaluation)),
        Fold("Send doubtful cases to review", partial(setup.review_controls, evaluation)),
        Fold("Other rules, and checks", partial(_checks, evaluation, rule or parse_rule("f1"))),
    ]


def _checks(evaluation: Evaluation, rule: Rule) -> list[Block]:
    return [
        Fold("All the rules", partial(rule_blocks, evaluation)),
        Fold("How stable is the choice?", lambda: [Later(partial(checks.steadiness, evaluation, rule))]),
        *(
            [Fold("What if the costs are wrong?", lambda: [Settled(checks.other_costs(evaluation))])]
            if rule.costs
            else []
        ),
        Fold("What if positives are rarer in production?", partial(checks.what_if, evaluation, rule)),
        Fold("Gains and lift", lambda: [Settled(checks.lift(evaluation))]),
        Fold("Decision curve and likelihood ratios", lambda: [Settled(clinical(evaluation))]),
    ]
