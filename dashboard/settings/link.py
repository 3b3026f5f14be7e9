"""The settings of a sample as a URL query, so that a view can be shared as a link."""

from collections.abc import Mapping

from dashboard.settings.values import FIELDS, Settings, read_threshold

_LINKED = {field.spec.link: field for field in FIELDS if field.spec.link}


def to_query(settings: Settings, model: str) -> dict[str, str]:
    """Encode the settings that differ from the defaults, with the thresholds of `model` only."""
    query = {}
    for key, field in _LINKED.items():
        if (value := field.get(settings)) != field.get(Settings()):
            query[key] = field.spec.separator.join(map(str, value)) if field.repeats else str(value)
    shared, for_label = settings.threshold_for(model), settings.threshold_for(model, settings.label)
    for key, threshold in (
        ("threshold", shared),
        ("label_threshold", for_label if for_label != shared else None),
    ):
        if threshold is not None:
            query[key] = threshold if isinstance(threshold, str) else str(threshold).removesuffix(".0")
    return query


def from_query(query: Mapping[str, str], settings: Settings, first_model: str) -> Settings:
    """Apply a query to a sample's initial `settings`. `first_model` is the sample's first model."""
    for key, field in _LINKED.items():
        if key in query:
            given = filter(None, query[key].split(field.spec.separator)) if field.repeats else query[key]
            settings = field.set(settings, field.parse(given))
    model = settings.model or first_model
    for key, label in (("threshold", None), ("label_threshold", settings.label)):
        if key in query:
            settings = settings.with_threshold(model, label, read_threshold(query[key]))
    return settings
