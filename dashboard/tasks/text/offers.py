"""Offering the metrics that need a pretrained model. Nothing is downloaded before a click on its size."""

from collections.abc import Sequence
from dataclasses import replace

from dashboard import phrases
from dashboard.display.blocks import Button, Drawn, Inline, Sentence
from dashboard.evaluation import core as results
from dashboard.intake.predictions import Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.text import evaluation as text
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.language_models import Pretrained
from metrics.catalogue import for_task
from metrics.text import EmbeddingScores, TokenLoss

ADDS = {EmbeddingScores: ("bertscore", "moverscore", "similarity"), TokenLoss: ("perplexity",)}
NAMES = {EmbeddingScores: "BERTScore, MoverScore and similarity", TokenLoss: "perplexity"}


def with_metrics(
    predictions: Predictions, settings: Settings, *, added: Sequence[str] = (), dropped: Sequence[str] = ()
) -> Settings:
    if not added and not dropped:
        return settings
    usual = [
        metric.key for metric in results.chosen(predictions, predictions.model(settings.model), settings)
    ]
    keys = dict.fromkeys([*(usual if settings.metrics is None else settings.metrics), *added])
    return replace(settings, metrics=tuple(key for key in keys if key not in dropped))


def without_waiting(predictions: Predictions, settings: Settings) -> Settings:
    """The settings, less the metrics whose model has not been run on these rows."""
    wanted = text.wanted_kinds(predictions, settings.metrics)
    waiting = {kind for kind in wanted if not model_scores.is_done(predictions, kind)}
    if any(map(model_scores.has_loss, predictions.models)) and not model_scores.is_due(
        predictions, TokenLoss
    ):
        waiting.discard(TokenLoss)  # Some systems have their own, and the others can say why they have none.
    keys = [metric.key for metric in for_task("text") if text.kind_of(metric) in waiting]
    return with_metrics(predictions, settings, dropped=keys)


def download_clicked(predictions: Predictions, progress: Progress) -> None:
    clicked = model_scores.work_on(predictions).clicked
    # Emptied only afterwards, so that a rerun during the download carries on with it.
    model_scores.download(predictions, list(clicked), progress)
    clicked.clear()


def model_offers(predictions: Predictions, settings: Settings, only_wanted: bool = False) -> list[Drawn]:
    """A button for each kind of metric that is not there yet, after whatever went wrong with it."""
    wanted = text.wanted_kinds(predictions, settings.metrics)
    kinds = wanted if only_wanted else text.possible_kinds(predictions)
    lacking = [kind for kind in kinds if kind not in wanted or not model_scores.is_done(predictions, kind)]
    if not lacking:
        return []
    if not language_models.is_installed():
        names = "; and ".join(NAMES[kind] for kind in lacking)
        said = (
            f"To add scores from a pretrained model ({names}), run {language_models.INSTALL} and restart. "
            "If you started with make, that pip is .venv/bin/pip."
        )
        return [Sentence(said, "warning" if wanted else "info")]
    buttons = [_offer(predictions, kind, kind in wanted) for kind in lacking]
    failed = [Sentence(why, "error") for kind in lacking for why in model_scores.failures(predictions, kind)]
    return [*failed, Inline(buttons)]


def _offer(predictions: Predictions, kind: type, is_wanted: bool) -> Button:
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
        return settings if is_wanted else with_metrics(predictions, settings, added=ADDS[kind])

    return Button(_label(NAMES[kind], absent, unsized), click, hint)


def _label(names: str, absent: Sequence[Pretrained], unsized: Sequence[Pretrained]) -> str:
    if unsized:
        return f"Look up the size of the download for {names}"
    if absent:
        return f"Download {sum(model.megabytes or 0 for model in absent):,} MB and add {names}"
    return f"Add {names}"
