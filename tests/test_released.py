"""What the released docs promise to scripts, links and saved files must go on working.

The listings in `released/` hold only names that the user docs show. Never change or remove a line.
"""

import gc
import inspect
import json
import math
import os
import pkgutil
import re
import zipfile
from importlib.util import find_spec
from unittest import mock
from urllib.parse import parse_qsl

import pytest
import streamlit as st
from sklearn.metrics import confusion_matrix
from streamlit.testing.v1 import AppTest

from dashboard.settings import Option, Settings
from metrics.catalogue import for_task
from tests.command import run, scored
from tests.shared import ROOT, unavailable
from tests.task_files import sample
from tests.words.synthetic import TASKS, arguments, rows_of

RELEASED = ROOT / "tests/released"
SAVED = RELEASED / "settings.json"
QUICK = dict.fromkeys(TASKS, "accuracy") | {"regression": "mae", "clustering": "ari", "text": "exact_match"}
"""For each task, a metric whose interval takes little time."""


def lines(name):
    return (RELEASED / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def listing(name):
    """Parse lines of the form `label: word word word`."""
    return {label: set(words.split()) for label, words in (line.split(": ") for line in lines(name))}


def lost(released, present):
    return {label: gone for label, words in released.items() if (gone := words - set(present.get(label, ())))}


def still_takes(function, parameters):
    """Return whether every call with these parameters still means the same. A default of ... matches any."""
    old = inspect.signature(eval(f"lambda {parameters}: 0", vars(math).copy())).parameters
    old = {
        name: parameter for name, parameter in old.items() if parameter.kind != parameter.VAR_KEYWORD
    }  # It names no keyword.
    new = inspect.signature(function).parameters
    by_position = [name for name, parameter in old.items() if parameter.kind < parameter.KEYWORD_ONLY]
    required = {
        name
        for name, parameter in new.items()
        if parameter.default is parameter.empty and str(parameter)[0] != "*"
    }
    defaults = {
        name: parameter.default for name, parameter in old.items() if parameter.default is not parameter.empty
    }
    return (
        list(new)[: len(by_position)] == by_position
        and all(
            name in new and new[name].kind in (p.kind, p.POSITIONAL_OR_KEYWORD) for name, p in old.items()
        )
        and all(was is ... or repr(new[name].default) == repr(was) for name, was in defaults.items())
        and required <= old.keys() - defaults.keys()
    )


def test_every_function_takes_the_same_arguments():
    calls = (re.fullmatch(r"([\w.:]+)(?:\((.*)\))?", line).groups() for line in lines("python"))
    found = [(name, pkgutil.resolve_name(name), parameters) for name, parameters in calls]
    assert [name for name, it, given in found if given is not None and not still_takes(it, given)] == []


def test_every_task_has_its_metrics():
    assert (
        lost(listing("catalogue"), {task: [metric.key for metric in for_task(task)] for task in TASKS}) == {}
    )


@pytest.mark.parametrize("line", lines("flags"))
def test_a_command_accepts_its_flags_and_goes_on_to_look_for_the_file(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands, flags = line.split(": ")
    for command in commands.split(", "):
        status, _, message = run(*command.split()[1:], "absent.csv", *flags.split())
        assert (status, "'absent.csv'" in message, "usage" in message) == (2, True, False)


def test_the_command_tells_its_version():
    assert re.match(r"breakeven \d+\.\d+", run("--version")[1])


def test_the_server_gets_its_flags_and_nothing_that_would_override_the_environment():
    variables = {"ALLOWED_HOSTS": "example.com", "BASE_URL_PATH": "judge", "MAX_UPLOAD_SIZE": "200"}
    with (
        mock.patch.dict(os.environ, {f"STREAMLIT_SERVER_{name}": text for name, text in variables.items()}),
        mock.patch("socket.create_server"),
        mock.patch("streamlit.web.cli.main") as streamlit,
    ):
        run("--port", 8600, "--host", "0.0.0.0", "--no-browser")
    given = " ".join(streamlit.call_args.args[0])
    assert all(option in given for option in ("port=8600", "address=0.0.0.0", "headless=true"))
    assert not re.search("allowedHosts|baseUrlPath|maxUploadSize", given)


def objects(value, path):
    """Yield each JSON object with its path. The first item of a list stands for them all."""
    if isinstance(value, list) and value:
        yield from objects(value[0], f"{path}[]")
    elif isinstance(value, dict):
        yield path, value
        for key, item in value.items():
            yield from objects(item, f"{path}.{key}")


@pytest.mark.parametrize("task", TASKS)
def test_the_json_has_its_keys(task, tmp_path):
    file = arguments(task, tmp_path)
    present = dict(objects(scored(*file), task))
    present |= objects(scored(*file, "--intervals", "--metric", QUICK[task]), f"{task} --intervals")
    assert (
        lost({path: keys for path, keys in listing("json").items() if path.startswith(task)}, present) == {}
    )


def app():
    return AppTest.from_file(str(ROOT / "dashboard/app.py"), default_timeout=60)


def test_every_page_is_at_its_address():
    with mock.patch("streamlit.navigation", side_effect=lambda *_, **__: st.stop()) as navigation:
        app().run()
    addresses = {f"/{page.url_path}" for page in navigation.call_args.args[0]}
    assert set(lines("addresses")) - addresses == set()


@pytest.mark.parametrize("query", lines("links"))
def test_a_link_opens_the_view_that_has_that_link(query):
    opened = app()
    opened.query_params.update(parse_qsl(query))
    sent = [json.loads(component.proto.json or "{}") for component in opened.run().get("bidi_component")]
    (address,) = (data["query"] for data in sent if "query" in data)
    assert set(parse_qsl(address)) >= set(parse_qsl(query))


def test_every_sample_that_a_link_can_name_is_there():
    assert {key: {sample(key).task} for key in listing("samples")} == listing("samples")


@pytest.mark.parametrize(
    ("variable", "reference", "metric"),
    [
        ("BREAKEVEN_ENCODER", "snow fell", "bertscore"),
        ("BREAKEVEN_MULTILINGUAL_ENCODER", "下雪了", "bertscore"),
        ("BREAKEVEN_LANGUAGE_MODEL", "snow fell", "perplexity"),
    ],
)
def test_the_environment_names_the_models(variable, reference, metric, monkeypatch, tmp_path):
    if not find_spec("torch"):
        unavailable("this needs the text extra")
    hub = mock.Mock(side_effect=ConnectionError)
    monkeypatch.setattr("huggingface_hub.snapshot_download", hub)
    (tmp_path / "texts.csv").write_text(f"reference,output\n{reference},it snowed\n", encoding="utf-8")
    command = ["score", tmp_path / "texts.csv", "--task=text", "--metric", metric]
    monkeypatch.setenv(variable, "nobody/mine")
    run(*command)
    assert {call.args[0] for call in hub.call_args_list} == {"nobody/mine"}
    if "ENCODER" in variable:
        monkeypatch.setenv(f"{variable}_LAYER", "last")
        assert f"{variable}_LAYER 'last'" in run(*command)[2]


ROWS = rows_of("binary").assign(id=lambda rows: rows.index, größe=lambda rows: rows.index % 3 + 1, n=2)


@pytest.fixture
def untidy(tmp_path):
    """Two files that take every one of the saved reading settings, as the command's arguments."""
    dialect = {"sep": ";", "decimal": ",", "index": False}
    ROWS[["id", "blunt"]][::-1].to_csv(tmp_path / "b.csv", **dialect)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, part in (("train.csv", ROWS[:50]), ("test.csv", ROWS)):
            archive.writestr(name, part.drop(columns="blunt").to_csv(**dialect).encode("cp850"))
    return [tmp_path / "a.zip", "--with", tmp_path / "b.csv"]


def test_saved_settings_give_their_numbers(untidy):
    result = scored(*untidy, "--settings", SAVED)
    kept = ROWS.query("region in ('east', 'north', 'west') and 11 <= id <= 390")
    assert (result["rows"], result["positive"]) == (len(kept), "well")
    for name, flagged in (("sharp", kept.sharp <= 0.25), ("blunt", kept.blunt >= 0.6)):
        counts = confusion_matrix(kept.truth == "well", flagged, sample_weight=kept.größe * kept.n).ravel()
        assert [result["models"][name]["metrics"][key] for key in ("tn", "fp", "fn", "tp")] == list(counts)
        assert result["models"][name]["cost"] == counts @ [-1, 5, 100, -20]


def test_the_flags_do_what_the_saved_settings_do(untidy):
    flags = """--sheet test.csv --encoding cp850 --delimiter ; --decimal , --header --join-on id --task binary
        --truth truth --score sharp --score blunt --positive well --weight größe --count n --flip sharp
        --where region=east|north|west --where id=11..390 --threshold 0.6"""
    given, saved = (scored(*untidy, *options)["models"] for options in (flags.split(), ["--settings", SAVED]))
    assert given["blunt"]["metrics"] == saved["blunt"]["metrics"]
    assert given["sharp"]["metrics"]["roc_auc"] == saved["sharp"]["metrics"]["roc_auc"]


def test_saved_settings_give_the_report_its_words(untidy, tmp_path):
    assert run("report", *untidy, "--settings", SAVED, "-o", tmp_path / "report.html")[0] == 0
    report, saved = (path.read_text(encoding="utf-8") for path in (tmp_path / "report.html", SAVED))
    words = [*json.loads(saved)["wording"].values(), "Cautious plan", "this model (blunt)", "region is"]
    assert [word for word in words if word not in report] == []


def test_every_saved_option_is_still_declared_with_its_choices():
    for path in (ROOT / "dashboard").rglob("*.py"):
        if "Option(" in path.read_text(encoding="utf-8"):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            pkgutil.resolve_name(module.removesuffix(".__init__"))
    gc.unfreeze()  # The app freezes what is alive when it starts, and that is then not listed.
    declared = {option.key: option for option in gc.get_objects() if type(option) is Option}
    saved = json.loads(SAVED.read_bytes())["options"]
    del saved["abstain_below:sharp"]  # Declared for each model as it is met; words/test_explore.py sets it.
    assert {key: Settings(options=tuple(saved.items())).get(declared[key]) for key in saved} == saved
    assert lost(listing("choices"), {key: option.choices for key, option in declared.items()}) == {}
