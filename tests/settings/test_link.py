from dashboard.settings import Settings
from dashboard.settings.link import from_query, to_query
from tests.settings.test_file import FULL


def test_a_link_carries_the_model_its_threshold_the_metrics_and_the_filter():
    back = from_query(to_query(FULL, "logistic"), Settings(), "boosting")
    assert (back.model, back.metrics, back.filters) == (FULL.model, FULL.metrics, FULL.filters)
    assert back.threshold_for("logistic") == 0.1 + 0.2


def test_a_link_keeps_a_labels_own_threshold_apart_from_the_shared_one():
    shared = Settings(label="art").with_threshold("forest", None, 0.3)
    for settings in (shared, shared.with_threshold("forest", "art", 0.6)):
        assert from_query(to_query(settings, "forest"), Settings(), "forest") == settings


def test_a_link_holds_only_what_was_changed():
    assert to_query(Settings(), "forest") == {}
    assert to_query(Settings(metrics=(), threshold=2.0), "forest") == {"metrics": "", "threshold": "2"}
