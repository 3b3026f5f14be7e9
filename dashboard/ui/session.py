"""One visitor's data and settings. A change that fails leaves both as they were."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import streamlit as st

from dashboard.errors import InputError
from dashboard.evaluation.fit import check_fit
from dashboard.intake import Unsure, load
from dashboard.intake.predictions import Predictions
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource, File
from dashboard.intake.table import DataTable
from dashboard.progress import Progress
from dashboard.settings import Settings
from dashboard.tasks.registry import evaluate
from dashboard.ui.memory import release_soon


@dataclass(frozen=True)
class Request:
    """Data to open, or to open again with other roles."""

    source: DataSource
    settings: Settings
    table: DataTable | None = None
    """Where it has been read already."""
    saved: bool = False
    """The settings come from a file or a link, so they must fit as they are."""
    carried: bool = False
    """The settings come from the file's last version, and are dropped if they no longer fit."""


@dataclass(frozen=True)
class FailedRequest:
    """A request that failed or raised a question. It stays until it is answered or dismissed."""

    request: Request
    problem: InputError


@dataclass
class Session:
    settings: Settings = field(default_factory=Settings)
    source: DataSource | None = None
    loaded: Predictions | None = None
    request: Request | None = None
    """Waiting for the next run of the page, which can show its progress."""
    failed: FailedRequest | None = None
    problem: str = ""
    """Why the last change was refused; shown once."""
    put_aside: Request | None = None
    """The visitor's own file with its settings, while a sample is open in its place."""
    uploads: int = 0
    """Part of each uploader's key, so that it is empty again once its file is taken."""
    heard: dict[str, str] = field(default_factory=dict)
    """The last event from each mount, which tells the browser that Python has caught up."""

    def change(self, apply: Callable[[Settings], Settings]) -> None:
        try:
            wanted = apply(self.settings)
            if self.source and self.loaded:
                if (wanted.reading, wanted.roles) != (self.settings.reading, self.settings.roles):
                    table = self.loaded.table if wanted.reading == self.settings.reading else None
                    self.request = Request(self.source, wanted, table)
                    return
                evaluate(self.loaded, wanted)
            self.settings = wanted
        except InputError as error:
            self.problem = str(error)

    def open(self, source: DataSource) -> None:
        """A new version of the same file keeps the settings; any other file starts afresh."""
        again = self.source is not None and self.source.name == source.name and not self.source.sample
        self.request = Request(source, self.settings if again else Settings(), carried=again)

    def open_sample(self, key: str) -> None:
        sample = SAMPLES[key]
        self.request = Request(
            DataSource((File(sample.title, sample.path),), key), Settings(wording=sample.wording)
        )

    def settle(self, progress: Progress) -> None:
        """Carry out the request that is waiting."""
        while request := self.request:
            try:
                if request.table is None:
                    request = replace(request, table=request.source.read(request.settings.reading, progress))
                progress(0.95, "Finding the columns")
                self._adopt(request)
            except InputError as error:
                if request.carried and request.settings != Settings():
                    self.request = Request(request.source, Settings())
                    continue
                if isinstance(error, Unsure):
                    request = replace(request, settings=replace(request.settings, roles=error.best))
                # Without its traceback, the error no longer holds on to the reader's buffers.
                self.failed = FailedRequest(request, error.with_traceback(None))
            self.request = None

    def _adopt(self, request: Request) -> None:
        assert request.table is not None
        settings = request.settings
        predictions = load(request.table, settings.roles)
        if request.saved:
            check_fit(settings, predictions)
        elif self.loaded and (request.carried or request.source.extends(self.source)):
            settings = _still_fitting(settings, self.loaded, predictions)
        evaluate(predictions, settings)
        if not request.source.sample:
            self.put_aside = None
        elif self.source and not self.source.sample:
            self.put_aside = Request(self.source, self.settings)
        if self.loaded and self.loaded.table is not request.table:
            release_soon()
        self.source, self.loaded, self.settings, self.failed = request.source, predictions, settings, None


def _still_fitting(settings: Settings, before: Predictions, after: Predictions) -> Settings:
    """The settings, less those that meant something only under the roles there were before."""
    if (before.task, before.classes) != (after.task, after.classes):
        wording = replace(settings.wording, positive="")
        rules = tuple(each for each in settings.thresholds if isinstance(each.value, str) and not each.label)
        settings = replace(settings, thresholds=rules, scenarios=(), label=None, wording=wording)
    if before.task != after.task:
        settings = replace(settings, metrics=None, thresholds=())
    models = {model.name for model in after.models}
    thresholds = tuple(each for each in settings.thresholds if each.model in models)
    return replace(
        settings, thresholds=thresholds, model=settings.model if settings.model in models else None
    )


def session() -> Session:
    return st.session_state.setdefault("session", Session())
