"""The capabilities of the multiclass classification task."""

from dashboard.evaluation import OneVsRest, Task
from dashboard.tasks.multiclass import evaluation, explore, findings, mistakes, script, story, yardstick

TASK = Task(
    name="multiclass",
    row_nouns=("case", "cases"),
    compare_by=("accuracy",),
    judge_groups_by=("f1_micro", "accuracy"),
    also_printed=("precision_macro", "mcc", "log_loss"),
    flags=(),
    prepare=None,
    summaries=evaluation.summaries,
    findings={"result": findings.result_findings, "cautions": findings.cautions},
    details=evaluation.details,
    explore=explore.explore,
    mistakes=mistakes.error_blocks,
    main_mistake=mistakes.error_summary,
    story=story.story,
    yardstick=yardstick.yardstick,
    thresholds=None,
    calibration=evaluation.calibration_data,
    one_vs_rest=OneVsRest("class", "classes", "One-vs-rest class", threshold=None),
    script=script.script,
    run_models=None,
)
