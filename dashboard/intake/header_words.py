"""A quick count of typical header words, used to find the header row and to choose between sheets."""

from collections.abc import Sequence

from dashboard.intake.headers import parse
from dashboard.intake.vocabulary import WEAK_CUES, Cue

MAX_COLUMNS_CHECKED = 40
"""The number of leading cells that are checked to classify a row."""
TRUTH_WORDS = (Cue.TRUTH.value | Cue.LABEL.value | Cue.KIND.value) - WEAK_CUES
_MODEL_WORDS = Cue.PREDICTED.value | Cue.PROBABILITY.value | Cue.SCORE.value | Cue.LOGPROB.value
OUTPUT_WORDS = _MODEL_WORDS - WEAK_CUES | {"cluster", "output"}
ROLE_WORDS = TRUTH_WORDS | OUTPUT_WORDS
_ALL_WORDS = ROLE_WORDS | {"id", "rowid", "fold", "kfold"}


def count_header_cells(cells: Sequence[str], words: frozenset[str] = _ALL_WORDS) -> int:
    """Count the short cells that contain at least one of `words`."""
    short = (cell for cell in cells[:MAX_COLUMNS_CHECKED] if len(cell) <= 100 and len(cell.split()) <= 4)
    return sum(not words.isdisjoint(parse(cell).words) for cell in short)
