"""The capabilities of the text generation task."""

from dashboard.evaluation import Task
from dashboard.tasks.text import evaluation, explore, findings, story, worst_first, yardstick

TASK = Task(
    name="text",
    row_nouns=("text", "texts"),
    compare_by=("bleu", "perplexity"),
    judge_groups_by=("rouge_l",),
    also_printed=("bleu_1", "brevity_penalty"),
    flags=(),
    prepare=evaluation.prepare,
    summaries=evaluation.summaries,
    findings={"result": findings.result_findings, "cautions": findings.cautions},
    details=evaluation.details,
    explore=explore.explore,
    mistakes=worst_first.error_blocks,
    main_mistake=None,
    story=story.story,
    yardstick=yardstick.yardstick,
    thresholds=None,
    calibration=None,
    one_vs_rest=None,
    script=None,
    run_models=evaluation.run_models,
)
