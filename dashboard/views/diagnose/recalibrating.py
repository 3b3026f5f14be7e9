"""The controls that add a calibrated model, choose its method and remove it."""

from dataclasses import replace

from dashboard.display.blocks import Button, HtmlBlock, Switch
from dashboard.evaluation import Evaluation
from dashboard.evaluation.deployment import probability_model
from dashboard.intake.derived import probabilities_of
from dashboard.settings import FLAGS, Settings
from dashboard.settings.derived import CALIBRATED, EXPECTED_SAVING, source_name
from metrics.calibrators import PerClass, Temperature

_CALIBRATE = FLAGS["--calibrate"]
_SAVED = "saved map"


def _suffix(evaluation: Evaluation) -> str:
    """Return the ending that keeps the per-row rule selected, if it is."""
    return EXPECTED_SAVING if evaluation.model.expected_costs else ""


def calibrate_button(evaluation: Evaluation, label: str = "Calibrate") -> list[Button]:
    """Offer to add the calibrated model and select it, or only to select it if it exists."""
    model = probability_model(evaluation).model
    if evaluation.task.calibration is None or model.scores is None or model.fit or model.bins is not None:
        return []
    name = model.name + CALIBRATED + _suffix(evaluation)

    def select(settings: Settings) -> Settings:
        return replace(settings if settings.calibrate else _CALIBRATE.apply(settings, "auto"), model=name)

    if evaluation.settings.calibrate:
        return [Button("Show calibrated", select, "Select the calibrated model")]
    return [Button(label, select, "Add a model with calibrated probabilities, and select it")]


def _without_calibration(evaluation: Evaluation, settings: Settings) -> Settings:
    source = evaluation.for_model(source_name(evaluation.model.name))
    has_probabilities = [
        probabilities_of(model) is not None for model in evaluation.predictions.models if not model.source
    ]
    suffix = _suffix(evaluation) if probabilities_of(source.model) is not None else ""
    current, baseline = (
        None if name and CALIBRATED in name.removeprefix(source_name(name)) else name
        for name in (settings.current, settings.baseline)
    )
    return replace(
        _CALIBRATE.apply(settings, None),
        model=source.model.name + suffix,
        current=current,
        baseline=baseline,
        # The per-row rule needs probabilities.
        per_row_rules=settings.per_row_rules if any(has_probabilities) else (),
    )


def method_controls(evaluation: Evaluation) -> list[HtmlBlock]:
    """Offer the other methods for a calibrated model, and to remove it."""
    if (fit := probability_model(evaluation).model.fit) is None:
        return []
    selected = _SAVED if fit.origin == "saved" else str(evaluation.settings.calibrate)
    methods = ["auto", "sigmoid", "isotonic"]
    if isinstance(fit.map, Temperature) or (isinstance(fit.map, PerClass) and fit.map.normalised):
        methods.append("temperature")
    choices = {method: method for method in (*methods, selected)}
    if selected == "auto":
        choices["auto"] = f"auto ({fit.method})"

    def choose(settings: Settings, method: str) -> Settings:
        return settings if method == selected else _CALIBRATE.apply(settings, method)

    def remove(settings: Settings) -> Settings:
        return _without_calibration(evaluation, settings)

    return [
        Switch("Method", choices, selected, choose),
        Button("Remove calibration", remove, "Remove the calibrated models"),
    ]
