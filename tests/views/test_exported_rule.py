"""The exported SQL and Python give the page's decision for every row of many awkward files."""

import csv
import io
import sqlite3
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy.special import expit, logit, softmax

from dashboard.evaluation.deployment import as_deployed, per_row_evaluation
from dashboard.intake import load
from dashboard.settings import Roles, Settings
from dashboard.tasks.registry import evaluate
from dashboard.views.decide.rule_code.building import decision_rule
from dashboard.views.decide.rule_code.python import as_python
from dashboard.views.decide.rule_code.sql import as_sql
from metrics.costs import Costs
from tests.databases import in_duckdb, in_sqlite
from tests.reading import read_bytes, read_path
from tests.shared import shared

ROWS = 160
MISSING = ["", "NaN", "NA", " n/a ", "null", "#DIV/0!", "-", "?", ".", "None", "\\N", "—"]
HEADERS = ["{}", " {} ", "{} ", "model  {}", "{}\"; DROP TABLE predictions; -- '", "{}\u00a0", "{} 100%\\"]
TO_GERMAN, TO_WIDE = str.maketrans(".,", ",."), str.maketrans("0123456789.", "０１２３４５６７８９．")
SCORE_FORMATS = {
    "17 digits": repr,
    "two decimals": "{:.2f}".format,
    "exponent": "{:.18E}".format,
    "padded": "  {:.3f}\t".format,
    "percent": "{:.1%}".format,
    "long percent": lambda p: f"{100 * p:.3e} %" if p < 0.2 else f"{100 * p!r}%",
    "decimal comma": lambda p: f"{p:.3f}".translate(TO_GERMAN),
    "full width": lambda p: f"{p:.2f}".translate(TO_WIDE),
    "tensor": "tensor({:.4f}, device='cuda:0')".format,
    "float64": np.float64,
    "float32": np.float32,
    "short float32": lambda p: np.float32(round(p, 2)),
}
SIGNED_FORMATS = {
    "accounting": lambda x: f"${x * 900:,.2f}" if x >= 0 else f"(${-x * 900:,.2f})",
    "trailing minus": lambda x: f"{abs(x):.1f}{'-' * (x < 0)}",
    "minus sign": lambda x: f"{x:.2f}".replace("-", "−"),
    "infinite": lambda x: "Infinity" if x > 3 else "-inf" if x < -3 else repr(x),
    "infinity sign": lambda x: "∞" if x > 3 else "-∞" if x < -3 else f"{x:.1f}",
    "infinite float32": lambda x: np.float32(x * np.inf if abs(x) > 3 else x),
    "integer": lambda x: str(round(10 * x)),
}
AMOUNT_FORMATS = ["{:.0f}".format, "${:,.2f}".format, "{:,.2f}\u00a0€".format]
COSTS = [Costs(8, "amount"), Costs("2+0.01*amount", "0.3*amount", 1, -0.5)]
METHODS = [None, "sigmoid", "isotonic"]


@dataclass(frozen=True)
class Case:
    """A file's cells and how to evaluate it. A column is all text, or all numpy numbers."""

    columns: dict[str, list]
    roles: Roles
    settings: Settings
    costs: Costs | None = None
    delimiter: str = ","

    @property
    def table(self):
        arrays = {
            name: pa.array(cells if isinstance(cells[0], str) else np.array(cells))
            for name, cells in self.columns.items()
        }
        return pa.table({"row": np.arange(ROWS), **arrays})

    def read(self):
        if not all(isinstance(cells[0], str) for cells in self.columns.values()):
            parquet.write_table(self.table, buffer := io.BytesIO())
            return read_bytes(buffer.getvalue(), "rows.parquet")
        writer = csv.writer(text := io.StringIO(), delimiter=self.delimiter)
        writer.writerows([self.columns, *zip(*self.columns.values(), strict=True)])
        return read_bytes(text.getvalue().encode(), "rows.csv")


