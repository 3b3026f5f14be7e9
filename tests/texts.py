"""Small files of generated text, read as the app reads them."""

import json

from dashboard.intake import load
from dashboard.settings import Roles
from tests.reading import read_bytes


def texts_of(**columns):
    """Predictions from columns, whose rows are numbered from 1."""
    rows = (dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True))
    return load(read_bytes(json.dumps(list(rows)).encode(), "texts.json"), Roles(task="text"))
