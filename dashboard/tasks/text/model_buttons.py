"""Buttons that add the model-based metrics. Nothing is downloaded until the user has seen its size."""

from collections.abc import Sequence

from dashboard import phrases
from dashboard.display.blocks import Button, HtmlBlock, Inline, Sentence
from dashboard.display.findings import finding_blocks
from dashboard.evaluation import Evaluation
from dashboard.findings import Finding
from dashboard.intake.predictions import Predictions
from dashboard.messages import for_page
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.text import language_models, model_scores
from dashboard.tasks.text.evaluation import available_model_summaries, selected_model_summaries
from dashboard.tasks.text.language_models import ModelError, PretrainedModel
from metrics.catalogue import CATALOGUE
from metrics.text import EmbeddingScores, TokenLoss

METRIC_KEYS = {EmbeddingScores: ("bertscore", "moverscore", "similarity"), TokenLoss: ("perplexity",)}
NAMES = {EmbeddingScores: "BERTScore, MoverScore and similarity", TokenLoss: "perplexity"}


def with_metric_changes(
    evaluation: Evaluation, *, added: Sequence[str] = (), dropped: Sequence[str] = ()
) -> Evaluation:
    if not added and not dropped:
        return evaluation
    selected = (
        evaluation.selected_metrics if evaluation.settings.metrics is None else evaluation.settings.metrics
    )
    return evaluation.with_metrics(
        tuple(key for key in dict.fromkeys([*selected, *added]) if key not in dropped)
    )


def without_pending_metrics(evaluation: Evaluation) -> Evaluation:
    """Return the evaluation without the metrics whose model has not been run on these rows."""
    predictions = evaluation.predictions
    pending = {
        kind for kind in selected_model_summaries(evaluation) if not model_scores.is_done(predictions, kind)
    }
    some_have_loss = any(map(model_scores.has_loss, predictions.models))
    if some_have_loss and not model_scores.is_ready_to_run(predictions, TokenLoss):
        pending.discard(TokenLoss)  # The other systems then show why their perplexity is undefined.
    keys = [key for key, metric in CATALOGUE.items() if not pending.isdisjoint(metric.reads)]
    return with_metric_changes(evaluation, dropped=keys)


def download_requested(predictions: Predictions, progress: Progress) -> None:
    requested = model_scores.model_results(predictions).requested_downloads
    # The list is cleared only afterwards, so that a rerun during the download resumes it.
    model_scores.download(predictions, list(requested), progress)
    requested.clear()


def add_metric_buttons(evaluation: Evaluation, only_selected: bool = False) -> list[HtmlBlock]:
    """Return a button for each group of metrics not yet computed, after any errors from its model."""
    predictions, selected = evaluation.predictions, selected_model_summaries(evaluation)
    kinds = selected if only_selected else available_model_summaries(evaluation)
    not_computed = [
        kind for kind in kinds if kind not in selected or not model_scores.is_done(predictions, kind)
    ]
    if not not_computed:
        return []
    if not language_models.is_installed():
        names = "; and ".join(NAMES[kind] for kind in not_computed)
        text = (
            f"To add model-based metrics ({names}), run {language_models.INSTALL} and restart. "
            "If you started the app with make, use .venv/bin/pip."
        )
        finding = Finding("no-text-extra", "warning" if selected else "info", "analyst", text, None)
        return [*finding_blocks([finding])]
    buttons = [_add_button(evaluation, kind, kind in selected) for kind in not_computed]
    errors = [
        ModelError(reason) for kind in not_computed for reason in model_scores.failures(predictions, kind)
    ]
    return [*(Sentence(for_page(error.message), "error") for error in errors), Inline(buttons)]


def _add_button(evaluation: Evaluation, kind: type, is_selected: bool) -> Button:
    predictions = evaluation.predictions
    results, missing = model_scores.model_results(predictions), model_scores.missing_models(predictions, kind)
    models = model_scores.models_for(predictions, kind)
    titles = phrases.listed([model.title for model in models])
    hint = f"Runs {titles} on the same machine as this app. No text is sent elsewhere."
    size_unknown = [model for model in missing if model.megabytes is None]

    def click(settings: Settings) -> Settings:
        for model in models:
            results.failures.pop(model, None)
        for model in size_unknown:
            language_models.look_up_size(model)
        if size_unknown:
            return settings
        results.requested_downloads += missing
        return with_metric_changes(
            evaluation.with_settings(settings), added=() if is_selected else METRIC_KEYS[kind]
        ).settings

    return Button(_label(NAMES[kind], missing, size_unknown), click, hint)


def _label(names: str, missing: Sequence[PretrainedModel], size_unknown: Sequence[PretrainedModel]) -> str:
    if size_unknown:
        return f"Check the download size for {names}"
    if missing:
        return f"Download {sum(model.megabytes or 0 for model in missing):,} MB and add {names}"
    return f"Add {names}"
