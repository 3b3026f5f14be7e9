"""The capabilities of the regression task."""

from dashboard.evaluation import Task
from dashboard.tasks.regression import evaluation, explore, findings, mistakes, script, story, yardstick

TASK = Task(
    name="regression",
    row_nouns=("estimate", "estimates"),
    compare_by=("rmse",),
    judge_groups_by=("mae",),
    also_printed=("median_absolute_error", "max_error", "bias", "pearson"),
    flags=(),
    prepare=None,
    summaries=evaluation.summaries,
    findings={"result": findings.result_findings, "cautions": findings.cautions},
    details=evaluation.details,
    explore=explore.explore,
    mistakes=mistakes.error_blocks,
    main_mistake=None,
    story=story.story,
    yardstick=yardstick.yardstick,
    thresholds=None,
    calibration=None,
    one_vs_rest=None,
    script=script.script,
    run_models=None,
)
