"""What the app opens on. Only whoever starts it can set that, and never a visitor."""

from dataclasses import dataclass, field

from dashboard.intake.source import DataSource
from dashboard.settings import Settings


@dataclass
class Start:
    source: DataSource | None = None
    settings: Settings = field(default_factory=Settings)


START = Start()