def pick(rng, options):
    return options[rng.integers(len(options))]


def written(rng, values, write):
    """Format the values, and replace a few with missing ones."""
    cells = [write(value) for value in values.tolist()]
    for row in rng.choice(np.arange(20, ROWS), 6):
        cells[row] = pick(rng, MISSING) if isinstance(cells[0], str) else type(cells[0])("nan")
    return cells


def amounts_like(rng, scores):
    """Return amounts in the scores' style. Some make the expected saving 0 at a score such as 0.2."""
    amounts = rng.choice([8, 12, 24, 32, 72, 1234, 1.125, 1_234_567], ROWS).tolist()
    if not isinstance(scores[0], str):
        return [*map(type(scores[0]), amounts)]
    if "," in scores[0] and "(" not in scores[0] and "$" not in scores[0]:
        return [f"{amount:,}".translate(TO_GERMAN) for amount in amounts]
    return [*map(pick(rng, AMOUNT_FORMATS), amounts)]


def binary_case(rng, style, method):
    is_signed = style in SIGNED_FORMATS
    truth = rng.random(ROWS) < 0.4
    z = rng.normal(2.0 * truth - 1, 1.5) * pick(rng, [1, 1, -1])
    cells = written(rng, z if is_signed else expit(z), (SCORE_FORMATS | SIGNED_FORMATS)[style])
    header = pick(rng, HEADERS).format("score")
    name = " ".join(header.split())
    columns = {
        "label": [*map(str, truth.astype(int))],
        header: cells,
        pick(rng, HEADERS[:3]).format("amount"): amounts_like(rng, cells),
    }
    roles = Roles("binary", ("label",), (), (name,), positive="1", flipped=pick(rng, [(), (), (name,)]))
    costs = pick(rng, [None, *COSTS]) if method or not is_signed else None
    return Case(columns, roles, Settings(calibrate=method), costs, ";" if style == "decimal comma" else ",")


def two_column_case(rng, style, method):
    truth, write = rng.random(ROWS) < 0.4, SCORE_FORMATS[style]
    columns = {
        "label": [*map(str, truth.astype(int))],
        "logit_0": written(rng, rng.normal(size=ROWS), write),
        "logit_1 ": written(rng, rng.normal(2.0 * truth - 1), write),
    }
    return Case(columns, Roles(), Settings(calibrate=method))


def confidence_case(rng, style, method):
    truth = rng.random(ROWS) < 0.4
    p, names = expit(rng.normal(2.0 * truth - 1)), np.array(pick(rng, [["0", "1"], ["no", "yes, it's"]]))
    columns = {
        "label": names[truth.astype(int)].tolist(),
        "predicted": names[(p > 0.5).astype(int)].tolist(),
        "confidence": written(rng, np.maximum(p, 1 - p), SCORE_FORMATS[style]),
    }
    roles = Roles("binary", ("label",), ("predicted",), ("confidence",), positive=str(names[1]))
    return Case(columns, roles, Settings(calibrate=method, model=None if method else "confidence"))


def multiclass_case(rng, style, method, *, has_logits=False):
    truth = rng.integers(3, size=ROWS)
    z = rng.normal(1.5 * np.eye(3)[truth])
    values = z if has_logits else softmax(z, axis=1)
    if style == "two decimals" and not has_logits:
        values = np.array([rng.multinomial(10, row) for row in values]) / 10
    names = ("cat", "dog", "owl")
    scores = {
        f"{'logit' if has_logits else 'p'}_{name}": written(rng, column, SCORE_FORMATS[style])
        for name, column in zip(names, values.T, strict=True)
    }
    columns = {"label": [names[code] for code in truth], **scores}
    columns["amount"] = amounts_like(rng, next(iter(scores.values())))
    costs = pick(rng, [None, COSTS[0]]) if method else None
    return Case(columns, Roles(), Settings(calibrate=method, label="dog"), costs)


