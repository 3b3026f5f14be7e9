"""What stands round the first sentence: the verdict against no model, and whatever weakens the result."""

from collections.abc import Iterator, Sequence

from dashboard.display import formatting
from dashboard.display.blocks import Block, Later, Sentence, Tone
from dashboard.display.findings import EXPLAINED
from dashboard.evaluation import Evaluation
from dashboard.evaluation.folds import fold_findings
from dashboard.evaluation.group_verdict import Voice, group_verdict, search_groups
from dashboard.evaluation.verdicts import FAULT, FINE, UNKNOWN
from dashboard.evaluation.yardstick import yardstick_verdict
from dashboard.progress import Progress
from dashboard.settings import filters_in_words
from dashboard.views.present.rivals import against_the_current, is_behind_the_current
from dashboard.views.present.sentences import in_own_words

TONES: dict[str, Tone] = {FINE: "better", FAULT: "no-better", UNKNOWN: "unsure"}


def headline(evaluation: Evaluation, *, later: bool = False) -> tuple[Sentence | Later, Sentence | Later]:
    """The verdict, and its figures. They rest on an interval, which the page may not want to wait for."""
    if later:
        return Later(lambda _: headline(evaluation)[:1]), Later(lambda _: headline(evaluation)[1:])
    verdict = yardstick_verdict(evaluation)
    mixed = verdict.outcome == FINE and evaluation.task.yardstick(evaluation).but
    tone = TONES[UNKNOWN if mixed else verdict.outcome]
    return Sentence(in_own_words(verdict.headline, evaluation), tone), Sentence(verdict.numbers)


def _warnings(evaluation: Evaluation, named: bool, progress: Progress) -> Iterator[str]:
    """Those that are no finding's."""
    if (search := search_groups(evaluation, progress)) and search.faults:
        yield group_verdict(search, Voice(named)).headline
    if weight := evaluation.predictions.roles.weight:
        rows = formatting.counted(evaluation.predictions.size)
        yield f"The {rows} are weighted by “{weight}”, so every count here is a sum of weights."
    yield from (finding.text for finding in fold_findings(evaluation))
    # To report the test set is the norm, which the provenance records.
    split, own = evaluation.predictions.split, evaluation.own_settings.filters
    if filters := [
        f for f in evaluation.settings.filters if f in own or not (split and f.column == split.name)
    ]:
        yield f"These results cover only the rows where {filters_in_words(filters)}."
    if any(each.audience == "analyst" for each in evaluation.predictions.table.findings_at("warning")):
        # Those can quote the file's ids, which a report must not hold.
        yield "Some lines of the file could not be read or matched, and are left out."


def caveats(evaluation: Evaluation, keys: Sequence[str], named: bool, progress: Progress) -> list[Block]:
    """Nothing turns these off. `keys` are the metrics on the page."""
    # Accuracy has its yardstick beside it already.
    presented = evaluation.with_metrics(tuple(key for key in keys if key != "accuracy"))
    links = {
        each.text: EXPLAINED.get(each.code) for each in presented.findings if each.audience == "everyone"
    }
    links |= dict.fromkeys(_warnings(evaluation, named, progress))
    warnings = [Sentence(in_own_words(text, evaluation), "warning", link) for text, link in links.items()]
    if (rival := against_the_current(evaluation, progress)) is None:
        return [*warnings]
    tone: Tone = "warning" if is_behind_the_current(evaluation) else "plain"
    return [Sentence(in_own_words(rival.headline, evaluation), tone), *warnings]
