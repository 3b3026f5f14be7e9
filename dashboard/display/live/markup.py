"""Drawn blocks as HTML. All text is escaped here, for the app and the report alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from markupsafe import Markup, escape

from dashboard.display import blocks as b
from dashboard.display.export import cells_of
from dashboard.display.live.wire import to_json
from dashboard.phrases import clipped
from dashboard.progress import Progress
from metrics.catalogue import CATALOGUE

if TYPE_CHECKING:
    import pandas as pd

NOTHING = Markup()
PREVIEW_CHARACTERS = 60


def tag(name: str, *children: str, **attributes: object) -> Markup:
    """An element. Write `class_` and `data_slot` for class and data-slot; None or False leaves one out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else escape(value)}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    closing = "" if name in ("input", "col") else f"</{name}>"
    return Markup(f"<{name}{written}>{NOTHING.join(children)}{closing}")


Address = Callable[[b.Link], str | None]
"""Where a link leads. One that leads nowhere is written as text."""


def in_the_app(link: b.Link) -> str:
    return f"./{link.page}?{urlencode(link.query)}".removesuffix("?")


def nowhere(_: b.Link) -> None:
    return None


@dataclass
class Sheet:
    """What is gathered while some blocks are written out."""

    panel: b.Panel | None = None
    offline: bool = False
    """With no Python behind the page, whatever would call it is left out."""
    address: Address = in_the_app
    in_section: bool = False
    charts: list[b.Chart] = field(default_factory=list)
    actions: list[b.Apply] = field(default_factory=list)
    late: list[Callable[[Progress], Mapping[str, Markup]]] = field(default_factory=list)
    """Slow work. Each gives the contents of some elements, by their `data-late`."""

    def action(self, action: b.Apply) -> int:
        self.actions.append(action)
        return len(self.actions) - 1

    def write(self, blocks: Iterable[b.Drawn | b.Later]) -> Markup:
        return NOTHING.join(html(block, self) for block in blocks)


def _text(name: str, text: b.Text, **attributes: object) -> Markup:
    if isinstance(text, b.Slot):
        return tag(name, data_slot=text.name, **attributes)
    return tag(name, text, **attributes) if text else NOTHING


@singledispatch
def html(block: object, sheet: Sheet) -> Markup:
    raise TypeError(f"{type(block).__name__} cannot be drawn inside a grid or a panel")


@html.register
def _heading(block: b.Heading, sheet: Sheet) -> Markup:
    # A small heading with no larger one above it keeps its look, but not its rank: outlines have no gaps.
    sheet.in_section |= block.level == 2
    rank = block.level if sheet.in_section else min(block.level, 2)
    return tag(f"h{rank}", block.text, class_=f"be-heading be-h{block.level}", data_reveal=block.reveal)


@html.register
def _sentence(block: b.Sentence, sheet: Sheet) -> Markup:
    text = block.text
    if text and block.more and sheet.address(block.more):
        text = escape(text) + " " + _link(block.more, sheet)
    return _text("p", text, class_=f"be-{block.tone}", role="alert" if block.tone == "error" else None)


@html.register
def _conclusion(block: b.Conclusion, sheet: Sheet) -> Markup:
    details = _text("p", block.details)
    fold = tag("details", tag("summary", "Details"), details) if details else NOTHING
    evidence = Markup(" ").join(filter(None, [_text("p", block.numbers), fold]))
    body = tag(
        "div",
        _text("p", block.headline, class_="be-headline"),
        tag("div", evidence, class_="be-evidence") if evidence else NOTHING,
        # Text that changes during a drag must not jump between one line and two.
        class_="be-stacked" if b.Slot in (type(block.headline), type(block.numbers)) else None,
    )
    return tag("div", body, class_=f"be-conclusion be-{block.tone}")


@html.register
def _html(block: b.Html, sheet: Sheet) -> Markup:
    return _text("div", block.markup, class_="be-html")


@html.register
def _grid(block: b.Grid, sheet: Sheet) -> Markup:
    columns = (each if isinstance(each, Sequence) else [each] for each in block.blocks)
    cells = (tag("div", sheet.write(column), class_="be-stack") for column in columns)
    return tag("div", *cells, class_="be-grid", style=f"--least:{block.least}px")


@html.register
def _inline(block: b.Inline, sheet: Sheet) -> Markup:
    return tag("div", sheet.write(block.blocks), class_="be-inline")


@html.register
def _link(block: b.Link, sheet: Sheet) -> Markup:
    address = sheet.address(block)
    return (
        tag("a", block.label, href=address, class_="be-link", rel=block.rel)
        if address
        else escape(block.label)
    )


def _pressable(label: str, apply: b.Apply, sheet: Sheet, **attributes: object) -> Markup:
    return tag("button", label, type="button", data_action=sheet.action(apply), **attributes)


@html.register
def _button(block: b.Button, sheet: Sheet) -> Markup:
    if sheet.offline:
        return NOTHING
    return _pressable(
        block.label,
        lambda settings, _: block.apply(settings),
        sheet,
        class_="be-button",
        title=block.hint or None,
    )