def logits_case(rng, style, method):
    return multiclass_case(rng, style, method, has_logits=True)


def multilabel_case(rng, style, method):
    columns = {}
    for name in ("cat", "dog", "owl"):
        truth = rng.random(ROWS) < 0.4
        columns[f"true_{name}"] = [*map(str, truth.astype(int))]
        columns[f"p_{name}"] = written(rng, expit(rng.normal(2.0 * truth - 1)), SCORE_FORMATS[style])
    return Case(columns, Roles(), Settings(calibrate=method, label="dog"))


KINDS = [
    *((binary_case, style, method) for style in SCORE_FORMATS | SIGNED_FORMATS for method in METHODS),
    *(
        (make, style, method)
        for make in (two_column_case, confidence_case, multiclass_case, logits_case, multilabel_case)
        for style in ("17 digits", "two decimals", "float32")
        for method in (METHODS + ["temperature"] * (make in (multiclass_case, logits_case)))
    ),
]
kinds = pytest.mark.parametrize(
    "seed", range(len(KINDS)), ids=[f"{make.__name__}, {style}, {method}" for make, style, method in KINDS]
)


def page_decisions(evaluation):
    scores, edge = as_deployed(evaluation).scores, evaluation.review_from
    reviewed = scores >= (np.inf if edge is None else edge)
    return np.where(scores >= evaluation.threshold, "flag", np.where(reviewed, "review", "pass")).tolist()


@cache
def evaluated(seed):
    """Return a file and its evaluation, whose threshold and review band start exactly at some rows."""
    make, style, method = KINDS[seed % len(KINDS)]
    case = make(rng := np.random.default_rng(seed), style, method)
    evaluation = evaluate(load(case.read(), case.roles), case.settings).for_selected_class
    if case.costs:
        evaluation = per_row_evaluation(evaluation, case.costs)
    scores = as_deployed(evaluation).scores
    finite = scores[np.abs(scores) < 1e100]
    edge, threshold = np.sort(rng.choice(finite, 2)).tolist()
    edge = pick(rng, [edge, edge, float(finite.min())])
    evaluation = evaluation.with_threshold(pick(rng, [0.0, threshold]) if case.costs else threshold)
    return case, evaluation.with_settings(replace(evaluation.settings, review_from=edge))


def loadings(case, evaluation):
    """Yield the table as it is written, and with its formatted numbers converted and its headers trimmed."""
    yield (table := case.table)
    converted = {}
    for header in table.column_names:
        column = evaluation.predictions.table.columns.get(" ".join(header.split()))
        converted[header.strip()] = (
            column.numbers().values if column and column.kind == "number" else table[header]
        )
    yield pa.table(converted)


def check(evaluation, decisions, calibrated):
    rows = evaluation.table_rows
    assert [decisions[row] for row in rows] == page_decisions(evaluation)
    model = as_deployed(evaluation).model
    model = model.source if model.expected_costs else model
    if model.calibrator:
        assert [calibrated[row] for row in rows] == pytest.approx(model.scores, abs=1e-6)
    if evaluation.predictions.label is None:  # Otherwise a row may lack only another class's score.
        assert [row for row, decision in enumerate(decisions) if decision is not None] == rows.tolist()


@kinds
def test_the_sql_gives_the_decisions_of_the_page(seed, database):
    case, evaluation = evaluated(seed)
    query = as_sql(decision_rule(evaluation))
    for table in loadings(case, evaluation):
        result = database(query, table)
        assert result["row"] == [*range(ROWS)]
        check(evaluation, result["decision"], result.get("calibrated_score"))


def python_rule(evaluation):
    exec(as_python(decision_rule(evaluation)), module := {})
    return module


