"""Where does it fail, and can its probabilities be trusted?"""

from dataclasses import replace

from dashboard.display import formatting
from dashboard.display.blocks import Bar, Block, Fold, Grid, Later, Needs, Select, Sentence
from dashboard.evaluation.cautions import cautions
from dashboard.intake.predictions import Model, Predictions
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.binary import evaluation as binary
from dashboard.tasks.common import cells, classes
from dashboard.tasks.common import tiles as common
from dashboard.tasks.common.crosstab import MOST_CELLS_LISTED, mistakes
from dashboard.tasks.common.rows import pair_words
from dashboard.views.diagnose import by_group
from dashboard.views.diagnose.filtering import filter_form
from dashboard.views.diagnose.group_table import table
from dashboard.views.diagnose.reliability import calibration_section

ROWS_WITHOUT_PROGRESS = 100_000
NO_SLICES = (
    "No column of this file looks like a group. "
    "One such as a region, a date or a fold would show where the model is weakest."
)


def diagnose(predictions: Predictions, settings: Settings) -> list[Block]:
    if len(predictions) > ROWS_WITHOUT_PROGRESS:
        return [Later(lambda progress: _page(predictions, settings, progress))]
    return _page(predictions, settings, None)


def _page(predictions: Predictions, settings: Settings, progress: Progress | None) -> list[Block]:
    picker = _class_picker(predictions, settings)
    if picker and settings.label in predictions.classes:
        settings = common.with_label_threshold(predictions, settings)
        predictions, _ = common.opened_class(predictions, settings)
    model = predictions.model(settings.model)
    view = by_group.sliced(predictions, model, settings, progress)
    calibration = calibration_section(predictions, model, settings)
    if view:
        answer = by_group.answer(view)
        columns = [
            [by_group.chart(view, progress), *by_group.grounds(view)],
            calibration.beside,
        ]
        groups: Block = Later(lambda progress: table(view, progress))
    else:
        answer = _mistake_words(predictions, model, settings)
        columns = [calibration.beside[:1], calibration.beside[1:]]
        groups = Needs(NO_SLICES, "churn")
    return [
        Sentence(answer, "lead"),
        *common.note_blocks(cautions(predictions, model, settings)),
        Bar([*picker, *by_group.controls(predictions, model, settings)]),
        *([Grid([column for column in columns if column], least=380)] if any(columns) else []),
        groups,
        Fold("The rows it gets wrong", lambda: mistakes(predictions, model, settings), open=True),
        *calibration.below,
        Fold(
            "Filter the rows", lambda: filter_form(predictions, settings, view.split.column if view else None)
        ),
    ]


def _class_picker(predictions: Predictions, settings: Settings) -> list[Block]:
    if predictions.task not in ("multiclass", "multilabel"):
        return []
    one, many = classes.noun(predictions)
    return [
        Select(
            one.capitalize(),
            {"": f"All {many}", **{name: name for name in predictions.classes}},
            settings.label if settings.label in predictions.classes else "",
            lambda settings, name: replace(settings, label=name or None),
            f"Pick one {one} to diagnose it against the rest.",
        )
    ]


def _mistake_words(predictions: Predictions, model: Model, settings: Settings) -> str:
    """The answer where there is nothing to slice by."""
    if predictions.task == "binary":
        counts = binary.counts_of(predictions, model, settings)
        missed, alarms = formatting.count(counts.fn), formatting.counted(counts.fp, "false alarm")
        positives = f"{formatting.counted(counts.positives)} of {classes.quoted(predictions.classes, [1])}"
        return f"It misses {missed} of the {positives}, and raises {alarms}."
    if predictions.task not in ("multiclass", "clustering"):
        return "The rows that it does worst on are listed below."
    true, predicted, size, wrong = cells.fullest_pairs(predictions, model, MOST_CELLS_LISTED)[0]
    if not wrong:
        return "No row is in the wrong place."
    pair = pair_words(predictions, model, true, predicted)
    return f"Its commonest mistake is a row that is truly {pair}: {formatting.counted(size)}."
