"""The data and settings that the app opens with. The launcher sets them, and a browser cannot."""

from dataclasses import dataclass, field

from dashboard.intake.source import DataSource
from dashboard.settings import Settings


@dataclass
class Start:
    source: DataSource | None = None
    settings: Settings = field(default_factory=Settings)


START = Start()
