"""What a header says, whether it is written `y_true`, `yTrue`, `ytrue`, `.pred_x` or `真实标签`."""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import count

from dashboard.intake.vocabulary import CUE_PREFIXES, CUE_SUFFIXES, ROLE_CUES, Cue

_CUE_OF = {word: cue for cue in Cue for word in cue.value}
_LATIN = r"pH(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_WORD = re.compile(_LATIN + r"|[^\W\d_A-Za-z]+")
_PIECE = re.compile(_LATIN + r"|\S")
_CJK = "\u3040"
"""From here on, scripts do not part their words with spaces."""
_CHINESE = re.compile(f"({'|'.join(sorted((w for w in _CUE_OF if w >= _CJK), key=len, reverse=True))})")
_STROKED = str.maketrans("łŁøØđĐı", "lLoOdDi")
"""Latin letters that Unicode does not part into a letter and an accent."""
_LONGEST_WORD = 30
_MOST_PIECES = 40


@dataclass(frozen=True)
class Header:
    words: tuple[str, ...]
    cues: frozenset[Cue]
    stem: frozenset[str]
    """The words that do not name a role: `rf` in `rf_pred_proba`, `price` in `Actual Price`."""

    def says(self, *cues: Cue) -> bool:
        return not self.cues.isdisjoint(cues)

    def says_only(self, *cues: Cue) -> bool:
        """Whether, numbers apart, every word of the stem is one of these cues."""
        return all(word.isdigit() or _CUE_OF.get(word) in cues for word in self.stem)


def parse(text: str) -> Header:
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", text.translate(_STROKED)) if not unicodedata.combining(c)
    )
    words: list[str] = []
    for word in map(str.casefold, _WORD.findall(unicodedata.normalize("NFC", plain))):
        joined = _known(words[-1] + word) if words else None
        # Two letters are a word only where they touch, as in `xG` and not in `p_r3`.
        if joined and joined != words[-1] and (len(joined) > 2 or joined in plain.casefold()):
            words[-1] = joined
        else:
            words += _parts(word)
    cues = frozenset(_CUE_OF[word] for word in words if word in _CUE_OF)
    return Header(tuple(words), cues, frozenset(w for w in words if _CUE_OF.get(w) not in ROLE_CUES))


def squeeze(text: str) -> str:
    """The text without case or spaces, for comparing what people type."""
    return "".join(text.casefold().split())


def bare(text: str) -> str:
    """The letters and digits alone, for comparing names that a tool has made safe."""
    return re.sub(r"[\W_]+", "", text.casefold())


def unique_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else the first of `name (2)`, `name (3)`, ... that is not taken."""
    numbered = (f"{name} ({copy})" if copy > 1 else name for copy in count(1))
    return next(each for each in numbered if each not in taken)


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Every run of whole words and signs in the text, as its start and end."""
    pieces = [match.span() for match in _PIECE.finditer(text)]
    if len(pieces) > _MOST_PIECES:
        pieces = pieces[: _MOST_PIECES // 2] + pieces[-_MOST_PIECES // 2 :]
    return ((start, end) for i, (start, _) in enumerate(pieces) for _, end in pieces[i:])


def _known(word: str) -> str | None:
    singulars = (word, re.sub("ies$", "y", word), word.removesuffix("s"), word.removesuffix("es"))
    return next((form for form in singulars if form in _CUE_OF and (form == word or len(form) > 2)), None)


def _parts(word: str) -> list[str]:
    if not word.isascii():
        return [part for part in _CHINESE.split(word) if part]
    if word.isdigit() or len(word) > _LONGEST_WORD:
        return [word]
    if parts := _run_together(word) or (word[0] == "y" and _run_together(word[1:], ["y"])):
        return parts
    for cue in CUE_PREFIXES:
        if word.startswith(cue):
            return [cue, word.removeprefix(cue)]
    return next(([word.removesuffix(cue), cue] for cue in CUE_SUFFIXES if word.endswith(cue)), [word])


def _run_together(word: str, before: list[str] | None = None) -> list[str] | None:
    """The word as a chain of known ones. Short words occur by chance, so they do not start a chain."""
    before = before or []
    if known := _known(word):
        return [*before, known]
    for cut in range(len(word) - 2, 2, -1):
        if word[:cut] in _CUE_OF and (parts := _run_together(word[cut:], [*before, word[:cut]])):
            return parts
    return None
