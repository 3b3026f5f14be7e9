"""Data on its way to being opened, and what can come of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dashboard.errors import InputError
from dashboard.findings import OpenQuestion
from dashboard.intake import Unsure
from dashboard.intake.reading import File, read_files
from dashboard.intake.refusals import Ambiguous
from dashboard.intake.source import DataSource
from dashboard.intake.table import DataTable
from dashboard.progress import Progress
from dashboard.settings import FLAGS, Reading, Roles, Settings
from dashboard.settings.names import with_aliases_resolved
from dashboard.ui.carrying import to_other_sources
from dashboard.ui.fitting import what_fits
from dashboard.ui.history import History
from dashboard.ui.memos import Memo


@dataclass(frozen=True)
class Edit:
    """A change of the settings, with the control that it came from."""

    apply: Callable[[Settings], Settings]
    key: str = ""
    label: str = ""
    before: Any = None
    """What the control showed."""
    typed: Any = None
    """What the user put in it."""


@dataclass(frozen=True)
class Refusal:
    edit: Edit
    message: str


@dataclass(frozen=True)
class Recall:
    """Earlier data under the same name. Its settings were applied if the request is `carried`."""

    memo: Memo
    own: Settings
    """The settings that the new data came with, which Undo returns to."""
    same_bytes: bool = False


@dataclass(frozen=True)
class Request:
    """Data to open, or to open again with other roles."""

    source: DataSource
    settings: Settings
    table: DataTable | None = None
    """Where it has been read already."""
    fresh: bool = False
    """It came with no settings of the user's, so it gets those that it had before."""
    carried: bool = False
    """The settings are those that it had before, and what no longer fits is left."""
    recall: Recall | None = None
    saved: bool = False
    """The settings come from a file, a link or an offer, so they must fit as they are."""
    history: History | None = None
    """Where it is a return to an earlier state, which is taken up just as it was."""
    read_before: DataTable | None = None
    """The table whose columns the settings name, where some of its sources have changed since."""
    partner: "Request | None" = None
    """A file that waits for its other half. It is joined to this one, unless this opens by itself."""
    edit: Edit | None = None

    def read(self, progress: Progress) -> "Request":
        if self.table is not None:
            return replace(self, settings=with_aliases_resolved(self.settings, self.table.aliases))
        table, settings = read_files(self.source.files, self.settings.reading, progress), self.settings
        if self.read_before is not None:
            settings = to_other_sources(settings, self.read_before, table)
        settings = with_aliases_resolved(settings, table.aliases)
        return replace(self, table=table, settings=settings, read_before=None)

    def joined(self, files: Sequence[File], reading: Reading) -> "Request":
        """`reading` has the new files' own options."""
        settings = FLAGS["--read"].apply(self.settings, reading.own)
        return Request(self.source.with_files(*files), settings, fresh=self.fresh, read_before=self.table)

    def in_part(self, progress: Progress) -> "tuple[Request, list[str]]":
        """With those of its settings that fit, and a line on each of the others."""
        try:
            request, left = self.read(progress), []
        except InputError as error:
            request = replace(self, settings=replace(self.settings, reading=Reading())).read(progress)
            left = [f"How the file is read: {error}"]
        assert request.table is not None
        settings, more = what_fits(request.settings, request.table)
        return replace(request, settings=settings), left + more


@dataclass(frozen=True)
class FailedRequest:
    """A request that failed or raised a question. It stays until it is answered or dismissed."""

    request: Request
    problem: InputError
    roles: Roles
    """What the form shows: the user's own choices, and the best guess for the rest."""
    in_part: Request | None = None
    """For saved settings, the same with those that fit."""
    left: Sequence[str] = ()
    drafts: History = field(default_factory=History)
    """What the form showed under each earlier choice of the truth or the task."""

    @classmethod
    def of(cls, request: Request, error: InputError) -> "FailedRequest":
        roles = error.best if isinstance(error, Unsure) else request.settings.roles
        if isinstance(error, Unsure) and error.lacks == "predictions":
            roles = replace(roles, predicted=None, scores=None)  # The best guess would be a feature.
        # Without its traceback, the error no longer holds on to the reader's buffers.
        return cls(request, error.with_traceback(None), roles)

    @property
    def is_a_question(self) -> bool:
        return isinstance(self.problem, OpenQuestion | Ambiguous)

    @property
    def lacks(self) -> str:
        return self.problem.lacks if isinstance(self.problem, Unsure) and not self.request.saved else ""
