"""Offering the metrics that need a pretrained model. Nothing is downloaded before a click on its size."""

from collections.abc import Sequence

from dashboard import phrases
from dashboard.display.blocks import Button, Drawn, Inline, Sentence
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.evaluation import possible_kinds, wanted_kinds
from dashboard.tasks.text.language_models import Pretrained
from metrics.catalogue import CATALOGUE
from metrics.text import EmbeddingScores, TokenLoss

ADDS = {EmbeddingScores: ("bertscore", "moverscore", "similarity"), TokenLoss: ("perplexity",)}
NAMES = {EmbeddingScores: "BERTScore, MoverScore and similarity", TokenLoss: "perplexity"}


def changing_metrics(
    evaluation: Evaluation, *, added: Sequence[str] = (), dropped: Sequence[str] = ()
) -> Evaluation:
    if not added and not dropped:
        return evaluation
    picked = evaluation.chosen if evaluation.settings.metrics is None else evaluation.settings.metrics
    return evaluation.with_metrics(
        tuple(key for key in dict.fromkeys([*picked, *added]) if key not in dropped)
    )


def without_waiting(evaluation: Evaluation) -> Evaluation:
    """Less the metrics whose model has not been run on these rows."""
    predictions = evaluation.predictions
    waiting = {kind for kind in wanted_kinds(evaluation) if not model_scores.is_done(predictions, kind)}
    some_have_loss = any(map(model_scores.has_loss, predictions.models))
    if some_have_loss and not model_scores.is_due(predictions, TokenLoss):
        waiting.discard(TokenLoss)  # The others can say why they have none.
    keys = [key for key, metric in CATALOGUE.items() if not waiting.isdisjoint(metric.reads)]
    return changing_metrics(evaluation, dropped=keys)


def download_clicked(predictions: Predictions, progress: Progress) -> None:
    clicked = model_scores.work_on(predictions).clicked
    # Emptied only afterwards, so that a rerun during the download carries on with it.
    model_scores.download(predictions, list(clicked), progress)
    clicked.clear()


def model_offers(evaluation: Evaluation, only_wanted: bool = False) -> list[Drawn]:
    """A button for each kind of metric that is not there yet, after whatever went wrong with it."""
    predictions, wanted = evaluation.predictions, wanted_kinds(evaluation)
    kinds = wanted if only_wanted else possible_kinds(evaluation)
    lacking = [kind for kind in kinds if kind not in wanted or not model_scores.is_done(predictions, kind)]
    if not lacking:
        return []
    if not language_models.is_installed():
        names = "; and ".join(NAMES[kind] for kind in lacking)
        said = (
            f"To add scores from a pretrained model ({names}), run {language_models.INSTALL} and restart. "
            "If you started with make, that pip is .venv/bin/pip."
        )
        return [
            *finding_blocks(
                [Finding("no-text-extra", "warning" if wanted else "info", "analyst", said, None)]
            )
        ]
    buttons = [_offer(evaluation, kind, kind in wanted) for kind in lacking]
    failed = [Sentence(why, "error") for kind in lacking for why in model_scores.failures(predictions, kind)]
    return [*failed, Inline(buttons)]


def _offer(evaluation: Evaluation, kind: type, is_wanted: bool) -> Button:
    predictions = evaluation.predictions
    work, absent = model_scores.work_on(predictions), model_scores.missing(predictions, kind)
    models = model_scores.models_for(predictions, kind)
    hint = f"Runs {phrases.listed([model.title for model in models])} on this machine. No text leaves it."
    unsized = [model for model in absent if model.megabytes is None]

    def click(settings: Settings) -> Settings:
        for model in models:
            work.failures.pop(model, None)
        for model in unsized:
            language_models.look_up_size(model)
        if unsized:
            return settings
        work.clicked += absent
        return changing_metrics(
            evaluation.with_settings(settings), added=() if is_wanted else ADDS[kind]
        ).settings

    return Button(_label(NAMES[kind], absent, unsized), click, hint)


def _label(names: str, absent: Sequence[Pretrained], unsized: Sequence[Pretrained]) -> str:
    if unsized:
        return f"Look up the size of the download for {names}"
    if absent:
        return f"Download {sum(model.megabytes or 0 for model in absent):,} MB and add {names}"
    return f"Add {names}"
