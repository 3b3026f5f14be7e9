"""As much of some settings as a table can take, and what had to be left."""

from dashboard.errors import InputError
from dashboard.evaluation.fit import check_fit
from dashboard.findings import OpenQuestion
from dashboard.intake import load
from dashboard.intake.table import DataTable
from dashboard.phrases import capitalised
from dashboard.settings import Settings
from dashboard.settings.changes import Change, changes
from dashboard.tasks.registry import evaluate


def what_fits(wanted: Settings, table: DataTable) -> tuple[Settings, list[str]]:
    """Each that is left comes as its name and the reason. Raises where the table cannot be opened at all."""
    kept, left = Settings(wanted.reading), []
    steps = [*changes(kept, wanted)]

    def leave(change: Change, error: InputError) -> None:
        left.append(f"{capitalised(change.name)}: {str(error).partition('. ')[0].rstrip('.')}.")

    for change in (each for each in steps if each.field == "roles"):
        try:
            load(table, change.apply(kept).roles)
        except OpenQuestion:
            pass  # A later role may answer the question.
        except InputError as error:
            leave(change, error)
            continue
        kept = change.apply(kept)
    predictions = load(table, kept.roles)
    for change in (each for each in steps if each.field != "roles"):
        try:
            check_fit(tried := change.apply(kept), predictions)
            evaluate(predictions, tried)
            kept = tried
        except InputError as error:
            leave(change, error)
    return kept, left
