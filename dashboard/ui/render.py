"""Blocks as Streamlit."""

import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.display import blocks as b
from dashboard.display.live.mount import mount, rows_menu, runs
from dashboard.errors import InputError
from dashboard.intake.reading import File
from dashboard.intake.samples import SAMPLES
from dashboard.phrases import clipped
from dashboard.progress import Progress
from dashboard.ui.component import send_late, show_mount
from dashboard.ui.controls import Change, control, literal
from dashboard.ui.privacy import take_bytes
from dashboard.ui.request import Edit, Refusal
from dashboard.ui.session import session

PATIENCE = 0.4
"""Seconds of work before a progress bar appears."""


@dataclass
class Run:
    """What one run of a page has drawn, and what it has put off until the rest is on show."""

    page: str
    home: Page
    named: Counter[str] = field(default_factory=Counter)
    later: list[Callable[[], None]] = field(default_factory=list)
    late: dict[str, Sequence[Callable[[Progress], Mapping[str, Any]]]] = field(default_factory=dict)

    def key(self, kind: str, name: str = "") -> str:
        """The same on every run, and different for every element."""
        stem = f"be-{kind}-{zlib.crc32(f'{self.page}/{name}'.encode()):x}"
        self.named[stem] += 1
        return f"{stem}-{self.named[stem]}"

    def drop_unfinished(self) -> None:
        """What an interrupted run had put off would hold on to the data."""
        self.later.clear()
        self.late.clear()


def begin_run(page: str, home: Page) -> Run:
    st.session_state["run"] = run = Run(page, home)
    if (current := session()).page != page:
        current.page, current.refusals = page, {}
    return run


def home_page() -> Page:
    return _run().home


def _run() -> Run:
    return st.session_state["run"]


def finish_run() -> None:
    run, found = _run(), {}
    while run.later or run.late:
        with progress_bar() as progress:
            for stamp in list(run.late):
                found[stamp] = {k: v for work in run.late.pop(stamp) for k, v in work(progress).items()}
        send_late(found, run.key("unseen"))
        while run.later:
            run.later.pop(0)()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    place, start = st.empty(), time.monotonic()
    shown = start + PATIENCE - 0.1

    def progress(share: float, doing: str) -> None:
        nonlocal shown
        if time.monotonic() > shown + 0.1:
            place.progress(min(max(share, 0.0), 1.0), literal(doing))
            shown = time.monotonic()

    try:
        yield progress
    finally:
        place.empty()


def show(blocks: Sequence[b.Block], scope: str = "", change: Change | None = None) -> None:
    """Draw blocks where Streamlit is writing. `scope` keeps their keys apart from those drawn elsewhere."""
    for block in runs(blocks):
        if isinstance(block, list | b.Panel):
            _mounted(block, scope, change)
        elif isinstance(block, b.Control):
            key = _run().key(type(block).__name__, block.label)
            is_box = not isinstance(block, b.Toggle)
            with st.container(
                key=f"box-{key}" if is_box else None, gap="xsmall", width="stretch" if is_box else "content"
            ):
                control(block, key, change)
                if isinstance(block, b.Select) and block.caption:
                    show([b.Sentence(block.caption, "caption")], key)
                show_refusal(key)
        else:
            _native(block, scope, change)


def show_refusal(key: str) -> None:
    if refusal := session().refusals.get(key):
        show([b.Sentence(refusal.message, "error")], key)


def _mounted(content: b.Panel | list[b.Drawn], scope: str, change: Change | None) -> None:
    run, made = _run(), mount(content)
    key = run.key("panel", content.key) if isinstance(content, b.Panel) else run.key("drawn", scope)
    stamp = f"{made.data['digest']}@{content.value if isinstance(content, b.Panel) else ''}"
    if made.sheet.late:
        run.late[stamp] = made.sheet.late
    show_mount(made, key, stamp, change)


def _built(build: Callable[[], Sequence[b.Block]]) -> Sequence[b.Block]:
    try:
        return build()
    except InputError as error:
        return [b.Sentence(str(error), "error")]


def _later(block: b.Later) -> None:
    place, scope = st.container(), _run().key("later")

    def build() -> Sequence[b.Block]:
        with progress_bar() as progress:
            blocks = block.build(progress)
        if block.rerun:
            st.rerun()
        return blocks

    def work() -> None:
        with place:
            show(_built(build), scope)

    _run().later.append(work)


def _native(block: b.Block, scope: str, change: Change | None) -> None:
    key = _run().key
    match block:
        case b.Bar():
            with st.container(horizontal=True, vertical_alignment="bottom", key=key("bar", scope)):
                for each in block.blocks:
                    show([each], scope, change)
        case b.Fold():
            name = key("fold", block.title)
            fold = st.expander(literal(block.title), block.open, key=name, on_change="rerun")
            if fold.open:
                with fold:
                    show(_built(block.build), name, change)
        case b.Settled():
            with st.container(key=(name := key("settled", scope))):
                show(block.blocks, name)
        case b.Later():
            _later(block)
        case b.Rows():
            with st.container(gap=None):
                st.dataframe(block.frame, hide_index=not block.index)
                show([rows_menu(block)], scope)
        case b.Code():
            st.code(block.text, block.language)
        case b.Download():
            st.download_button(
                literal(block.label),
                block.make,
                block.file_name,
                key=key("download", block.label),
                on_click="ignore",
                type="primary" if block.primary else "secondary",
                icon=":material/download:",
            )
        case b.Remove():
            label = literal(f"Remove {clipped(block.source, 40)}")
            remove = partial(session().remove, block.source, waiting=block.waiting)
            st.button(label, key=key("remove", block.source), on_click=remove, icon=":material/close:")
        case b.TuningFile():
            upload(block.label, "tuning", lambda files: session().add_tuning_rows(files[0]), several=False)
        case b.Needs():
            show([b.Sentence(block.text, "info")], scope)
            label = literal(f"Open a sample that has it: {SAMPLES[block.sample].title}")
            st.button(label, key=key("needs"), on_click=session().open_sample, args=(block.sample,))


def upload(
    label: str,
    purpose: str,
    then: Callable[[list[File]], None],
    hint: str | None = None,
    several: bool = True,
) -> None:
    key = f"upload-{purpose}-{session().uploads}"

    def on_change() -> None:
        if uploads := st.session_state.get(key):
            current = session()
            current.uploads += 1
            current.refusals.pop(purpose, None)
            try:
                then([File(each.name, take_bytes(each)) for each in (uploads if several else [uploads])])
            except InputError as error:
                current.refusals[purpose] = Refusal(Edit(lambda settings: settings), str(error))

    st.file_uploader(label, key=key, on_change=on_change, help=hint, accept_multiple_files=several)
    show_refusal(purpose)