@html.register
def _switch(block: b.Switch, sheet: Sheet) -> Markup:
    def choice(value: Any, label: str) -> Markup:
        pressed = "true" if value == block.value else "false"
        return _pressable(
            label, lambda settings, _: block.apply(settings, value), sheet, aria_pressed=pressed
        )

    if sheet.offline:
        return NOTHING
    choices = tag("span", *(choice(value, label) for value, label in block.choices.items()))
    label = tag("span", block.label, aria_hidden="true")
    return tag("div", label, choices, class_="be-switch", role="group", aria_label=block.label)


def _dot(colour: str) -> Markup:
    solid, _, opacity = colour.partition("/")
    return (
        tag("i", class_="be-dot", style=f"background:{solid};opacity:{opacity or 1}") if colour else NOTHING
    )


def _tile(tile: b.Tile, sheet: Sheet, with_interval: bool) -> Markup:
    label, tip = escape(tile.label), NOTHING
    if (metric := CATALOGUE.get(tile.key)) and not tile.colour:
        label = _link(b.Link(tile.label, "glossary", {"metric": tile.key}), sheet)
        tip = tag("div", tag("p", metric.meaning), tag("code", metric.formula), class_="be-tip")
    moves = isinstance(tile.value, b.Slot)
    interval = (
        tag("div", class_="be-interval", data_late=tile.key, data_moves=moves) if with_interval else NOTHING
    )
    return tag(
        "div",
        tag("div", _dot(tile.colour), label, class_="be-tile-label"),
        _text("div", tile.value, class_="be-tile-value", data_metric=tile.key or None),
        _text("div", tile.interval, class_="be-interval") if tile.interval else interval,
        _text("div", tile.detail, class_="be-tile-detail"),
        tip,
        class_="be-tile",
    )


@html.register
def _tiles(block: b.Tiles, sheet: Sheet) -> Markup:
    if intervals := block.intervals:
        sheet.late.append(
            lambda progress: {
                key: tag("span", text, title=why) for key, (text, why) in intervals(progress).items()
            }
        )
    tiles = (_tile(tile, sheet, intervals is not None) for tile in block.tiles)
    return tag("div", *tiles, class_="be-tiles be-wide" if block.wide else "be-tiles")


@html.register
def _later(block: b.Later, sheet: Sheet) -> Markup:
    name = f"later-{len(sheet.late)}"

    def work(progress: Progress) -> dict[str, Markup]:
        drawn = [each for each in block.build(progress) if isinstance(each, b.Drawn)]
        inner = Sheet(offline=True, address=sheet.address, in_section=True)
        return {name: inner.write(drawn) or tag("span")}

    sheet.late.append(work)
    return tag("div", class_="be-stack", data_late=name, data_moves=True)


def _cell(cell: b.Text | b.Cell | b.Button | b.Link, sheet: Sheet) -> Markup:
    if isinstance(cell, b.Button | b.Link):
        return html(cell, sheet)
    if not isinstance(cell, b.Cell):
        return _text("span", cell)
    name = "strong" if cell.strong else "span"
    return _dot(cell.colour) + _text(name, cell.text, data_metric=cell.key or None, title=cell.hint or None)


@html.register
def _table(block: b.Table, sheet: Sheet) -> Markup:
    def side(column: int) -> str | None:
        return "be-words" if column in block.words else None

    def row(cells: Sequence[Any]) -> Markup:
        first = tag("th", _cell(cells[0], sheet), scope="row", class_=side(0))
        return tag(
            "tr", first, *(tag("td", _cell(c, sheet), class_=side(i)) for i, c in enumerate(cells) if i)
        )

    head = (tag("th" if name else "td", name, class_=side(i)) for i, name in enumerate(block.header))
    table = tag(
        "table",
        tag("thead", tag("tr", *head)) if block.header else NOTHING,
        tag("tbody", *map(row, block.rows)),
    )
    if block.unseen:
        return tag("div", table, class_="be-unseen")
    scroller = tag(
        "div", table, class_="be-scroll", tabindex=0, role="group", aria_label=block.title or "Table"
    )
    name = block.title or next(filter(None, block.header), "")
    title = tag(
        "div",
        _text("span", block.title, class_="be-title"),
        save_menu(f"the table {name}".strip()),
        class_="be-table-head",
    )
    return tag(
        "div",
        title,
        scroller,
        _text("p", block.caption, class_="be-caption"),
        class_="be-table be-whole" if block.whole else "be-table",
    )


def _header_select(control: b.Select, sheet: Sheet) -> Markup:
    options = (
        tag("option", label, value=value, selected=value == control.value)
        for value, label in control.choices.items()
    )
    return tag(
        "select",
        *options,
        aria_label=control.label,
        title=control.hint or None,
        data_role=control.value or None,
        data_change=sheet.action(control.apply),
    )


