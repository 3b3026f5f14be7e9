"""Building an exported rule: from the file's columns, through any derived model, to the cutoffs."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dashboard.evaluation import Evaluation
from dashboard.evaluation.deployment import as_deployed
from dashboard.intake.loading import resolve_column
from dashboard.intake.predictions import Model
from dashboard.views.decide.rule_code import cutoffs, formulas
from dashboard.views.decide.rule_code.inputs import header_of
from dashboard.views.decide.rule_code.parts import INFINITY, Cutoff, DecisionRule
from dashboard.views.decide.rule_code.scores import (
    DERIVED_SCORE,
    Derivation,
    MonotoneColumn,
    ScoreColumns,
    combined,
    read,
)
from metrics.calibrators import Isotonic, OneClass, Sigmoid
from metrics.grouped import is_exact_at

_ARITHMETIC_ERROR = 1e-11
"""The most by which a score that is computed elsewhere differs from the app's, relative to its scale."""


def _original(model: Model) -> Model:
    return _original(model.source) if model.source else model


@dataclass(frozen=True, eq=False)
class _CheckedRows:
    """The rows whose decisions the rule must reproduce: those with a score, in the validation set too."""

    evaluation: Evaluation

    @cached_property
    def _splits(self) -> list[Evaluation]:
        evaluation = self.evaluation
        has_validation = evaluation.predictions.validation is not None
        return [evaluation, evaluation.tuning_evaluation] if has_validation else [evaluation]

    @cached_property
    def _has_score(self) -> np.ndarray:
        """Rows whose missing prediction counts as an error have a score only in the app."""
        has_score = np.ones(len(self.evaluation.predictions.table), bool)
        for split in self._splits if self.evaluation.predictions.roles.missing == "wrong" else ():
            for gap in split.predictions.incomplete:
                has_score[gap.rows] = False
        return np.concatenate([has_score[split.table_rows] for split in self._splits])

    def _joined(self, arrays: list[np.ndarray | None]) -> np.ndarray:
        return np.concatenate([array for array in arrays if array is not None])[self._has_score]

    @cached_property
    def deployed_scores(self) -> np.ndarray:
        scores = self._joined([as_deployed(split).scores for split in self._splits])
        return np.clip(scores, -INFINITY, INFINITY)

    @property
    def original_scores(self) -> np.ndarray:
        """The scores as the table has them. For a query engine's bin, that is its mean."""
        models = [_original(split.model) for split in self._splits]
        return self._joined([model.scores if model.bins is None else model.bins["mean"] for model in models])

    @property
    def columns(self) -> ScoreColumns:
        predictions, model = self.evaluation.predictions, _original(self.evaluation.model)
        table = predictions.table
        names = sorted(predictions.roles.scores or (), key=lambda name: name != model.name)
        return ScoreColumns(
            [table.columns[name] for name in names if table.columns[name].kind == "number"],
            self._joined([split.table_rows for split in self._splits]),
            [table.columns[name] for name in predictions.roles.predicted or ()],
            blank_is_zero=predictions.finding("empty-is-zero") is not None,
        )


def _derive(model: Model, rows: _CheckedRows, *, is_exact: bool = False) -> Derivation:
    """Return the steps to a model's score. Set `is_exact` if the decision depends on arithmetic with it."""
    if model.source is None:
        return rows.columns.derive("score", rows.original_scores, is_exact=is_exact, fallback=DERIVED_SCORE)
    if costs := model.expected_costs:
        source = _derive(model.source, rows, is_exact=True)
        if not model.source.calibrator:
            maximum = 100 if model.source.percent else 1
            source = source.then(formulas.probability("probability", source.variable, maximum))
        table = rows.evaluation.predictions.table
        names = {column: f"amount_{number}" for number, column in enumerate(costs.columns, 1)}
        amounts = (
            read(names[name], table.columns[resolve_column(table, name)], is_exact=True) for name in names
        )
        return combined(source, *amounts).then(formulas.expected_saving(source.variable, costs, names))
    assert model.calibrator is not None
    scores, columns = rows.original_scores, rows.columns
    if fitted := formulas.single_column_map(model.calibrator):
        is_exact |= isinstance(fitted, Isotonic)  # Its steps can be as narrow as a float32's rounding error.
        scores = scores[:, model.calibrator.position] if isinstance(model.calibrator, OneClass) else scores
        source = columns.derive("score", scores, is_exact=is_exact, fallback=DERIVED_SCORE)
        return source.then(*formulas.calibration(["score"], model.calibrator), column=source.column)
    classes = [
        columns.derive(f"score_{number}", values, is_exact=True, fallback=f"{DERIVED_SCORE}_{number}")
        for number, values in enumerate(scores.T, 1)
    ]
    return combined(*classes).then(
        *formulas.calibration([part.variable for part in classes], model.calibrator)
    )


