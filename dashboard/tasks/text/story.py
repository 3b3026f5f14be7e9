"""Texts that clear a bar, and texts that fall short of it."""

import numpy as np

from dashboard.display import formatting, theme
from dashboard.display.blocks import Sentence
from dashboard.display.charts.crowd import Segment
from dashboard.display.thresholds import round_stops, round_values
from dashboard.errors import InputError
from dashboard.evaluation import Evaluation
from dashboard.evaluation.story import Slider, Story, StoryFrame, in_ten
from dashboard.settings import Option
from dashboard.tasks.common.story_charts import share_curve
from dashboard.tasks.text.evaluation import has_references, summary_for
from dashboard.tasks.text.model_scores import has_loss
from dashboard.tasks.text.worst_first import worst_texts
from metrics.catalogue import CATALOGUE
from metrics.ranking import Ranking

OVERLAP_NEEDED = Option("overlap_needed", 50.0)
PERPLEXITY_ALLOWED = Option("perplexity_allowed", 100.0)
GROUPS = (
    Segment("clear", "Clear the bar", "Good enough by this measure.", theme.TP),
    Segment("short", "Fall short", "Worth a look by a person.", theme.FN, "/"),
)


def _ranked(evaluation: Evaluation, key: str, scale: float) -> Ranking:
    """Every row's score times `scale`. A row without one clears no bar."""
    if key not in evaluation.offered:
        lacks = f"'{evaluation.model.name}' has neither references nor log-probabilities"
        raise InputError(f"{lacks}, so there is nothing to present.")
    scores = np.round(scale * summary_for(evaluation, CATALOGUE[key]).by_row(key), 9)
    scores[np.isnan(scores)] = -np.inf
    return Ranking.of(np.ones(len(scores), bool), scores, evaluation.predictions.sample_weight)


def story(evaluation: Evaluation) -> Story:
    by_overlap, words = has_references(evaluation), evaluation.wording
    option, sign = (OVERLAP_NEEDED, 1) if by_overlap else (PERPLEXITY_ALLOWED, -1)
    key, scale = ("rouge_l", 100) if by_overlap else ("perplexity", -1)
    ranking = _ranked(evaluation, key, scale)

    def share(bar: float) -> float:
        return ranking.counts_at(sign * bar).tp / ranking.positives

    def at(bar: float) -> StoryFrame:
        counts, some = ranking.counts_at(sign * bar), f"{in_ten(share(bar))} {words.rows}"
        if by_overlap:
            lead = f"{some} share at least {bar:g}% of their wording with the reference"
        else:
            lead = f"{some} leave the model choosing among {bar:,g} words or fewer at each step"
        lead += f": {formatting.count(counts.tp)} of {formatting.count(counts.total)}."
        return StoryFrame(lead, (counts.tp, counts.fn), slots={"x_share": round(share(bar), 4)})

    values = (
        round_values(0.0, 100.0, 100)
        if by_overlap
        else sorted(-each for each in round_stops(ranking) if each <= -1)
    )
    slider = Slider(
        name=option.key,
        label="Overlap needed (%)" if by_overlap else "Perplexity allowed",
        question="What if the bar were higher, or lower?",
        ends=("← Any overlap", "Word for word →") if by_overlap else ("← Strict", "Lenient →"),
        values=values or [1.0],
        value=evaluation.settings.get(option),
        on_release=option.apply,
    )
    is_default = option.key not in dict(evaluation.settings.options)
    default = f"No one has said what is good enough. {option.default:g}{'%' * by_overlap} is only a default."
    caption = "Overlap is each text's ROUGE-L." if by_overlap else "Lower perplexity is less surprise."
    remark = "Overlap counts shared words, not meaning: a paraphrase scores low, and a negation high."
    return Story(
        groups=GROUPS,
        at=at,
        slider=slider,
        metrics=("rouge_l", "bleu", "exact_match", *(["perplexity"] if has_loss(evaluation.model) else [])),
        details=[share_curve(words.rows, "Texts that clear each bar", slider, share, caption)],
        examples=lambda: worst_texts(evaluation, CATALOGUE[key]),
        opening=[Sentence(default if is_default else "")],
        remark=remark if by_overlap else "",
    )