@kinds
def test_the_python_gives_the_decisions_of_the_page(seed):
    case, evaluation = evaluated(seed)
    module = python_rule(evaluation)
    as_numpy = [dict(zip(case.columns, row, strict=True)) for row in zip(*case.columns.values(), strict=True)]
    for rows in (as_numpy, *(table.to_pylist() for table in loadings(case, evaluation))):
        calibrated = [*map(module["calibrated_score"], rows)] if "calibrated_score" in module else None
        check(evaluation, [*map(module["decide"], rows)], calibrated)


def at_threshold(scores, threshold, **other_columns):
    table = pa.table({"label": np.arange(len(scores)) % 2, "score": scores, **other_columns})
    parquet.write_table(table, buffer := io.BytesIO())
    roles = Roles("binary", ("label",), (), ("score",), positive="1")
    return table, evaluate(
        load(read_bytes(buffer.getvalue(), "a.parquet"), roles), Settings(threshold=threshold)
    )


@pytest.mark.parametrize("threshold", [0.7, 0.1, 0.5, 0.10000000075, 0.699999995, -0.3, 0.0, 123456.7, 3e-9])
def test_every_float32_near_the_threshold_is_decided_as_its_shortest_decimal(threshold, database):
    _, evaluation = at_threshold(np.float32([-1, 0.2, 0.4, 9]), threshold)
    rule, step = decision_rule(evaluation), np.spacing(np.float32(abs(threshold)))
    neighbours = np.float32(threshold) + np.arange(-4, 5, dtype=np.float32) * step
    expected = ["flag" if float(str(value)) >= threshold else "pass" for value in neighbours]
    assert database(as_sql(rule), pa.table({"score": neighbours}))["decision"] == expected
    for form in (float, str):
        assert [python_rule(evaluation)["decide"]({"score": form(x)}) for x in neighbours] == expected
    assert threshold - rule.cutoffs["flag"].sql_value <= step / 2


def test_a_short_threshold_on_doubles_is_not_lowered(database):
    _, evaluation = at_threshold([0.1, 0.3, 0.4, 0.9], 0.3)
    table = pa.table({"score": [np.nextafter(0.3, 0), 0.3]})
    assert database(as_sql(decision_rule(evaluation)), table)["decision"] == ["pass", "flag"]


def test_sqlite_flags_the_row_whose_score_is_the_threshold_even_if_it_misreads_the_digits():
    values = np.random.default_rng(0).random(50_000).tolist()
    parse = sqlite3.connect(":memory:")
    misread = [x for x in values if parse.execute("SELECT CAST(? AS REAL)", [repr(x)]).fetchone() != (x,)]
    parse.close()
    for score in (*misread[:6], values[0]):
        table, evaluation = at_threshold([0.0, score, score - 1e-14, 1.0], score)
        as_text = pa.table({"score": [*map(repr, table["score"].to_pylist())]})
        for loaded in (table, as_text):
            assert in_sqlite(as_sql(decision_rule(evaluation)), loaded)["decision"] == ["pass", "flag"] * 2


def test_decimals_from_a_file_may_be_stored_as_real_or_numeric(database):
    texts = ["0.69", "0.70", "0.10", "0.71"]
    _, evaluation = at_threshold(texts, 0.7)
    for cells in (np.float32(texts), [*map(Decimal, texts)]) if database is not in_sqlite else [texts]:
        assert database(as_sql(decision_rule(evaluation)), pa.table({"score": cells}))["decision"] == (
            ["pass", "flag"] * 2
        )


@pytest.mark.parametrize("method", METHODS)
def test_extreme_scores_neither_overflow_nor_underflow(method, database):
    scores = np.append(expit(np.linspace(-3, 3, 40)), [0, 5e-324, 1e-310, 1 - 1e-16, 1])
    table, evaluation = at_threshold(scores, None, amount=np.full(len(scores), 0.01))
    evaluation = evaluate(evaluation.predictions, Settings(calibrate=method))
    evaluation = per_row_evaluation(evaluation, Costs(0.01, "amount"))
    assert database(as_sql(decision_rule(evaluation)), table)["decision"] == page_decisions(evaluation)


