"""One tab's data and settings. A change that fails leaves both as they were. `opening` opens the data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from dashboard.display.blocks import Sentence
from dashboard.errors import InputError
from dashboard.intake.predictions import Predictions
from dashboard.intake.reading import File
from dashboard.intake.samples import FIRST_SAMPLE, SAMPLES
from dashboard.intake.source import DataSource
from dashboard.lessons.kit.class_options import (
    ClassOptions,
    class_options,
    with_class_options,
    without_class_options,
)
from dashboard.settings import Reading, Roles, Settings
from dashboard.settings.names import edited
from dashboard.tasks.registry import evaluate
from dashboard.ui.carrying import back_to_roles
from dashboard.ui.history import History, UndoStep, name_of_change
from dashboard.ui.memory import release_soon
from dashboard.ui.memos import Memo
from dashboard.ui.options import OptionLabels
from dashboard.ui.recalling import RecallNote
from dashboard.ui.request import Edit, FailedRequest, Refusal, Request


@dataclass
class Session:
    settings: Settings = field(default_factory=Settings)
    for_class: ClassOptions = field(default_factory=dict)
    """Kept out of `settings`, so that neither other data nor Undo changes them."""
    source: DataSource | None = None
    loaded: Predictions | None = None
    first_roles: Roles | None = None
    """The roles that the loaded table opened with, which set the order of the columns in its preview."""
    history: History = field(default_factory=History)
    request: Request | None = None
    """Waiting for the next run of the page, which can show its progress."""
    failed: FailedRequest | None = None
    refusals: dict[str, Refusal] = field(default_factory=dict)
    """By the key of the control that each stands beside."""
    notice: Sentence | None = None
    """What became of the last file or link. It stays until the next change."""
    recall_note: RecallNote | None = None
    """What became of the earlier settings. It also stays until the next change."""
    aside: tuple[Request, ...] = ()
    """What was open before, the latest first."""
    memos: tuple[Memo, ...] = ()
    """The settings of earlier files, this tab's and the browser's, the latest first."""
    offer: Memo | None = None
    """That of an earlier file with the same columns."""
    lost: Memo | None = None
    """What this tab had open, where the server no longer has it."""
    closed: tuple[str, ...] = ()
    """The names of the files whose settings the browser has yet to forget."""
    page: str = ""
    uploads: int = 0
    """Part of each uploader's key, so that it is empty again once its file is taken."""
    data_switches: int = 0
    """How often other data has been opened. It is part of the key of each select box and multiselect."""
    callbacks: dict[str, Callable[[], None]] = field(default_factory=dict)
    """By the key of each widget that has been drawn for this data."""
    option_labels: dict[str, OptionLabels] = field(default_factory=dict)
    """By the key of each widget, like `callbacks`."""

    def change(self, edit: Edit) -> None:
        refused, self.refusals = self.refusals, {}
        self.notice = self.recall_note = None
        self._try(edit)
        # What was typed stays in its box, so it must count as soon as it can.
        for key, refusal in refused.items():
            if key != edit.key and isinstance(refusal.edit.typed, str) and not self.request:
                self._try(refusal.edit)

    def _try(self, edit: Edit) -> None:
        try:
            # Two changes can arrive together, and the second builds on the first.
            pending = self.request if self.request and self.request.edit else None
            base = pending.settings if pending else self.settings
            wanted = self.take_class_options(edited(base, edit.apply))
            if self.source and self.loaded:
                if (wanted.reading, wanted.roles) != (self.settings.reading, self.settings.roles):
                    wanted = back_to_roles(wanted, base, self.loaded.roles, self.history)
                    self.request = replace(
                        self.with_settings(wanted), read_before=self.loaded.table, edit=edit
                    )
                    return
                evaluate(self.loaded, wanted)
                name = name_of_change(self.settings, wanted, edit.label)
                self.history = self.history.with_step(UndoStep(name, self.source, self.settings))
            self.settings = wanted
        except InputError as error:
            self.refusals[edit.key] = Refusal(edit, str(error))

    def take_class_options(self, settings: Settings) -> Settings:
        """Keep any class options that the settings hold, and return the rest."""
        self.for_class = self.for_class | class_options(settings)
        return without_class_options(settings)

    @property
    def all_settings(self) -> Settings:
        return with_class_options(self.settings, self.for_class)

    def with_settings(self, settings: Settings) -> Request:
        """What is open, which is read again only if these settings call for that."""
        assert self.source and self.loaded
        table = self.loaded.table if settings.reading == self.settings.reading else None
        return Request(self.source, settings, table)

    def undo(self) -> None:
        if self.loaded and self.history.steps:
            *earlier, last = self.history.steps
            same = last.source is self.source
            request = self.with_settings(last.settings) if same else Request(last.source, last.settings)
            self.request = replace(request, history=replace(self.history, steps=tuple(earlier)))

    def apply_withheld(self) -> None:
        """Apply the earlier settings that were not carried over to what is open."""
        if self.recall_note and (memo := self.recall_note.withheld):
            self.request = replace(self.with_settings(memo.settings), saved=True)

    @property
    def memo(self) -> Memo | None:
        return Memo.of(self.source, self.loaded, self.settings) if self.source and self.loaded else self.lost

    @property
    def waiting(self) -> Request | None:
        """The files that lack their truth or their predictions, or were opened on a guess at one."""
        if self.failed and self.failed.lacks:
            return self.failed.request
        return self._in_hand() if self.loaded and is_a_guess(self.loaded) else None

    def _in_hand(self) -> Request | None:
        return self.with_settings(self.settings) if self.loaded else None

    def open(self, source: DataSource, settings: Settings | None = None) -> None:
        """`settings` are for data that has not been open before."""
        partner = self.waiting if self.waiting and self.waiting.source.name != source.name else None
        self.request = Request(source, settings or Settings(), fresh=True, partner=partner)

    def open_sample(self, key: str) -> None:
        self.request = next((each for each in self.aside if each.source.sample == key), sample_request(key))

    def go_back(self, name: str) -> None:
        self.request = next((each for each in self.aside if each.source.name == name), None)

    def add(self, files: Sequence[File], reading: Reading | None = None) -> None:
        """Join files to those that are waiting, or else to what is open. `reading` has their own options."""
        if request := self.waiting or self._in_hand():
            self.request = request.joined(files, reading or Reading())

    def add_tuning_rows(self, file: File) -> None:
        if self.source:
            source = self.source.with_files(file)
            settings = replace(self.settings, tune_on=None).with_own(source.files[-1].name, "use", "tuning")
            self.request = Request(source, settings)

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
            settings = settings.with_own(file, "use", "") if settings.reading.tunes(file) else settings
        self.request = Request(source, settings, read_before=request.table)

    def close(self) -> None:
        """Let go of the visitor's own data, or stop waiting for it, and show a sample."""
        if (memo := self.memo) and not memo.sample:
            removed = (file.name for step in self.history.steps for file in step.source.files)
            self.forget((*memo.files, *removed))
            self.source = self.loaded = self.lost = self.failed = self.offer = None
            self.settings, self.history, self.refusals = Settings(), History(), {}
            self.callbacks, self.option_labels = {}, {}
            self.open_sample(FIRST_SAMPLE)

    def forget(self, files: Sequence[str]) -> None:
        """These files, wherever they are put aside, and their settings."""
        self.aside = tuple(e for e in self.aside if {file.name for file in e.source.files}.isdisjoint(files))
        self.memos = tuple(memo for memo in self.memos if {*memo.files}.isdisjoint(files))
        self.closed += tuple(files)
        self.recall_note = None
        release_soon()

    def clear(self) -> None:
        """Streamlit may go on holding an ended session, but not what was in it."""
        vars(self).update(vars(Session()))

    def uploaded(self) -> Iterator[File]:
        """Every file that it holds on to."""
        pending = (self.request, self.failed.request if self.failed else None)
        requests = [each for each in (*self.aside, *pending) if each]
        histories = [self.history, *(each.history for each in requests if each.history)]
        steps = (step for history in histories for step in history.steps)
        for source in (self.source, *(each.source for each in requests), *(step.source for step in steps)):
            yield from (file for file in (source.files if source else ()) if isinstance(file.content, bytes))


def sample_request(key: str) -> Request:
    sample = SAMPLES[key]
    return Request(DataSource((File(sample.title, sample.path),), key), Settings(wording=sample.wording))


def is_a_guess(predictions: Predictions) -> bool:
    """Whether a column may be a feature that stands in for the missing half."""
    doubts = (each.code in ("doubtful-truth", "doubtful-predictions") for each in predictions.findings)
    return len(predictions.table.origins) == 1 and any(doubts)


def session() -> Session:
    return st.session_state["session"]


def callback(key: str, action: Callable[[], None]) -> Callable[[], None]:
    """For an action that holds data. Streamlit never lets go of a callback, even once its widget has gone."""
    session().callbacks[key] = action
    return partial(_call, key)


def _call(key: str) -> None:
    if action := session().callbacks.get(key):
        action()
