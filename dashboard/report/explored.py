"""The Explore page with no app behind it: live in a notebook's output, or as plotly figures."""

import base64
import gzip
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from dashboard import phrases
from dashboard.display import blocks as b
from dashboard.display.findings import finding_blocks
from dashboard.display.live.markup import tag
from dashboard.display.live.mount import mount, runs, script, styles
from dashboard.display.live.wire import to_script_json
from dashboard.display.theme import literal
from dashboard.evaluation import Evaluation
from dashboard.progress import silent
from dashboard.views.header import size_words

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

HERE = Path(__file__).parent
_COLOUR = re.compile(r"var\(--be-([\w-]+)\)(?:/([\d.]+))?")


def _without_controls(blocks: Iterable[b.Block]) -> Iterator[b.Drawn | b.Panel]:
    for block in blocks:
        if isinstance(block, b.Settled | b.Bar):
            yield from _without_controls(block.blocks)
        elif isinstance(block, b.Drawn | b.Panel):
            yield block


def _title(evaluation: Evaluation) -> b.Sentence:
    predictions, name = evaluation.predictions, evaluation.model.name
    parts = [name, predictions.task, size_words(predictions)]
    parts += [f"positive class: {predictions.positive_class}"] * (predictions.positive_class is not None)
    if others := [each.name for each in predictions.models if each.name != name]:
        parts.append(f"pass model= to see {phrases.listed(others, 3, 'or')}")
    return b.Sentence(" · ".join(parts), "caption")


@cache
def _packed_script() -> str:
    """Each output holds its own, so that it works wherever the notebook is opened. Packed, it is a third."""
    return base64.b64encode(gzip.compress(script().encode(), 6, mtime=0)).decode()


def notebook_output(evaluation: Evaluation, *, intervals: bool) -> str:
    """A frame, which shares no script and no style with the notebook or with another output."""
    on_the_data = finding_blocks(each for each in evaluation.predictions.findings if each.is_warning)
    cautions = finding_blocks(evaluation.findings_on("cautions"))
    view = _without_controls(evaluation.task.explore(evaluation))
    pages, late = [], {}
    for at, content in enumerate(runs([_title(evaluation), *on_the_data, *view, *cautions])):
        assert isinstance(content, list | b.Panel)
        made = mount(content, offline=True)
        pages.append({**made.data, "stamp": str(at)})
        work = made.sheet.late if intervals else ()
        late[str(at)] = {name: html for each in work for name, html in each(silent).items()}
    page = Template((HERE / "output.html").read_text(encoding="utf-8")).substitute(
        styles=styles(),
        data=to_script_json({"pages": pages, "late": late}),
        script=_packed_script(),
    )
    style = "width:100%;height:44rem;border:0;display:block"
    return str(tag("iframe", srcdoc=page, title=f"Breakeven: {evaluation.model.name}", style=style))


@cache
def _light_colours() -> dict[str, str]:
    palette = (HERE.parent / "display/live/theme.css").read_text(encoding="utf-8")
    given = dict(re.findall(r"--be-([\w-]+): (?:light-dark\(#|var\(--be-)([\w-]+)", palette))

    def resolved(name: str) -> str:
        return resolved(given[name]) if name in given else name

    return {name: resolved(name) for name in given}


def _rgba(found: re.Match[str]) -> str:
    return "rgba({},{},{},{})".format(*bytes.fromhex(_light_colours()[found[1]]), found[2] or 1)


def _filled(value: Any, row: Mapping[str, Any], is_colour: bool = False) -> Any:
    """What plot.js does in the browser."""
    if isinstance(value, dict):
        if "$slot" in value:
            return _filled(row[value["$slot"]], row, is_colour)
        return {key: _filled(each, row, "color" in key or key == "shadow") for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, row, is_colour) for each in value]
    return _COLOUR.sub(_rgba, value) if is_colour and isinstance(value, str) else value


def _figure(chart: b.Chart, plain: Mapping[str, Any]) -> "Figure":
    """With the title and the legend that the page gives it from outside."""
    from plotly.graph_objects import Figure

    figure = Figure({part: plain[part] for part in ("data", "layout")})
    margin, height = figure.layout.margin, max(chart.height or 440, 300)
    width = 720 if chart.height else round(height * chart.aspect)
    figure.update_traces({"showlegend": False}, lambda each: each.type == "scatter" and each.line.width == 1)
    if not figure.layout.showlegend and any(each.showlegend for each in figure.data):
        figure.update_layout(showlegend=True, legend={"orientation": "v", "x": 1.02, "yanchor": "top"})
        width += 160
    return figure.update_layout(
        template="none",
        title={"text": literal(chart.title), "x": 0, "xref": "paper", "y": 0.98, "yanchor": "top"},
        paper_bgcolor="white",
        margin={"t": (margin.t or 0) + 36, "r": (margin.r or 0) + 12, "l": max(margin.l or 0, 16)},
        height=height,
        width=width,
    )


def figures(evaluation: Evaluation) -> dict[str, "Figure"]:
    found = {}
    for content in runs(_without_controls(evaluation.task.explore(evaluation))):
        assert isinstance(content, list | b.Panel)
        made = mount(content, offline=True)
        for chart, plain in zip(made.sheet.charts, made.data["charts"], strict=True):
            found[chart.title] = _figure(chart, _filled(plain, made.data.get("row", {})))
    return found
