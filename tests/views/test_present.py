"""A report that cannot flatter, in the presenter's words."""

import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from dashboard.display import blocks as b
from dashboard.evaluation import Evaluation
from dashboard.intake import load
from dashboard.phrases import Affixes, agreeing, singular
from dashboard.progress import silent
from dashboard.report import report
from dashboard.settings import DisplayName, Filter, Roles, Settings, Wording
from dashboard.settings.file import parse_settings
from dashboard.settings.names import edited
from dashboard.tasks.registry import evaluate
from dashboard.views.present.panel import Presentation, story_panel
from metrics.costs import Costs
from tests.intake import made
from tests.intake.made import SIZE, loaded
from tests.pages import PAGES, drawn
from tests.reading import read_path
from tests.shared import shared
from tests.task_files import sample
from tests.words.reader import Page, Shown

OTHER = np.random.default_rng(4).permutation(SIZE)
TASKS = {
    "scores": ({"label": made.y}, {"score": made.p}),
    "labels": ({"label": made.y}, {"predicted": made.cut}),
    "multiclass": ({"label": made.PETS[made.k]}, {"predicted": made.PETS[made.top]}),
    "multilabel": ({"labels": made.joined(made.has, "|")}, {"predicted": made.joined(made.given, "|")}),
    "label scores": ({"labels": made.joined(made.has, "|")}, made.per_class("p_{}", made.TAGS, made.chances)),
    "regression": ({"actual": made.price}, {"predicted": made.guess}),
    "clustering": ({"label": made.PETS[made.k]}, {"cluster": made.groups}),
    "text": ({"reference": made.sentences}, {"output": made.rewritten}),
}


def job(name):
    return load(read_path(shared(f"jobs/{name}.csv")))


def first_screen(predictions, settings=None):
    """The sentences above the main picture of the report."""
    blocks = Page("report", predictions, settings).blocks
    above = blocks[: [isinstance(each, b.Chart) for each in blocks].index(True)]
    sentences = [each for each in above if isinstance(each, b.Sentence)]
    return sentences[0].tone, Shown(" ".join(each.text for each in sentences))


@pytest.mark.parametrize("task", TASKS)
def test_the_headline_tells_a_good_model_from_the_same_one_shuffled(task):
    truth, outputs = TASKS[task]
    shuffled = {name: np.array(column)[OTHER] for name, column in outputs.items()}
    assert first_screen(loaded(truth | outputs))[0] == "better"
    tone, said = first_screen(loaded(truth | shuffled))
    assert tone != "better"
    assert re.match("The model (does no better|does worse|is not shown to do better) than", said)


@pytest.mark.parametrize(
    "columns",
    [
        {"label": made.y, "score": [0.3] * SIZE},
        {"label": made.PETS[made.k], "predicted": ["cat"] * SIZE},
        {"label": made.PETS[made.k], "cluster": [0] * SIZE},
        {"reference": made.sentences, "output": [made.sentences[0]] * SIZE},
    ],
)
def test_a_model_that_always_says_the_same_is_no_better(columns):
    assert first_screen(loaded(columns))[0] == "no-better"


def test_pure_clusters_of_one_row_each_do_not_pass():
    rows = loaded(
        {"label": made.PETS[made.k], "cluster": np.arange(SIZE)}, task="clustering", predicted=("cluster",)
    )
    tone, said = first_screen(rows)
    assert tone != "better"
    assert said.numbers("Shuffled groups of the same sizes put #") == [1]


def test_a_handful_of_rows_proves_nothing():
    assert first_screen(loaded({"label": [1, 0, 1, 0], "score": [0.9, 0.2, 0.4, 0.6]}))[0] == "unsure"


def test_the_default_margin_is_the_same_for_a_good_and_a_useless_model_and_says_where_it_is_from():
    for name, tone in (("houses", "better"), ("houses-shuffled", "no-better")):
        truth, given = job(name).truth, job(name).models[0].predicted
        found, said = first_screen(job(name))
        assert found == tone
        assert "so 40,000 is a default" in said
        assert said.numbers("misses by # on average. The model misses by #") == [
            np.abs(truth - np.median(truth)).mean(),
            sk.mean_absolute_error(truth, given),
        ]
    page = Page("present", job("houses"))
    assert "Say what is close enough" in page.text
    answered = page.after("Close enough means within", 25_000)
    assert "within 25,000 of the true value" in answered.text
    assert "default" not in answered.text


def test_a_model_that_aims_at_the_mean_of_mostly_zeros_is_not_called_useless():
    random = np.random.default_rng(0)
    risk = random.beta(0.3, 3, 5000)
    tone, said = first_screen(
        loaded({"actual": 999.5 * (random.random(5000) < risk), "predicted": 999.5 * risk}, task="regression")
    )
    assert (tone, "always guessing the mean" in said) == ("unsure", True)


def test_the_commonest_class_and_the_one_that_fails_are_on_the_first_screen():
    _, said = first_screen(job("tickets"))
    assert "Always answering “billing” gets 51% right, and the model 81%" in said
    assert "“refund” is recognised 2 times in 45" in said


