"""A quick look for the words that head predictions, to tell a header from data and sheet from sheet."""

from collections.abc import Sequence

from dashboard.intake.headers import parse
from dashboard.intake.vocabulary import WEAK_CUES, Cue

JUDGED = 40
"""How many columns are enough to judge a row by."""
TRUTH = (Cue.TRUTH.value | Cue.LABEL.value | Cue.KIND.value) - WEAK_CUES
_OF_A_MODEL = Cue.PREDICTED.value | Cue.PROBABILITY.value | Cue.SCORE.value | Cue.LOGPROB.value
OUTPUT = _OF_A_MODEL - WEAK_CUES | {"cluster", "output"}
ROLE = TRUTH | OUTPUT
_ANY = ROLE | {"id", "rowid", "fold", "kfold"}


def header_words(cells: Sequence[str], words: frozenset[str] = _ANY) -> int:
    """How many cells are short and hold one of the words."""
    short = (cell for cell in cells[:JUDGED] if len(cell) <= 100 and len(cell.split()) <= 4)
    return sum(not words.isdisjoint(parse(cell).words) for cell in short)
