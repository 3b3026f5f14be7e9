"""What must be said about a system's scores."""

from collections.abc import Iterator

import numpy as np

from dashboard import phrases
from dashboard.display import formatting
from dashboard.evaluation import Evaluation, cached
from dashboard.evaluation.cautions import few_rows, too_good
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.evaluation import TOKENIZE, finished_kinds, has_references, row_numbers
from metrics.text import BleuCounts, RougeScores, TokenLoss
from metrics.text.bleu import MAX_ORDER
from metrics.text.tokens import pick_tokenizer

PICKED = {
    "zh": "The references hold Chinese, so BLEU uses the zh tokeniser: each Chinese character is a token.",
    "char": "The references are written without spaces, so BLEU takes each character as a token.",
}


def on_result(evaluation: Evaluation) -> Iterator[Finding]:
    if has_references(evaluation):
        yield from _on_bleu(evaluation)
        rouge = evaluation.summary(RougeScores)
        if pairless := int(np.sum((rouge.by_row("rouge_l") == 1) & (rouge.by_row("rouge_2") == 0))):
            rows = formatting.counted(pairless)
            text = f"One word makes no pair, so ROUGE-2 is 0 for the right answer in {rows}."
            yield Finding.note("one-word-texts", text)
    for kind in finished_kinds(evaluation):
        yield from _on_pretrained(evaluation, kind)


@cached
def _rows_without_spaces(predictions: Predictions) -> int:
    return sum(pick_tokenizer(references) != "13a" for references in predictions.truth)


def _on_bleu(evaluation: Evaluation) -> Iterator[Finding]:
    counts = evaluation.summary(BleuCounts)
    parts = counts.parts()
    if not parts.totals[-1] and not parts.value:
        text = (
            f"BLEU is 0 because no prediction has {MAX_ORDER} tokens. "
            "For texts this short, use BLEU-1, ROUGE or exact match."
        )
        yield Finding.warning("too-short-for-bleu", text)
    if evaluation.settings.get(TOKENIZE) == "auto" and counts.tokenize in PICKED:
        yield Finding.note("tokeniser", PICKED[counts.tokenize])
    elif counts.tokenize not in PICKED and (unspaced := _rows_without_spaces(evaluation.predictions)):
        text = (
            f"BLEU's {counts.tokenize} tokeniser cannot cut Chinese, Japanese or Thai into words, "
            f"which affects {formatting.counted(unspaced)}. The zh and char tokenisers can."
        )
        yield Finding.warning("wrong-tokeniser", text)


def _on_pretrained(evaluation: Evaluation, kind: type) -> Iterator[Finding]:
    used = [each.title for each in model_scores.models_for(evaluation.predictions, kind)]
    if len(cut := model_scores.cut_rows(evaluation, kind)):
        rows = phrases.listed([str(number) for number in row_numbers(evaluation.predictions)[cut]])
        text = (
            f"Texts longer than the limit of {phrases.listed(used)} were cut, so only their start is scored. "
            f"That affects {formatting.counted(len(cut))}: {rows}."
        )
        yield Finding.warning("long-texts", text)
    if len(used) > 1:
        text = f"Rows are embedded by {phrases.listed(used)}, by their script. The two have different scales."
        yield Finding.note("two-encoders", text)
    if kind is TokenLoss and language_models.reads_only_english() and (foreign := _foreign_rows(evaluation)):
        text = (
            f"{used[0]} knows only English, so its perplexity says little about "
            f"the {formatting.counted(foreign)} in other scripts."
        )
        yield Finding.warning("english-only-model", text)


@cached
def _foreign_rows(evaluation: Evaluation) -> int:
    return sum(map(language_models.is_beyond_latin, evaluation.predicted))


def cautions(evaluation: Evaluation) -> Iterator[Finding]:
    yield from too_good(evaluation, "exact_match")
    yield from few_rows(evaluation)
