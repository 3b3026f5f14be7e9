"""The capabilities of the clustering task."""

from dashboard.evaluation import Task
from dashboard.tasks.clustering import (
    evaluation,
    explore,
    findings,
    mistakes,
    noise,
    script,
    story,
    yardstick,
)

TASK = Task(
    name="clustering",
    row_nouns=("case", "cases"),
    compare_by=("ari", "nmi"),
    judge_groups_by=("ari",),
    also_printed=("homogeneity", "completeness", "v_measure", "fowlkes_mallows", "purity"),
    flags=(noise.NOISE,),
    prepare=noise.prepare,
    summaries=evaluation.summaries,
    findings={"result": findings.result_findings, "cautions": findings.cautions},
    details=evaluation.details,
    explore=explore.explore,
    mistakes=mistakes.error_blocks,
    main_mistake=mistakes.error_summary,
    story=story.story,
    yardstick=yardstick.yardstick,
    thresholds=None,
    calibration=None,
    one_vs_rest=None,
    script=script.script,
    run_models=None,
)
