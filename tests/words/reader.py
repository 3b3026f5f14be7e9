"""Reads a page as a visitor does: by the words that stand beside each number."""

import html
import io
import re
from copy import copy
from dataclasses import fields, replace
from numbers import Real

import numpy as np
import pandas as pd

from dashboard.display import blocks as b
from dashboard.settings import Settings
from tests.pages import blocks_of, unfolded
from tests.words.synthetic import MODELS, predictions

NUMBER = r"[-−+]?\d+(?:,\d{3})*(?:\.(\d+))?(%?)"


class Shown(str):
    """Text without its markup. It equals a number if its first number is that one, rounded."""

    __hash__ = str.__hash__

    def __new__(cls, markup):
        return super().__new__(cls, " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split()))

    def __eq__(self, other):
        if not isinstance(other, Real) or not (found := re.search(NUMBER, self)):
            return str(self) == other
        number = float(re.sub("[,%]", "", found[0].replace("−", "-")))
        return abs(number - other * (100 if found[2] else 1)) <= 0.5001 / 10 ** len(found[1] or "")

    def numbers(self, phrase):
        """What stands for each # in the phrase, which must be there."""
        found = re.search(r"([-−+]?[\d,.]*\d%?)".join(map(re.escape, phrase.split("#"))), self)
        assert found, f"{phrase!r} is not in {self!r}"
        return list(map(Shown, found.groups()))


def _filled(part, row):
    """With each slot replaced by what the browser would put there."""
    match part:
        case b.Slot():
            return row[part.name]["$html"] if isinstance(row[part.name], dict) else row[part.name]
        case b.Cell():
            return _filled(part.text, row)
        case b.Html(str(markup)):
            return b.Html(re.sub(r'data-slot="(.+?)"[^>]*>', lambda slot: slot[0] + row[slot[1]], markup))
        case (
            b.Sentence()
            | b.Conclusion()
            | b.Html()
            | b.Tiles()
            | b.Tile()
            | b.Table()
            | b.Chart()
            | b.Track()
        ):
            return replace(part, **{f.name: _filled(getattr(part, f.name), row) for f in fields(part)})
        case dict():
            return {key: _filled(each, row) for key, each in part.items()}
        case list() | tuple():
            return [_filled(each, row) for each in part]
    return part


def _leaves(blocks, row=None):
    for block in unfolded(blocks):
        yield _filled(block, row)
        match block:
            case b.Panel():
                yield from _leaves(block.blocks, block.stops.row(block.value))
            case b.Track(b.Chart() as above):
                yield _filled(above, row)


def _prose(block):
    names = ("text", "markup", "title", "caption", "headline", "numbers", "details")
    return " ".join(text for name in names if isinstance(text := getattr(block, name, ""), str))


class Plot:
    def __init__(self, chart):
        self.on_click = chart.on_click
        self.caption, self.traces, self.layout = Shown(chart.caption), chart.data, chart.layout
        self.across, self.up = (chart.layout[f"{axis}axis"].get("title", {}).get("text") for axis in "xy")

    def points(self, trace):
        """A column for each axis, under its title."""
        return pd.DataFrame({self.across or "x": trace["x"], self.up or "y": trace["y"]}, dtype=float)

    def named(self, name):
        """The points of the trace that the legend calls so."""
        return self.points(next(each for each in self.traces if each.get("name") == name))

    def marks(self):
        """Every marker's place, by axis title."""
        marked = (each for each in self.traces if "markers" in each.get("mode", ""))
        return pd.concat(map(self.points, marked)).to_dict("records")

    def words(self):
        """Each text that is written in the plot, with its x and y."""
        for trace in self.traces:
            if trace.get("type") == "heatmap":
                yield from ((Shown(text), x, y) for (y, x), text in np.ndenumerate(trace["text"]))
            elif "text" in trace.get("mode", ""):
                yield from zip(map(Shown, trace["text"]), trace["x"], trace["y"], strict=True)

    def tick(self, axis, at):
        """The label of the nearest tick."""
        ticks = self.layout[f"{axis}axis"]
        return Shown(ticks["ticktext"][np.abs(np.subtract(ticks["tickvals"], at)).argmin()])

    def note_at(self, y):
        return Shown(min(self.layout["annotations"], key=lambda note: abs(note["y"] - y))["text"])

    def cell(self, place):
        """The texts in a matrix's cell, given as {axis title: tick label}."""
        wanted = place[self.across], place[self.up]
        return [text for text, x, y in self.words() if (self.tick("x", x), self.tick("y", y)) == wanted]


class Page:
    """A page on a task's synthetic file, or on other predictions, with every fold open."""

    def __init__(self, name, data, settings=None, *, models=MODELS, **options):
        self.name, self.data = name, predictions(data, models) if isinstance(data, str) else data
        self.settings = settings or Settings()
        self.settings = replace(self.settings, options=(*self.settings.options, *options.items()))
        self._read(blocks_of(name, self.data, self.settings))

    def _read(self, blocks):
        self.blocks = list(_leaves(blocks))
        self.text = Shown(" ".join(map(_prose, self.blocks)))
        tiles = [tile for each in self.all(b.Tiles) for tile in each.tiles][::-1]
        self.tiles = {tile.label: Shown(tile.value) for tile in tiles}
        self.details = {tile.label: Shown(tile.detail) for tile in tiles}

    def all(self, kind):
        return [each for each in self.blocks if isinstance(each, kind)]

    def chart(self, title):
        return Plot(next(each for each in self.all(b.Chart) if each.title == title))

    def table(self, name):
        """As {row: {column: text}}. `name` is the table's title, or one of its headers."""
        table = next(each for each in self.all(b.Table) if name in (each.title, *each.header))
        found = {}
        for row in table.rows:
            cells = [Shown(getattr(cell, "label", cell)) for cell in row]
            found.setdefault(cells[0], dict(zip(table.header, cells, strict=True)))
        return found

    def listed(self, words):
        """The first rows that are listed below these words."""
        said = [words in _prose(each) for each in self.blocks]
        return next(each.frame for each in self.blocks[said.index(True) :] if isinstance(each, b.Rows))

    def download(self, file_name):
        made = next(each for each in self.all(b.Download) if each.file_name == file_name).make()
        return pd.read_csv(io.BytesIO(made))

    def control(self, label):
        return next(each for each in self.blocks if getattr(each, "label", "").startswith(label))

    def after(self, label, *value):
        """The page once that button is pressed, or that control is set."""
        control = self.control(label)
        typed = map(str, value) if isinstance(control, b.TextBox) else value
        return Page(self.name, self.data, control.apply(self.settings, *typed))

    def dragged_to(self, place):
        """What the panel shows with its handle at the left end, 0, or at the right, 1."""
        (panel,), page = self.all(b.Panel), copy(self)
        stop = min(panel.stops.ordered, key=lambda each: abs(panel.stops.place_of(each) - place))
        moving = [each for each in panel.blocks if not isinstance(each, b.Later)]
        page._read([replace(panel, value=stop, blocks=moving)])
        return page

    def click(self, title, words):
        """The page after a click on those words in that chart."""
        chart = self.chart(title)
        (point,) = ((x, y) for text, x, y in chart.words() if text == words)
        return Page(self.name, self.data, chart.on_click(self.settings, point))


def pick(shown, names):
    """Those of the tiles, cells or rows that have these names."""
    return {name: shown[name] for name in names}
