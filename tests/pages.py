"""Every page without a browser: each fold opened, each download made, and each figure checked by plotly."""

import html
import json
import re
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
from plotly.graph_objects import Figure

from dashboard.display import blocks as b
from dashboard.display.live.mount import mount, runs
from dashboard.display.live.wire import to_json
from dashboard.errors import InputError
from dashboard.intake.reading import File
from dashboard.intake.source import DataSource
from dashboard.progress import silent
from dashboard.report import report
from dashboard.tasks.registry import evaluate
from dashboard.views import header
from dashboard.views.compare.page import compare
from dashboard.views.data import data
from dashboard.views.decide.page import decide
from dashboard.views.diagnose.page import diagnose
from dashboard.views.explore import explore
from dashboard.views.present.page import present
from dashboard.views.present.panel import Presentation, story_panel


def _frame(evaluation):
    source = DataSource((File(evaluation.predictions.table.name, b""),))
    return [
        *header.header(evaluation, source, one_model=True),
        *header.role_summary(evaluation.predictions),
        header.metric_picker(evaluation),
    ]


PAGES = {
    "frame": _frame,
    "explore": explore,
    "data": data,
    "decide": decide,
    "diagnose": diagnose,
    "compare": compare,
    "present": lambda evaluation: present(evaluation, partial(report, evaluation)),
    "report": lambda evaluation: [story_panel(Presentation.of(evaluation), for_report=True)],
}
_validated = set()


def _filled(value, row):
    """As the browser fills a figure: slots from the stop's row, and the theme's colours as real ones."""
    if isinstance(value, dict):
        if "$slot" in value:
            return _filled(row[value["$slot"]], row)
        return {key: _filled(each, row) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, row) for each in value]
    return re.sub(r"var\(--be-[\w-]+\)(/[\d.]+)?", "#123456", value) if isinstance(value, str) else value


def _validate(kind, part):
    """Plotly is slow to check, so parts that differ only in their numbers are checked once."""
    if (shape := re.sub(r"(\d[\d.e+-]*,? ?)+", "0", json.dumps(part))) not in _validated:
        Figure(**{kind: part}, **({} if kind == "layout" else {"layout": {"template": {}}}))
        _validated.add(shape)


@dataclass
class Drawn:
    """What a page sent to the browser."""

    offline: bool
    html: list = field(default_factory=list)
    figures: list = field(default_factory=list)
    refusals: list = field(default_factory=list)
    """The message of each InputError, which the app would show."""
    tables: list = field(default_factory=list)

    @property
    def text(self):
        """The page's own words. The cells of a preview are the file's."""
        markup = re.sub(r'(?s)(class="be-preview".*?)<tbody>.*?</tbody>', r"\1", " ".join(self.html))
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())

    def draw(self, build):
        try:
            for block in runs(build()):
                self._block(block)
        except InputError as error:
            self.refusals.append(str(error))

    def _block(self, block):
        match block:
            case list() | b.Panel():
                self._mount(mount(block, offline=self.offline))
            case b.Bar() | b.Settled():
                self.draw(lambda: block.blocks)
            case b.Fold():
                self.draw(block.build)
            case b.Later():
                self.draw(lambda: block.build(silent))
            case b.Download():
                assert block.make(), f"{block.file_name} is empty"
            case b.Rows():
                pa.Table.from_pandas(block.frame)  # As Streamlit sends it.
                self.tables.append(block.frame)

    def _mount(self, made):
        to_json(made.data)
        row = made.data.get("row", {}) | {"$lower_place": (made.data.get("lower_row") or {}).get("$place")}
        slots = re.findall(r'data-slot="([^"]+)"', made.data["html"])
        late = [each for work in made.sheet.late for each in work(silent).values()]
        # A slot's text is set as text, unless it is marked as HTML.
        texts = [row[slot] for slot in slots if slot not in made.data.get("lower", {}).get("sums", ())]
        self.html += [made.data["html"], *late]
        self.html += [
            each["$html"] if isinstance(each, dict) else each.replace("<", "&lt;") for each in texts
        ]
        for chart in _filled(made.data["charts"], row):
            self.figures.append(json.dumps(chart))
            _validate("layout", chart["layout"])
            for trace in chart["data"]:
                _validate("data", [trace])


def blocks_of(page, predictions, settings):
    """The Data page shows the rows as they were loaded, and the others those in view."""
    return data(predictions, settings) if page == "data" else PAGES[page](evaluate(predictions, settings))


def drawn(page, predictions, settings):
    found = Drawn(offline=page == "report")
    found.draw(partial(blocks_of, page, predictions, settings))
    return found


def unfolded(blocks):
    """The blocks that hold no others, with all that is put off or folded away built."""
    for block in blocks:
        match block:
            case b.Fold():
                yield from unfolded(block.build())
            case b.Later():
                yield from unfolded(block.build(silent))
            case list() | b.Bar() | b.Grid() | b.Inline() | b.Settled():
                yield from unfolded(getattr(block, "blocks", block))
            case _:
                yield block
