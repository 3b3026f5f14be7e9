"""The top of the Present page: the verdict against the baseline, and the warnings that qualify it."""

import math
from collections.abc import Iterator, Sequence

from dashboard.display import formatting
from dashboard.display.blocks import Block, Conclusion, Sentence, Tone
from dashboard.display.findings import LINK_BY_CODE
from dashboard.evaluation import Evaluation
from dashboard.evaluation.baseline import baseline_verdict
from dashboard.evaluation.folds import fold_findings
from dashboard.evaluation.group_verdict import group_verdict, search_groups
from dashboard.evaluation.verdicts import FAULT, INCONCLUSIVE, NO_FAULT
from dashboard.messages import for_page
from dashboard.progress import Progress
from dashboard.settings import filters_in_words
from dashboard.views.present.current_model import proposal_summary

TONES: dict[str, Tone] = {NO_FAULT: "better", FAULT: "no-better", INCONCLUSIVE: "unsure"}


def headline(evaluation: Evaluation) -> Conclusion:
    """Return the baseline verdict in lay words, with the technical verdict in its "Details" fold."""
    verdict, comparison = baseline_verdict(evaluation), evaluation.task.baseline(evaluation)
    outcome = INCONCLUSIVE if verdict.outcome == NO_FAULT and comparison.caveat else verdict.outcome
    numbers = "" if math.isnan(comparison.skill) else comparison.lay_numbers
    return Conclusion(verdict.lay_summary, numbers, verdict.text, TONES[outcome])


def _other_warnings(evaluation: Evaluation, name_groups: bool, progress: Progress) -> Iterator[str]:
    """Yield the warnings that are not among the evaluation's findings."""
    predictions = evaluation.predictions
    if (search := search_groups(evaluation, progress)) and search.faults:
        yield group_verdict(search, name_groups=name_groups).lay_summary
    if weight := predictions.roles.weight:
        yield (
            f"The data ({formatting.counted(predictions.size)}) is weighted by “{weight}”, "
            "so every count here is a weighted total."
        )
    yield from (for_page(finding.lay_text or finding.text) for finding in fold_findings(evaluation))
    # The default filter on the test set needs no warning. It is listed at the end of the page.
    split_column, user_filters = (
        predictions.split and predictions.split.name,
        evaluation.user_settings.filters,
    )
    if filters := [f for f in evaluation.settings.filters if f in user_filters or f.column != split_column]:
        yield f"These results cover only the {evaluation.wording.rows} where {filters_in_words(filters)}."
    if any(finding.audience == "analyst" for finding in predictions.table.findings_at("warning")):
        # Those findings can quote ids from the file, which a report must not contain.
        yield "Some lines of the file could not be read or matched, and were excluded."


def caveats(
    evaluation: Evaluation, metric_keys: Sequence[str], name_groups: bool, progress: Progress
) -> list[Block]:
    """Return the comparison with the current model, and the warnings. No setting can hide them."""
    # Accuracy needs no warning here, since its baseline is shown next to it.
    presented = evaluation.with_metrics(tuple(key for key in metric_keys if key != "accuracy"))
    links = {
        for_page(finding.lay_text or finding.text): LINK_BY_CODE.get(finding.code)
        for finding in presented.findings
        if finding.audience == "everyone"
    }
    links |= dict.fromkeys(_other_warnings(evaluation, name_groups, progress))
    warnings = (Sentence(text, "warning", link) for text, link in links.items())
    return [*proposal_summary(evaluation, progress), *warnings]
