"""A session that is used as the page uses it."""

from dataclasses import replace
from functools import partial

from dashboard.intake.reading import File
from dashboard.intake.source import DataSource
from dashboard.progress import silent
from dashboard.settings import FLAGS, Roles
from dashboard.ui.opening import settle
from dashboard.ui.request import Edit
from dashboard.ui.session import Session
from dashboard.views.data import role_controls


class Tab(Session):
    def do(self, action, *arguments, **options):
        action(*arguments, **options)
        settle(self, silent)
        return self

    def upload(self, **files):
        named = (File(f"{name}.csv", text.encode()) for name, text in files.items())
        return self.do(self.open, DataSource().with_files(*named))

    def edit(self, apply):
        return self.do(self.change, Edit(apply))

    def set(self, flag, value):
        return self.edit(partial(FLAGS[flag].apply, value=value))

    def choose(self, label, value):
        controls = (each for row in role_controls(self.loaded.table, self.loaded.roles) for each in row)
        (control,) = (each for each in controls if each.label == label)
        return self.edit(lambda settings: control.apply(settings, value))

    @property
    def work(self):
        return self.source.name, self.loaded.roles, replace(self.settings, roles=Roles())
