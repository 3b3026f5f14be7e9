"""The control that replaces a verdict's default tolerance."""

from dashboard.display import formatting
from dashboard.display.blocks import TextBox
from dashboard.settings import FLAGS, Settings


def tolerance_box(label: str, flag: str, settings: Settings, hint: str) -> TextBox:
    """Return a box for the tolerance that `flag` sets. Emptying it restores the default."""
    field = FLAGS[flag]

    def apply(settings: Settings, text: str) -> Settings:
        return field.set(settings, field.parse(text.strip()) if text.strip() else None)

    value = "" if (tolerance := field.get(settings)) is None else formatting.exact(tolerance)
    return TextBox(label, value, apply, placeholder="Default", hint=f"{hint} Leave it empty for the default.")
