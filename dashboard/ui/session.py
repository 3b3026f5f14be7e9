"""One visitor's data and settings. A change that fails leaves both as they were."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import streamlit as st

from dashboard.errors import InputError
from dashboard.evaluation.fit import check_fit
from dashboard.intake import Unsure, load
from dashboard.intake.predictions import Predictions
from dashboard.intake.reading import File, read_files
from dashboard.intake.samples import SAMPLES
from dashboard.intake.source import DataSource
from dashboard.intake.table import DataTable
from dashboard.progress import Progress
from dashboard.settings import FLAGS, Reading, Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.ui.carrying import to_other_roles, to_other_sources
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
    read_before: DataTable | None = None
    """The table whose columns the settings name, where some of its sources have changed since."""
    partner: "Request | None" = None
    """A file that waits for its other half. It is joined to this one, unless this opens by itself."""


@dataclass(frozen=True)
class FailedRequest:
    """A request that failed or raised a question. It stays until it is answered or dismissed."""

    request: Request
    problem: InputError
    roles: Roles
    """What the form shows: the user's own choices, and the best guess for the rest."""

    @property
    def lacks(self) -> str:
        return self.problem.lacks if isinstance(self.problem, Unsure) and not self.request.saved else ""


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
                    self.request = Request(self.source, wanted, table, read_before=self.loaded.table)
                    return
                evaluate(self.loaded, wanted)
            self.settings = wanted
        except InputError as error:
            self.problem = str(error)

    @property
    def waiting(self) -> Request | None:
        """The files that lack their truth or their predictions, or were opened on a guess at one."""
        if self.failed and self.failed.lacks:
            return self.failed.request
        return self._in_hand() if self.loaded and _is_a_guess(self.loaded) else None

    def open(self, source: DataSource) -> None:
        """A new version of the same file keeps the settings; any other file starts afresh."""
        again = self.source is not None and self.source.name == source.name and not self.source.sample
        partner = self.waiting if self.waiting and self.waiting.source.name != source.name else None
        self.request = Request(source, self.settings if again else Settings(), carried=again, partner=partner)

    def _in_hand(self) -> Request | None:
        return Request(self.source, self.settings, self.loaded.table) if self.source and self.loaded else None

    def add(self, files: Sequence[File], reading: Reading | None = None) -> None:
        """Join files to those that are waiting, or else to what is open. `reading` has their own options."""
        if request := self.waiting or self._in_hand():
            self.request = _joined(request, files, reading or Reading())

    def remove(self, label: str, *, waiting: bool) -> None:
        """Take a file or a sheet out of what is open, or out of what could not be opened."""
        if not (request := self.failed.request if waiting and self.failed else self._in_hand()):
            return
        origins = request.table.origins if request.table else ()
        file = next((origin.file for origin in origins if origin.label == label), label)
        if sheets := [each.sheet or "" for each in origins if each.file == file != label != each.label]:
            source, settings = request.source, request.settings.with_own(file, "sheet", "|".join(sheets))
        else:
            source, settings = request.source.without(file), request.settings
        self.request = Request(source, settings, read_before=request.table)

    def open_sample(self, key: str) -> None:
        sample = SAMPLES[key]
        self.request = Request(
            DataSource((File(sample.title, sample.path),), key), Settings(wording=sample.wording)
        )

    def settle(self, progress: Progress) -> None:
        """Carry out the request that is waiting."""
        while request := self.request:
            following = None
            try:
                request = _read(request, progress)
                progress(0.95, "Finding the columns")
                following = self._adopt(request)
            except InputError as error:
                if request.carried and request.settings != Settings():
                    following = Request(request.source, Settings(), partner=request.partner)
                elif request.partner and isinstance(error, Unsure):
                    following = _joined(request.partner, request.source.files, request.settings.reading)
                else:
                    # Without its traceback, the error no longer holds on to the reader's buffers.
                    self.failed = FailedRequest(
                        request, error.with_traceback(None), _to_confirm(request, error)
                    )
            self.request = following

    def _adopt(self, request: Request) -> Request | None:
        assert request.table is not None
        settings = request.settings
        predictions = load(request.table, settings.roles)
        if request.partner and _is_a_guess(predictions):
            return _joined(request.partner, request.source.files, settings.reading)
        if request.saved:
            check_fit(settings, predictions)
        elif self.loaded and (request.carried or request.source.shares_a_file(self.source)):
            settings = to_other_roles(settings, self.loaded, predictions)
        evaluate(predictions, settings)
        if not request.source.sample:
            self.put_aside = None
        elif self.source and not self.source.sample:
            self.put_aside = Request(self.source, self.settings)
        if self.loaded and self.loaded.table is not request.table:
            release_soon()
        self.source, self.loaded, self.settings, self.failed = request.source, predictions, settings, None
        return None


def _is_a_guess(predictions: Predictions) -> bool:
    """Whether a column may be a feature that stands in for the missing half."""
    codes = {each.code for each in predictions.findings}
    return len(predictions.table.origins) == 1 and not codes.isdisjoint(
        ("doubtful-truth", "doubtful-predictions")
    )


def _read(request: Request, progress: Progress) -> Request:
    if request.table is not None:
        return request
    table, settings = read_files(request.source.files, request.settings.reading, progress), request.settings
    if request.read_before is not None:
        settings = to_other_sources(settings, request.read_before, table)
    return replace(request, table=table, settings=settings, read_before=None)


def _joined(request: Request, files: Sequence[File], reading: Reading) -> Request:
    settings = FLAGS["--read"].apply(request.settings, reading.own)
    return Request(request.source.with_files(*files), settings, read_before=request.table)


def _to_confirm(request: Request, error: InputError) -> Roles:
    """A feature is not filled in as the prediction of a file that may have none."""
    if not isinstance(error, Unsure):
        return request.settings.roles
    return replace(error.best, predicted=None, scores=None) if error.lacks == "predictions" else error.best


def session() -> Session:
    return st.session_state.setdefault("session", Session())