def test_a_good_fraud_model_is_better_though_it_loses_on_accuracy_and_its_money_has_its_grounds():
    words = Wording(rows="orders", currency="$", per=100_000)
    settings = Settings(threshold="cost:10,150", tune_on=Filter("split", ("validation",)), wording=words)
    tone, said = first_screen(job("fraud"), settings)
    rows = pd.read_csv(shared("jobs/fraud.csv")).query("split == 'test'")
    own = np.where(rows.y_score >= 0.65489, 10 * (1 - rows.y_true), 150 * rows.y_true)
    reach = 1.959964 * own.std() * len(own) ** 0.5
    assert tone == "better"
    assert said.numbers("is $# per 100,000 orders, likely $# to $#") == [
        5 * (40_810 + each) for each in (0, -reach, reach)
    ]
    assert (
        "a false alarm costs $10 and a miss costs $150. Those costs chose the threshold as it was presented."
        in said
    )
    assert "more false alarms in one group by “group”" in said
    assert " C" not in said
    assert (
        Page("report", job("fraud"), settings).table("Where it was tuned")["Total cost per 100,000 orders"][
            "Where it was tuned"
        ]
        == 5 * 39_540
    )


def test_what_weakens_the_result_is_on_the_first_screen_in_the_presenters_words():
    settings = Settings(
        threshold="f1", filters=(Filter("visit", ("1", "2")),), wording=Wording(rows="visits")
    )
    _, said = first_screen(job("clinic"), settings)
    for caveat in (
        "chosen on these same visits",
        "only the visits where visit is 1 and 2",
    ):
        assert caveat in said
    assert not re.search(r"\brows?\b(?! adds up)|“0”", Page("report", job("clinic"), settings).text)


@pytest.mark.parametrize(
    ("unit", "side", "number", "written"),
    [
        ("$", "", "-47", "-$47"),
        ("%", "", "47", "47%"),
        ("km/h", "", "47", "47 km/h"),
        ("days", "", "1", "1 day"),
        ("ms", "", "1", "1 ms"),
        ("元", "", "47", "47元"),
        ("€", "after", "47", "47 €"),
        ("CHF", "before", "47", "CHF 47"),
    ],
)
def test_a_unit_goes_where_it_is_written(unit, side, number, written):
    assert Affixes.of(unit, side).around(number) == written


def test_one_of_a_thing_reads_rightly():
    plurals = ("patients", "companies", "boxes", "people", "rolls of film", "movies", "staff")
    assert [*map(singular, plurals)] == [
        "patient",
        "company",
        "box",
        "person",
        "roll of film",
        "movie",
        "staff",
    ]
    phrases = ("are spam", "will cancel", "default", "churned", "carry it")
    assert [agreeing(each, 1) for each in phrases] == [
        "is spam",
        "will cancel",
        "defaults",
        "churned",
        "carries it",
    ]


def test_the_slider_and_the_axes_have_the_unit():
    page = Page("report", job("houses"), Settings(wording=Wording(rows="trips", currency="km/h")))
    chart = page.chart("Error distribution")
    assert (
        page.all(b.Panel)[0].label == page.chart("Estimates within each margin").across == "Tolerance (km/h)"
    )
    assert (chart.across, chart.up) == ("Prediction minus truth (km/h)", "Trips")


def test_the_proposed_model_stands_beside_the_current_one():
    predictions, settings = sample("churn"), Settings(current="naive_bayes", costs=Costs(10.0, 120.0))
    assert (
        "in place of naive_bayes. boosting is better than naive_bayes"
        in first_screen(predictions, settings)[1]
    )
    table = Page("report", predictions, settings).table("Current: naive_bayes")
    for role, name in (("Current", "naive_bayes"), ("Proposed", "boosting")):
        _, fp, fn, tp = sk.confusion_matrix(predictions.truth, predictions.model(name).scores >= 0.5).ravel()
        shown = [
            row[f"{role}: {name}"] for key, row in table.items() if key == "Caught" or key.startswith("Total")
        ]
        assert shown == [tp, 10 * fp + 120 * fn]


def test_without_a_script_there_is_the_picture_and_no_empty_heading():
    html = report(evaluate(job("tickets"), Settings())).decode()
    still = html[html.index("<main>") : html.index("<script")]
    corners = [
        np.array(re.findall(r"\d+", each), int).reshape(-1, 2) for each in re.findall('points="(.+?)"', still)
    ]
    assert [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in (each.T for each in corners)] == [
        806,
        194,
        0,
    ]
    assert "does better than always answering" in still
    assert "be-plot" not in still
    assert not re.search(r"</h2><h2|</h\d></div>", still)


NAMES = (
    DisplayName("class", "churn", "Leaves"),
    DisplayName("model", "boosting", "New one"),
    DisplayName("column", "plan", "Contract"),
    DisplayName("column", "tenure_months", "Tenure"),
)