def _column_cutoff(
    threshold: float, scores: np.ndarray, column: MonotoneColumn, fitted: Sigmoid | Isotonic | None, sign: int
) -> Cutoff:
    """Return the cutoff on `sign` times the column, so that a monotone map need not be computed."""
    direction = sign * column.sign
    estimate = cutoffs.inverse(lambda x: fitted(direction * x), threshold) if fitted else threshold
    if column.offset:
        estimate = round(estimate - direction * column.offset, 15)
    values = sign * column.values
    if fitted or column.offset or not np.array_equal(values, scores):
        estimate = cutoffs.separating(estimate, values, scores >= threshold)
    cutoff = cutoffs.for_float32(estimate) if column.is_float32 else estimate
    return Cutoff(sign * cutoff, sign * cutoffs.for_sql(cutoff, values))


def _computed_cutoff(threshold: float, scores: np.ndarray, model: Model) -> Cutoff:
    """Return the cutoff on a computed score, lowered by its rounding error if a row is that close to it."""
    largest = float(np.abs(scores).max(where=np.abs(scores) < INFINITY, initial=0))
    error = _ARITHMETIC_ERROR * (abs(threshold) if model.calibrator else largest)
    # Without a calibration map, the arithmetic is the app's own, so it gives 0 wherever the app does.
    is_exact = threshold == 0 and not (model.source and model.source.calibrator)
    if not is_exact and scores.min(where=scores >= threshold, initial=math.inf) <= threshold + error:
        threshold = cutoffs.lowered(threshold, scores, error)
    return Cutoff(threshold, threshold)


def _thresholds(evaluation: Evaluation) -> dict[str, float]:
    """Return the threshold of each action. Inside a query engine's bin, the app counts from the next edge."""
    point, ranking = evaluation.operating_point, evaluation.ranking

    def counted_from(threshold: float) -> float:
        if evaluation.model.bins is None or is_exact_at(ranking, threshold):
            return threshold
        return float(ranking.thresholds.min(where=ranking.thresholds >= threshold, initial=INFINITY))

    chosen = {"flag": point.threshold, "review": point.review_from}
    return {action: counted_from(threshold) for action, threshold in chosen.items() if threshold is not None}


def decision_rule(evaluation: Evaluation) -> DecisionRule:
    """Return the rule in terms of the file's columns if possible, and otherwise of `DERIVED_SCORE`."""
    model, rows, thresholds = evaluation.model, _CheckedRows(evaluation), _thresholds(evaluation)
    derivation, scores = _derive(model, rows), rows.deployed_scores
    if column := derivation.column:
        fitted = formulas.single_column_map(model.calibrator) if model.calibrator else None
        sign = -column.sign if isinstance(fitted, Sigmoid) and fitted.slope < 0 else column.sign
        variable = column.variable
        by_action = {
            action: _column_cutoff(threshold, scores, column, fitted, sign)
            for action, threshold in thresholds.items()
        }
    else:
        variable, sign = derivation.variable, 1
        by_action = {
            action: _computed_cutoff(threshold, scores, model) for action, threshold in thresholds.items()
        }
    # A column that is compared directly needs no steps, unless they give the calibrated score.
    steps = () if column and not model.calibrator else derivation.steps
    headers = tuple(map(header_of, evaluation.predictions.table.columns.values()))
    return DecisionRule(derivation.inputs, steps, variable, ">=" if sign > 0 else "<=", by_action, headers)
