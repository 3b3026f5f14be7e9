"""The capabilities of the binary classification task."""

from dashboard.evaluation import Task
from dashboard.tasks.binary import evaluation, explore, findings, mistakes, script, story, yardstick

TASK = Task(
    name="binary",
    row_nouns=("case", "cases"),
    compare_by=("roc_auc", "f1"),
    judge_groups_by=("roc_auc", "f1", "f1_micro", "accuracy"),
    also_printed=("mcc",),
    flags=(),
    prepare=None,
    summaries=evaluation.summaries,
    findings={
        "result": findings.result_findings,
        "cautions": findings.cautions,
        "costs": findings.cost_findings,
        "intervals": findings.interval_findings,
    },
    details=evaluation.details,
    explore=explore.explore,
    mistakes=mistakes.error_blocks,
    main_mistake=mistakes.error_summary,
    story=story.story,
    yardstick=yardstick.yardstick,
    thresholds=evaluation.operating_point,
    calibration=evaluation.calibration_data,
    one_vs_rest=None,
    script=script.script,
    run_models=None,
)
