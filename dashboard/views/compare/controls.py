"""The controls for the verdict's metric and tolerance, for models and for runs alike."""

from collections.abc import Iterable
from functools import partial

from dashboard.display.blocks import Block, Button, HtmlBlock, Inline, Toolbar, switch_or_select
from dashboard.evaluation.comparisons import PRIMARY_METRIC
from dashboard.settings import FLAGS, Settings
from dashboard.views.tolerances import tolerance_box
from metrics.catalogue import Metric

_set_tolerance = FLAGS["--model-tolerance"].set


def metric_choice(metrics: Iterable[Metric], current: Metric) -> list[Block]:
    def select(settings: Settings, key: str) -> Settings:
        # A tolerance is in one metric's units, so it does not carry over to another metric.
        return settings if key == current.key else _set_tolerance(settings.set(PRIMARY_METRIC, key), None)

    names = {metric.key: metric.name for metric in metrics}
    return [switch_or_select("Metric", names, current.key, select)] if len(names) > 1 else []


def tolerance_button(settings: Settings, default: float) -> list[HtmlBlock]:
    """Offer to change the default tolerance. A button takes less room than the box that it opens."""
    if settings.tolerances.models is not None:
        return []
    start = float(f"{default:.2g}") if 0 < default < float("inf") else 0.01
    hint = "Set the smallest difference that matters in practice"
    return [Button("Change tolerance", partial(_set_tolerance, value=start), hint)]


def tolerance_editor(settings: Settings, metric: Metric) -> list[Block]:
    """Show the user's own tolerance, if there is one."""
    if settings.tolerances.models is None:
        return []
    hint = f"The smallest difference in {metric.name} that matters in practice."
    reset = Button("Use the default", partial(_set_tolerance, value=None))
    return [Toolbar([tolerance_box("Tolerance", "--model-tolerance", settings, hint), Inline([reset])])]
