"""Models that are derived from those in the file: calibrated probabilities, and expected savings."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Literal

import numpy as np

from dashboard.errors import InputError, as_input_error
from dashboard.intake.amounts import read_amounts
from dashboard.intake.predictions import CalibrationFit, Model, Predictions
from dashboard.messages import Message, Names
from dashboard.settings.derived import CALIBRATED, EXPECTED_SAVING, SavedMap
from metrics.calibrators import (
    CalibrationSet,
    FittedMap,
    Method,
    Temperature,
    best_method,
    cross_fit,
    fit_map,
    probability_maximum,
    stratified_folds,
)
from metrics.costs import Costs

N_FOLDS = 5
MAX_FOLDS = 20
"""More folds than this in the file, as in leave-one-out, are merged."""


def _scores(model: Model) -> np.ndarray:
    assert model.scores is not None
    return model.scores


def _with_models(predictions: Predictions, added: list[Model]) -> Predictions:
    if taken := {model.name for model in added} & {model.name for model in predictions.models}:
        cause = Message("The file already has a model called {name}.", name=Names.models(sorted(taken)))
        raise InputError(cause, "Rename its column, or do not select it.", "--score")
    return replace(predictions, models=(*predictions.models, *added))


def _file_folds(predictions: Predictions) -> tuple[np.ndarray, str] | None:
    if not (predictions.experiment and predictions.experiment.folds):
        return None
    column = predictions.experiment.folds[0]
    codes = predictions.table.columns[column].labels().codes[predictions.rows]
    folds = np.unique(codes, return_inverse=True)[1]
    return (folds % MAX_FOLDS, column) if folds.any() else None


def _own_folds(predictions: Predictions, model: Model) -> np.ndarray:
    groups, truth = predictions.unit, predictions.truth
    if groups is None and predictions.count is not None:
        # An aggregated table has a row for each label of a score. Holding out only one would bias the other.
        groups = np.unique(_scores(model), axis=0, return_inverse=True)[1].ravel()
    return stratified_folds(truth if truth.ndim == 1 else truth.sum(axis=1), groups, N_FOLDS, _scores(model))


def _fingerprint(loaded: Predictions, name: str) -> str:
    """Hash a model's labels and scores in a way that ignores the order of the rows."""
    scores, digest = _scores(loaded.model(name)), hashlib.sha256()
    first_class = loaded.truth.reshape(len(loaded), -1)[:, 0] == loaded.truth.min()
    for rows in (first_class, ~first_class):
        digest.update(np.sort(scores.reshape(len(loaded), -1)[rows, 0]).astype(np.float32).tobytes())
    return digest.hexdigest()[:12]


def saved_map(model: Model) -> SavedMap:
    """Return what the settings file stores of a calibrated model."""
    assert model.source and model.fit
    return SavedMap(
        model.source.name, model.fit.method, model.fit.map, model.fit.fingerprint(), model.fit.classes
    )


def _calibrated_model(
    source: Model, scores: np.ndarray, fit: CalibrationFit, predictions: Predictions
) -> Model:
    # Temperature scaling keeps the top class. Missing predictions that count as errors must stay errors.
    keeps_labels = isinstance(fit.map, Temperature) or predictions.missing_class_code is not None
    return Model(
        source.name + CALIBRATED,
        source.predicted if keeps_labels else None,
        np.asfortranarray(scores),
        rows=source.rows,
        source=source,
        calibrator=fit.map,
        fit=fit,
    )


def _other_classes_error(source: Model) -> InputError:
    cause = Message(
        "The saved calibration map of {model} is for other classes.", model=Names.models(source.name)
    )
    return InputError(cause, "Fit a new one.", "--calibrate")


def _apply(fit: CalibrationFit, source: Model, predictions: Predictions) -> Model:
    try:
        scores = fit.map(_scores(source))
    except (ValueError, np.exceptions.AxisError):
        scores = np.empty(0)
    if scores.shape != _scores(source).shape:
        raise _other_classes_error(source)
    return _calibrated_model(source, scores, fit, predictions)


def _fit(
    rows: Predictions,
    source: Model,
    requested: Method | Literal["auto"],
    loaded: Predictions,
    *,
    is_validation: bool,
) -> Model:
    """Return the calibrated model on the rows that fit it, with cross-fitted scores."""
    if len(np.unique(rows.truth)) < 2:
        raise InputError("Calibration needs labelled rows of at least two classes.", "", "--calibrate")
    maximum = probability_maximum(_scores(loaded.model(source.name)), percent=source.percent)
    data = CalibrationSet(rows.truth, _scores(source), maximum, rows.weight, rows.count)
    folds, fold_column = _file_folds(rows) or (_own_folds(rows, source), None)
    cross_fitted = cache(partial(cross_fit, data, folds=folds))
    with as_input_error():
        method = best_method(data, cross_fitted) if requested == "auto" else requested
        fitted: FittedMap = fit_map(data, method)
        scores = cross_fitted(method)
    origin: Literal["validation", "cross-fitted"] = "validation" if is_validation else "cross-fitted"
    fingerprint = partial(_fingerprint, loaded, source.name)
    fit = CalibrationFit(
        method, fitted, origin, fingerprint, rows.classes, rows.size, len(np.unique(folds)), fold_column
    )
    return replace(_calibrated_model(source, scores, fit, rows), is_cross_fitted=True)


