import base64
import gzip
import json

import numpy as np
from markupsafe import Markup

from dashboard.display import blocks as b
from dashboard.display import theme
from dashboard.display.live.mount import mount
from dashboard.display.live.stops import Mark, Stops
from dashboard.intake import load
from dashboard.settings import Settings
from dashboard.tasks.binary.explore import explore
from dashboard.tasks.registry import evaluate
from metrics.catalogue import for_task
from tests.tables import from_columns

ATTACK = '"><img src=x>'


def columns(stops):
    return json.loads(gzip.decompress(base64.b64decode(stops.table)))


def threshold_panel(evaluation):
    (panel,) = (block for block in explore(evaluation) if isinstance(block, b.Panel))
    return panel


def test_text_is_escaped_in_every_block():
    blocks = [
        b.Heading(ATTACK),
        b.Sentence(ATTACK),
        b.Conclusion(ATTACK, ATTACK, ATTACK),
        b.Html(ATTACK),
        b.Tiles([b.Tile(ATTACK, ATTACK, ATTACK, ATTACK)]),
        b.Button(ATTACK, lambda settings: settings, ATTACK),
        b.Switch(ATTACK, {1: ATTACK}, 1, lambda settings, _: settings),
        b.Link(ATTACK, "glossary", {"metric": ATTACK}),
        b.Table([ATTACK], [[b.Cell(ATTACK, hint=ATTACK)]], ATTACK, ATTACK),
        b.Chart(ATTACK, ATTACK, [], {}),
        b.Track(),
    ]
    stops = Stops([0, 1], lambda _: {}, marks=[Mark(ATTACK, 1, True, ATTACK)])
    html = mount(b.Panel("attack", stops, 0, blocks, ATTACK)).data["html"]
    assert "<img" not in html
    assert html.count("&lt;img src=x&gt;") > 20


def test_only_markup_in_a_frame_is_html():
    table = columns(Stops([0], lambda _: {"text": "<b>", "markup": Markup("<b>")}))
    assert (table["text"], table["markup"]) == (["<b>"], [{"$html": "<b>"}])


def test_a_table_that_is_too_large_loses_stops_but_not_its_ends_or_marks():
    rng = np.random.default_rng(0)
    stops = Stops(range(1000), lambda _: {"noise": rng.random(200)}, marks=[Mark("here", 301)])
    assert len(stops.table) < 500_000
    assert {0, 301, 999} < set(columns(stops)["$value"])


def test_the_payload_does_not_grow_with_the_rows_or_change_with_the_threshold():
    rng = np.random.default_rng(0)
    truth = rng.random(200_000) < 0.1
    predictions = load(from_columns("large", {"truth": truth, "score": rng.normal(truth, 1)}))
    settings = Settings(metrics=tuple(metric.key for metric in for_task("binary")))
    first, moved = (
        mount(threshold_panel(evaluate(predictions, variant))).data
        for variant in (settings, settings.with_threshold("score", None, 1.234))
    )
    assert len(json.dumps(first)) < 560_000
    assert (first["digest"], moved["row"]["$text"]) == (moved["digest"], "1.234")


def test_a_downsampled_curve_stays_close_to_the_original_and_keeps_its_corners():
    x = np.concatenate([np.zeros(1), np.linspace(0, 0.5, 50_000), np.ones(1)])
    y = np.concatenate([np.zeros(1), 0.6 + 0.3 * np.sqrt(x[1:-1]), np.ones(1)])
    few_x, few_y = theme.downsampled(x, y)
    assert len(few_x) < 600
    assert (0, 0.6) in zip(few_x, few_y, strict=True)
    assert np.abs(np.interp(x[2:], few_x[1:], few_y[1:]) - y[2:]).max() < 1 / 300