@html.register
def _preview(block: b.Preview, sheet: Sheet) -> Markup:
    def header(name: str, control: b.Select) -> Markup:
        label = tag("span", clipped(name, PREVIEW_CHARACTERS), title=name)
        return tag("th", label, _header_select(control, sheet), scope="col")

    def row(number: str, *cells: str) -> Markup:
        texts = (tag("td", clipped(cell, PREVIEW_CHARACTERS)) for cell in cells)
        return tag("tr", tag("th", number, scope="row"), *texts)

    _, *rows = _cell_texts(block.frame)
    headers = map(header, block.frame.columns, block.controls)
    table = tag(
        "table",
        tag(
            "colgroup",
            tag("col"),
            *(tag("col", data_role=control.value or None) for control in block.controls),
        ),
        tag("thead", tag("tr", tag("th", "Row", scope="col"), *headers)),
        tag("tbody", *(row(*cells) for cells in rows)),
    )
    scroller = tag(
        "div", table, class_="be-scroll", tabindex=0, role="group", aria_label="Preview of the data"
    )
    foot = tag(
        "div", _text("p", block.caption, class_="be-caption"), frame_menu(block.frame), class_="be-table-head"
    )
    return tag("div", scroller if block.controls else NOTHING, foot, class_="be-preview")


def _cell_texts(frame: "pd.DataFrame") -> list[list[str]]:
    return [[*map(str, line)] for line in cells_of(frame)]


def frame_menu(frame: "pd.DataFrame") -> Markup:
    """The control that saves rows of a file. It carries the cells itself."""
    return save_menu("the rows on show", data_cells=to_json(_cell_texts(frame)))


def save_menu(what: str, **attributes: object) -> Markup:
    """The one control that saves a chart or a table. menu.js finds what it stands beside."""
    label = f"Save {what}"
    return tag(
        "button",
        type="button",
        class_="be-menu",
        aria_label=label,
        title="Save or copy",
        aria_haspopup="menu",
        **attributes,
    )


def _plot(chart: b.Chart, sheet: Sheet) -> Markup:
    sheet.charts.append(chart)
    return tag(
        "div",
        class_="be-plot be-square" if not chart.height and chart.aspect == 1 else "be-plot",
        style=f"height:{chart.height}px" if chart.height else f"aspect-ratio:{chart.aspect}",
        role="img",
        aria_label=chart.title,
        data_click=sheet.action(chart.on_click) if chart.on_click and not sheet.offline else None,
    )


@html.register
def _chart(block: b.Chart, sheet: Sheet) -> Markup:
    title = tag("span", block.title, class_="be-title")
    switch = _switch(block.switch, sheet) if block.switch else NOTHING
    head = tag("div", title, switch, save_menu(block.title), class_="be-chart-head")
    hinted = block.click_hint and not sheet.offline
    caption = _text(
        "figcaption", f"{block.caption} {block.click_hint}" if hinted else block.caption, class_="be-caption"
    )
    return tag("figure", head, _plot(block, sheet), caption, class_="be-chart")


@html.register
def _track(block: b.Track, sheet: Sheet) -> Markup:
    panel = sheet.panel
    if panel is None:
        raise TypeError("A Track belongs in a Panel")
    stops = panel.stops
    places = {mark.pin: stops.place_of(mark.value) for mark in stops.marks if mark.pin}
    pins = (
        tag(
            "span",
            label,
            class_="be-pin" + " be-past-half" * (at > 0.55) + " be-pin-late" * (at > 0.78),
            style=f"--at:{at:.5f}",
        )
        for label, at in places.items()
    )
    labels = {"be-upper": panel.label} | ({"be-lower": panel.lower.label} if panel.lower else {})
    handles = (
        tag("input", type="range", min=0, max=1, step="any", aria_label=label, class_=which)
        for which, label in labels.items()
    )
    rail = tag(
        "div",
        _plot(block.above, sheet) + save_menu(block.above.title) if block.above else NOTHING,
        *handles,
        tag("div", *pins, class_="be-pins", aria_hidden="true"),
        class_=f"be-rail be-filled-{block.filled}",
    )

    def box(which: str, label: str) -> Markup:
        typed = tag("input", type="text", autocomplete="off", aria_label=f"{label} value")
        value = typed if panel.typed else tag("output", data_slot="$text", aria_live="off")
        return tag("div", tag("span", label, aria_hidden="true"), value, class_=f"be-box {which}")

    jumps = (
        tag(
            "button",
            m.label,
            type="button",
            class_="be-button",
            data_jump=repr(float(m.value)),
            title=m.hint or None,
        )
        for m in stops.marks
    )
    side = tag(
        "div",
        *(box(*each) for each in labels.items()),
        tag("div", *jumps, class_="be-jumps"),
        _switch(block.switch, sheet) if block.switch else NOTHING,
        tag("p", class_="be-caption be-said", role="status"),
        class_="be-side",
    )
    caption = _text("p", block.above.caption, class_="be-caption") if block.above else NOTHING
    if block.ends:
        caption = tag("p", *(tag("span", end) for end in block.ends), class_="be-caption be-ends")
    return tag(
        "div", tag("div", rail, caption), side, class_="be-track be-at-hand" if block.ends else "be-track"
    )