def test_a_long_isotonic_map_is_interpolated_on_new_scores(database):
    rng = np.random.default_rng(0)
    scores = rng.random(20_000)
    lines = (f"{int(y)},{x}\n" for y, x in zip(rng.random(len(scores)) < scores, logit(scores), strict=True))
    predictions = load(read_bytes(("label,score\n" + "".join(lines)).encode(), "a.csv"))
    evaluation = evaluate(predictions, Settings(calibrate="isotonic", threshold=0.5))
    fitted = evaluation.model.calibrator
    new = np.concatenate([fitted.scores, np.convolve(fitted.scores, [0.3, 0.7], "valid"), [-99, 99]])
    expected = np.interp(new, fitted.scores, fitted.probabilities)
    result = database(as_sql(decision_rule(evaluation)), pa.table({"score": [*new, None]}))
    assert len(fitted.scores) > 64
    assert result["calibrated_score"] == pytest.approx([*expected, None], abs=1e-10)
    assert result["decision"] == [*np.where(expected >= 0.5, "flag", "pass"), None]


def test_a_missing_column_is_an_error_and_not_a_decision():
    _, evaluation = at_threshold([0.1, 0.3, 0.4, 0.9], 0.3)
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(as_sql(decision_rule(evaluation)), pa.table({"other": [0.5]}))
    with pytest.raises(KeyError, match="score"):
        python_rule(evaluation)["decide"]({"other": 0.5})


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, "", "NA", "unheard of"])
def test_the_python_gives_no_decision_for_a_missing_score(missing):
    _, evaluation = at_threshold([0.1, 0.3, 0.4, 0.9], 0.3)
    assert python_rule(evaluation)["decide"]({"score": missing}) is None


def test_the_added_columns_do_not_repeat_those_of_the_file():
    table, evaluation = at_threshold([0.1, 0.9], 0.3, Decision=["old", "old"], _score=[7, 7])
    result = in_duckdb(as_sql(decision_rule(evaluation)), table)
    assert (result["Decision"], result["breakeven_decision"]) == (["old", "old"], ["pass", "flag"])


@pytest.mark.parametrize("line", ["{}, {}\n", "{} , {} \n", '{}," {} "\n', "{},{} \r\n"])
def test_a_padded_file_works_as_duckdb_pandas_and_the_csv_module_load_it(line, tmp_path):
    rows = [("label", "score"), (0, 0.2), (1, 0.8), (0, 0.4), (1, 0.5)]
    (path := tmp_path / "a.csv").write_text("".join(line.format(*row) for row in rows), newline="")
    evaluation = evaluate(load(read_path(path)), Settings(threshold=0.5))
    query, expected = as_sql(decision_rule(evaluation)), ["pass", "flag"] * 2
    assert in_duckdb(query, duckdb.read_csv(path).to_arrow_table())["decision"] == expected
    assert in_sqlite(query, pa.Table.from_pandas(pd.read_csv(path)))["decision"] == expected
    with path.open(newline="") as file:
        assert [*map(python_rule(evaluation)["decide"], csv.DictReader(file))] == expected


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("percent-signs.csv", Settings(threshold="f1")),
        ("payments.csv", Settings(threshold="expected:8,amount")),
        ("payments.csv", Settings(threshold="expected:8,amount", calibrate="isotonic")),
        (
            "cross-validation.csv",
            Settings(threshold="f1", calibrate="isotonic", model="nb_proba (calibrated)"),
        ),
    ],
)
def test_files_from_real_jobs_give_the_decisions_of_the_page(file, settings, database):
    evaluation = evaluate(load(read_path(path := shared(f"jobs/{file}"))), settings)
    decisions = database(as_sql(decision_rule(evaluation)), duckdb.read_csv(path).to_arrow_table())[
        "decision"
    ]
    assert [decisions[row] for row in evaluation.table_rows] == page_decisions(evaluation)
