import re
from html import unescape

import pytest

from dashboard.display.live.mount import mount
from dashboard.lessons.glossary import glossary_blocks
from metrics.catalogue import CATALOGUE


def page(wanted="", opened=""):
    return mount(glossary_blocks(wanted, opened)).data["html"]


def entries(html):
    return re.findall(r'data-entry="(\w+)"', html)


def test_the_whole_glossary_has_the_guide_and_every_metric_once():
    html = page()
    assert "Which metric should I use?" in html
    assert sorted(entries(html)) == sorted(CATALOGUE)


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("sensitivity", "recall"),
        ("TPR", "recall"),
        ("召回率", "recall"),
        ("查全率", "recall"),
        ("平衡点", "bep"),
    ],
)
def test_a_search_by_any_name_puts_the_metric_first(name, key):
    assert entries(page(name, opened="mape"))[0] == key


def test_an_address_opens_on_its_entry_with_every_fact_and_its_lesson():
    for key, metric in CATALOGUE.items():
        first = unescape(page(opened=key).partition("</a>")[0])
        assert entries(first) == [key]
        facts = (
            metric.formula,
            metric.chance,
            metric.use,
            metric.pitfall,
            metric.chinese,
            f"learn-{metric.lesson}",
        )
        assert all(fact in first for fact in facts)


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("r2", "−∞ to 1. Higher"),
        ("ari", "−0.5 to 1. Higher"),
        ("roc_auc", "0 to 1. Higher"),
        ("mae", "0 to ∞. Lower"),
    ],
)
def test_an_entry_gives_its_range_and_direction(key, said):
    assert said in page(opened=key).partition("</article>")[0]


def test_an_unknown_name_is_said_to_be_unknown_and_stays_text():
    html = page(opened="<i>zzz")
    assert "No metric goes by “&lt;i&gt;zzz”" in html and len(entries(html)) == len(CATALOGUE)
