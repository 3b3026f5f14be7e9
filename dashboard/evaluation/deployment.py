"""Derived models as they are deployed: the calibration map fitted on all rows, and the per-row rule."""

from dataclasses import replace

from dashboard.evaluation.cache import cached
from dashboard.evaluation.core import Evaluation
from dashboard.intake.derived import expected_saving_model, probabilities_of, saved_map, with_expected_savings
from dashboard.intake.predictions import Model, Predictions
from dashboard.settings import Settings
from dashboard.settings.derived import EXPECTED_SAVING, PerRowRule
from metrics.costs import Costs


@cached
def _deployed_model(predictions: Predictions, model: Model) -> Model:
    if model.source is None:
        return model
    if model.expected_costs:
        source = _deployed_model(predictions, model.source)
        return (
            model
            if source is model.source
            else expected_saving_model(predictions, source, model.expected_costs) or model
        )
    if not model.is_cross_fitted:
        return model
    assert model.calibrator and model.source.scores is not None
    return replace(model, scores=model.calibrator(model.source.scores), is_cross_fitted=False)


def as_deployed(evaluation: Evaluation) -> Evaluation:
    """Return the evaluation with the scores that the exported rule gives, at the same threshold.

    It differs only if the scores are cross-fitted. The result is then in-sample.
    """
    if (model := _deployed_model(evaluation.predictions, evaluation.model)) is evaluation.model:
        return evaluation
    settings = evaluation.settings
    if evaluation.has_threshold:
        settings = evaluation.set_threshold(settings.without_band(), evaluation.threshold)
        settings = replace(settings, review_from=evaluation.review_from)
    return replace(evaluation, model=model, settings=settings)


def probability_model(evaluation: Evaluation) -> Evaluation:
    """Return the evaluation of the probabilities behind an expected saving, or else this evaluation."""
    source = evaluation.model.source if evaluation.model.expected_costs else None
    return evaluation.for_model(source.name) if source else evaluation


@cached
def _with_per_row_rule(predictions: Predictions, costs: Costs) -> Predictions:
    def without_rule(rows: Predictions) -> Predictions:
        models = tuple(model for model in rows.models if not model.expected_costs)
        return replace(rows, models=models, validation=rows.validation and without_rule(rows.validation))

    return with_expected_savings(without_rule(predictions), costs)


def per_row_evaluation(evaluation: Evaluation, costs: Costs) -> Evaluation | None:
    """Return what `use_per_row_rule` would show, or None if the scores are not probabilities.

    Raises `InputError` if a cost column lacks a value, since the rule needs one in every row.
    """
    source = probability_model(evaluation)
    if any(probabilities_of(split.model) is None for split in (source, source.tuning_evaluation)):
        return None
    predictions = _with_per_row_rule(evaluation.predictions, costs)
    settings = use_per_row_rule(evaluation, costs, evaluation.settings)
    return replace(
        evaluation, predictions=predictions, model=predictions.model(settings.model), settings=settings
    )


def use_per_row_rule(evaluation: Evaluation, costs: Costs, settings: Settings) -> Settings:
    """Add the expected-saving models at these costs, and select this model's at its threshold of 0."""
    label, name = evaluation.predictions.label, probability_model(evaluation).model.name + EXPECTED_SAVING
    others = (rule for rule in settings.per_row_rules if rule.label != label)
    settings = replace(settings, per_row_rules=(*others, PerRowRule(costs, label)), model=name)
    return settings.with_saved_threshold(name, label, None)


def with_saved_maps(evaluation: Evaluation, settings: Settings) -> Settings:
    """Store each calibrated model's map, so that these settings apply it to new data."""
    models = evaluation.with_original_names.predictions.models
    return replace(settings, calibration_maps=tuple(saved_map(model) for model in models if model.fit))