def _saved_fit(saved: SavedMap) -> CalibrationFit:
    return CalibrationFit(saved.method, saved.map, "saved", lambda: saved.fingerprint, saved.classes)


def with_calibrated_models(
    selected: Predictions,
    loaded: Predictions,
    method: Method | Literal["auto"],
    saved_maps: tuple[SavedMap, ...],
) -> Predictions:
    """Add a calibrated model for each model with scores. No row is scored by a map that saw its label.

    A map is fitted on the validation set if there is one, and is otherwise cross-fitted. A saved map is
    applied as it is, unless this is the data that it was fitted on.
    """
    sources = [model for model in selected.models if model.scores is not None]
    if not sources:
        cause = "Calibration needs a classifier's scores or probabilities."
        raise InputError(cause, "Choose a column of scores, or do not calibrate.", "--score", "--calibrate")
    if any(model.bins is not None for model in sources):
        cause = "These scores were binned by a query engine, so they cannot be calibrated here."
        raise InputError(cause, "Ask for calibration when you evaluate the table.", "--calibrate")
    validation, models, validation_models = selected.validation, [], []
    for source in sources:
        saved = next((saved for saved in saved_maps if saved.model == source.name), None)
        if saved and saved.classes not in ((), selected.classes):
            raise _other_classes_error(source)
        if saved and saved.fingerprint != _fingerprint(loaded, source.name):
            models.append(_apply(_saved_fit(saved), source, selected))
            if validation is not None:
                validation_models.append(_apply(_saved_fit(saved), validation.model(source.name), validation))
        elif validation is None:
            models.append(_fit(selected, source, method, loaded, is_validation=False))
        else:
            fitted = _fit(validation, validation.model(source.name), method, loaded, is_validation=True)
            assert fitted.fit is not None
            models.append(_apply(fitted.fit, source, selected))
            validation_models.append(fitted)
    if validation is not None:
        selected = replace(selected, validation=_with_models(validation, validation_models))
    return _with_models(selected, models)


def with_calibration_of(wider: Predictions, calibrated: Predictions) -> Predictions:
    """Add the calibrated models of some rows to a larger selection. Those rows keep their scores."""
    sources = {model.name: model for model in wider.models}
    models = [
        _extended(model, sources[model.source.name], wider, calibrated)
        for model in calibrated.models
        if model.fit and model.source and model.source.name in sources
    ]
    return _with_models(wider, models)


def _extended(model: Model, source: Model, wider: Predictions, calibrated: Predictions) -> Model:
    """Apply a model's map to the other rows of its run. Every other run gets its own map."""
    assert model.fit is not None
    extended, rows = _apply(model.fit, source, wider), wider.with_model_rows(source).rows
    is_known = np.zeros(len(wider), bool)
    for part in filter(None, [calibrated.validation, calibrated]):
        # Stacked models share a column, which `wider` may hold for all of them.
        for known in (other for other in part.models if other.fit):
            if known.name == model.name or known.rows is not None:
                _, here, there = np.intersect1d(rows, part.with_model_rows(known).rows, return_indices=True)
                _scores(extended)[here], is_known[here] = _scores(known)[there], True
    if wider.experiment and wider.experiment.run_columns and model.fit.origin != "saved":
        runs = wider.table.group_codes(rows, wider.experiment.run_columns)
        for run in np.setdiff1d(runs, runs[is_known]):
            in_run = wider.take(positions := np.flatnonzero(runs == run))
            with suppress(InputError):  # A run that cannot fit a map keeps the shared one.
                fitted = _fit(in_run, source.take(positions), model.fit.method, wider, is_validation=False)
                _scores(extended)[positions] = _scores(fitted)
    return extended


def probabilities_of(model: Model) -> np.ndarray | None:
    """Return a binary model's scores as probabilities, or None if they are neither those nor percentages."""
    if model.scores is None or model.expected_costs or model.bins is not None:
        return None
    maximum = probability_maximum(model.scores, percent=model.percent)
    return None if maximum is None else model.scores / maximum


def not_probabilities_error() -> InputError:
    cause = "The expected-cost rule needs probabilities, and no model has scores between 0 and 1."
    return InputError(cause, "Calibrate the scores first.", "--calibrate")


def expected_saving_model(predictions: Predictions, source: Model, costs: Costs) -> Model | None:
    """Return the model whose score is the expected saving from flagging a row. It needs probabilities."""
    if (probabilities := probabilities_of(source)) is None:
        return None
    rows = predictions.with_model_rows(source).rows
    amounts = {name: read_amounts(predictions.table, name, rows) for name in costs.columns}
    savings = costs.expected_saving(probabilities, amounts)
    return Model(
        source.name + EXPECTED_SAVING, scores=savings, rows=source.rows, source=source, expected_costs=costs
    )


def with_expected_savings(predictions: Predictions, costs: Costs) -> Predictions:
    """Add an expected-saving model for each model with probabilities, in the validation set too."""
    parts = [predictions, *filter(None, [predictions.validation])]
    added: list[list[Model]] = [[] for _ in parts]
    for name in (model.name for model in predictions.models):
        derived = [model for part in parts if (model := expected_saving_model(part, part.model(name), costs))]
        if len(derived) == len(parts):
            for models, model in zip(added, derived, strict=True):
                models.append(model)
    if not added[0]:
        raise not_probabilities_error()
    result, *validation = map(_with_models, parts, added)
    return replace(result, validation=validation[0]) if validation else result
