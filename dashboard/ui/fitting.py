"""Finding the part of some settings that applies to a table."""

from dashboard.errors import InputError
from dashboard.evaluation.validation import check_settings
from dashboard.findings import OpenQuestion
from dashboard.intake import load
from dashboard.intake.table import DataTable
from dashboard.messages import for_page
from dashboard.phrases import capitalised
from dashboard.settings import Settings
from dashboard.settings.changes import Change, changes
from dashboard.tasks.registry import evaluate


def applicable_settings(wanted: Settings, table: DataTable) -> tuple[Settings, list[str]]:
    """Return the settings that apply, and a line for the page on each one that does not.

    Raises `InputError` if the table cannot be opened at all.
    """
    accepted, rejected = Settings(wanted.reading), []
    steps = [*changes(accepted, wanted)]

    def reject(change: Change, error: InputError) -> None:
        rejected.append(f"{capitalised(change.name)}: {for_page(error.cause)}")

    for change in (step for step in steps if step.field == "roles"):
        try:
            load(table, change.apply(accepted).roles)
        except OpenQuestion:
            pass  # A later role may answer the question.
        except InputError as error:
            reject(change, error)
            continue
        accepted = change.apply(accepted)
    predictions = load(table, accepted.roles)
    for change in (step for step in steps if step.field != "roles"):
        try:
            check_settings(candidate := change.apply(accepted), predictions)
            evaluate(predictions, candidate)
            accepted = candidate
        except InputError as error:
            reject(change, error)
    return accepted, rejected
