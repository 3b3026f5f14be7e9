"""Changes to the table that depend on which column is the truth, and must come before finding the task."""

from dataclasses import replace

from dashboard.intake.roles.draft import RowFinding
from dashboard.intake.roles.ranked import first_of_each
from dashboard.intake.roles.survey import Survey, survey_of
from dashboard.intake.roles.unlabelled import without_marks


def screened(survey: Survey, truth: tuple[str, ...]) -> tuple[Survey, list[RowFinding]]:
    """Remove the marks for "no label" and the runners-up, which would be taken for classes."""
    if len(truth) != 1:
        return survey, []
    if (key := (screened, truth)) not in survey.cache:
        table, on_rows = without_marks(survey, survey[truth[0]])
        table, findings = first_of_each(replace(survey, table=table), survey[truth[0]])
        changed = None if table is survey.table else survey_of(table, survey.asked)
        survey.cache[key] = changed, [*on_rows, *map(RowFinding, findings)]
    changed, on_rows = survey.cache[key]
    return changed or survey, [*on_rows]