@pytest.mark.parametrize("page", sorted(PAGES.keys() - {"data", "present"}))
def test_display_names_hold_on_every_page_and_change_no_number(page):
    settings = Settings(filters=(Filter("plan", ("prepaid", "annual")),), costs=Costs(10.0, "tenure_months"))
    settings = settings.with_threshold("boosting", None, 0.3)
    plain, named = (drawn(page, sample("churn"), each) for each in (settings, replace(settings, names=NAMES)))
    assert not named.refusals
    assert re.findall(r"\d[\d.,]*", named.text) == re.findall(r"\d[\d.,]*", plain.text)
    assert not re.search(r"\bplan\b|tenure_months|churn\b(?!\.csv)|(?<!Scores: )boosting", named.text)


def test_a_control_under_display_names_writes_the_files_names_and_code_keeps_them():
    predictions, settings = sample("churn"), Settings(names=NAMES, costs=Costs(10.0, 120.0))
    evaluation = evaluate(predictions, settings)
    moved = edited(
        settings,
        lambda each: evaluation.set_threshold(each, 0.3).with_filter(Filter("Contract", ("annual",))),
    )
    assert (moved.threshold_for("boosting"), moved.filters[0].column) == (0.3, "plan")
    page = Page("decide", predictions, moved)
    made_file = next(each for each in page.all(b.Download) if each.file_name.endswith(".zip")).make()
    files = zipfile.ZipFile(io.BytesIO(made_file))
    assert b"Model: New one" in files.read("decision.txt")
    assert b'"boosting" >=' in files.read("rule.sql")
    assert parse_settings(files.read("settings.json")).threshold_for("boosting") == 0.3


def test_a_display_name_that_is_taken_is_refused():
    settings = Settings(names=(DisplayName("model", "boosting", "logistic"),))
    assert "Another model is called 'logistic'" in drawn("explore", sample("churn"), settings).refusals[0]


SCORED = {"label": made.y, "score": made.p}
LOPSIDED = np.repeat(["a", "b", "c"], [700, 150, 150])


@pytest.mark.parametrize(
    ("columns", "settings", "but"),
    [
        (SCORED, Settings(threshold=2.0), "But at the threshold presented it flags none of the cases."),
        (SCORED, Settings(costs=Costs(1, 1000)), "it costs more than flagging everyone."),
        (
            {"label": LOPSIDED, "predicted": np.where(np.arange(1000) < 500, "b", LOPSIDED)},
            Settings(),
            "overall, it is right less often.",
        ),
    ],
)
def test_a_headline_owns_up_to_a_loss_that_the_figures_under_it_show(columns, settings, but):
    tone, said = first_screen(loaded(columns), settings)
    assert (tone, said.startswith("The model does better"), but in said) == ("unsure", True, True)


def test_those_who_are_reviewed_are_neither_missed_nor_left_alone():
    evaluation = evaluate(loaded(SCORED), Settings(threshold=0.7, review_from=0.3))
    story, truth, scores = evaluation.task.story(evaluation), np.array(made.y) == 1, np.array(made.p)
    sizes = {group.name: size for group, size in zip(story.groups, story.now.sizes, strict=True)}
    assert sizes["Reviewed"] == np.sum((scores >= 0.3) & (scores < 0.7))
    assert sizes["Missed"] == np.sum(truth & (scores < 0.3))
    assert sum(sizes.values()) == SIZE


def test_weighted_counts_are_said_to_be_sums_of_weights():
    roles = Roles(weight="w")
    predictions = load(loaded(SCORED | {"w": np.linspace(1, 2, SIZE)}).table, roles)
    assert f"The {SIZE:,} rows are weighted by “w”" in first_screen(predictions, Settings(roles=roles))[1]


def test_a_saving_within_its_range_may_be_chance():
    useless = loaded({"label": made.y, "score": np.array(made.p)[OTHER]})
    assert (
        "so it may be chance" in first_screen(useless, Settings(threshold="cost:1,1", costs=Costs(1, 1.1)))[1]
    )


@pytest.mark.parametrize(
    ("area", "said"), [(0.49, "no skill often land there"), (0.3, "tend to score lower")]
)
def test_an_auc_under_a_half_is_blamed_on_a_mix_up_only_beyond_chance(area, said):
    # Every positive outranks just that share of the negatives.
    scores = np.concatenate([np.full(100, area - 0.005), np.arange(100) / 100])
    assert said in first_screen(loaded({"label": np.repeat([1, 0], 100), "score": scores}))[1]


def test_on_a_large_file_the_first_sentence_does_not_wait_for_the_headlines_interval(monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.random(120_000) < 0.3
    predictions = loaded({"label": truth * 1, "score": rng.normal(truth).round(2)})
    with monkeypatch.context() as patch:
        patch.delattr(Evaluation, "intervals")
        panel = story_panel(Presentation.of(evaluate(predictions, Settings())))
        assert panel.stops.row(panel.value)["lead"].startswith("It flags")
    (verdict,) = panel.blocks[1].build(silent)
    assert verdict.text.startswith("The model does better than flagging at random")
