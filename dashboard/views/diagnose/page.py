"""The layout of the Diagnose page."""

from functools import partial

from dashboard.display.blocks import (
    Block,
    Deferred,
    Fold,
    Grid,
    HtmlBlock,
    SampleOffer,
    Select,
    Sentence,
    Toolbar,
    UpdatedOnRelease,
)
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.progress import Progress, silent
from dashboard.tasks.common.classes import open_class
from dashboard.views.diagnose import by_group
from dashboard.views.diagnose.filtering import filter_form
from dashboard.views.diagnose.group_table import group_table
from dashboard.views.diagnose.live_rates import live_rates
from dashboard.views.diagnose.reliability import calibration_section

WORST_ROWS = "The rows with the largest errors are listed below."
NO_GROUPS = (
    "No column to group by was detected. "
    "Add one, such as a region, a date or a fold, to see where the model is weakest."
)


def diagnose(evaluation: Evaluation) -> list[Block]:
    if evaluation.is_large:
        return [Deferred(partial(_page, evaluation))]
    return _page(evaluation, silent)


def _page(evaluation: Evaluation, progress: Progress) -> list[Block]:
    picker = _class_picker(evaluation)
    evaluation = evaluation.for_selected_class
    task, view = evaluation.task, by_group.group_view(evaluation, progress)
    calibration = calibration_section(evaluation)
    live: list[Block] = []
    if view:
        headline: HtmlBlock = by_group.verdict(view).as_block()
        live = live_rates(evaluation, view.grouping, view.reported_gap.group if view.reported_gap else None)
        columns = [[by_group.chart(view, progress), *by_group.filter_shortcut(view)], calibration.beside]
        groups: Block = Deferred(partial(group_table, view))
    else:
        headline = Sentence(task.main_error(evaluation) if task.main_error else WORST_ROWS, "lead")
        columns = [calibration.beside[:1], calibration.beside[1:]]
        groups = SampleOffer(NO_GROUPS, "churn")
    return [
        UpdatedOnRelease(
            [headline, *calibration.verdict, *finding_blocks(evaluation.findings_on("cautions"))]
        ),
        Toolbar([*picker, *by_group.controls(evaluation, view), *calibration.controls]),
        *live,
        UpdatedOnRelease(
            [
                *([Grid([column for column in columns if column], min_width=380)] if any(columns) else []),
                groups,
                Fold("Error analysis", lambda: task.errors(evaluation), open=True),
            ]
        ),
        *calibration.below,
        Fold("Filter the rows", lambda: filter_form(evaluation, view.grouping.columns[0] if view else None)),
    ]


def _class_picker(evaluation: Evaluation) -> list[Block]:
    if (rest := evaluation.task.one_vs_rest) is None:
        return []
    choices = {"": f"All {rest.many}", **{name: name for name in evaluation.classes}}
    hint = f"Select one {rest.one} for a one-vs-rest analysis."
    return [Select(rest.one.capitalize(), choices, evaluation.selected_class or "", open_class, hint)]
