"""A session with helper methods that act like the page's controls."""

from dataclasses import replace
from functools import partial

from dashboard.intake.reading import File
from dashboard.intake.source import DataSource
from dashboard.progress import silent
from dashboard.settings import FLAGS, Roles
from dashboard.ui.drafting import edit_draft
from dashboard.ui.opening import process_requests
from dashboard.ui.request import Edit
from dashboard.ui.session import Session
from dashboard.views.assigning import Assignment, set_task


class Tab(Session):
    def do(self, action, *arguments, **options):
        action(*arguments, **options)
        process_requests(self, silent)
        return self

    def upload(self, **files):
        named = (File(f"{name}.csv", text.encode()) for name, text in files.items())
        return self.do(self.open, DataSource().with_files(*named))

    def edit(self, apply):
        return self.do(self.change, Edit(apply))

    def set(self, flag, value):
        return self.edit(partial(FLAGS[flag].apply, value=value))

    def assign(self, column, role):
        """Choose a role in a column's header, in the form if one is shown and otherwise on the Data page."""
        if self.failed:
            draft = Assignment(tuple(self.failed.request.table.columns), self.failed.roles, is_draft=True)
            return self.do(edit_draft, self, partial(draft.set_role, column), role)
        assignment = Assignment(tuple(self.loaded.table.columns), self.loaded.roles)
        return self.edit(partial(assignment.set_role, column, role=role))

    def choose_task(self, task):
        if self.failed:
            return self.do(edit_draft, self, set_task, task)
        return self.edit(partial(set_task, task=task))

    @property
    def state(self):
        return self.source.name, self.loaded.roles, replace(self.settings, roles=Roles())
