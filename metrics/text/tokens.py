"""Tokenisation: sacreBLEU's tokenisers for BLEU, and Unicode word splitting for ROUGE."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Burmese, Khmer and Japanese kana, which, like Han, have no spaces between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uff66-\uff9f"
# The characters that sacreBLEU's `zh` actually splits. Its table is meant to list two blocks beyond U+FFFF,
# but matches U+2001..U+2A6D (dashes, curly quotes, symbols) instead. Published scores depend on that.
_ZH_SPLIT_CHARACTER = re.compile(
    "([\u2001-\u2a6d\u2e80-\u2fdf\u2ff0-\u303f\u3100-\u312f\u31a0-\u31ef\u3200-\u4db5\u4e00-\u9fbb"
    "\uf900-\ufa2d\ufa30-\ufa6a\ufa70-\ufad9\ufe10-\ufe1f\ufe30-\ufe4f\uff00-\uffef])"
)
_SYMBOL = re.compile("([" + re.escape('!"#$%&()*+/:;<=>?@[\\]^_`{|}~') + "])")
_STOP_AFTER_NON_DIGIT = re.compile("[^0-9][.,]")
_STOP_BEFORE_NON_DIGIT = re.compile("[.,][^0-9]")
_DASH_AFTER_DIGIT = re.compile("-(?<=[0-9]-)")
_MARKUP = {"<skipped>": "", "-\n": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ASCII_WORD = re.compile("[a-zA-Z0-9]+")
_ASCII_FOLDED = re.sub(b"[^a-z0-9\n]", b" ", bytes(range(256)).lower())
_NON_ASCII_SYMBOL = re.compile(r"[^\x00-\x7f\s]")
# A script determines the tokeniser if it makes up more than this fraction of the reference words.
_MIN_SCRIPT_FRACTION = 0.05


@dataclass(frozen=True)
class Token:
    """A normalised token, and its span `start:end` in the original text."""

    text: str
    start: int
    end: int


def _split_punctuation(text: str) -> list[str]:
    """Split punctuation by the rules of mteval-v13a, which keep 3.5, 1,000 and well-known intact."""
    text = " ".join(_SYMBOL.split(text))
    text = _STOP_AFTER_NON_DIGIT.sub(lambda match: " ".join(match[0]) + " ", text)
    text = _STOP_BEFORE_NON_DIGIT.sub(lambda match: " " + " ".join(match[0]), text)
    return _DASH_AFTER_DIGIT.sub(" - ", text).split()


def _split_13a(text: str) -> list[str]:
    text = text.rstrip()
    for markup, plain in _MARKUP.items():
        text = text.replace(markup, plain)
    return _split_punctuation(f" {text} ")


def _split_zh(text: str) -> list[str]:
    return _split_punctuation(" ".join(_ZH_SPLIT_CHARACTER.split(text.strip())))


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "13a": _split_13a,
    "zh": _split_zh,
    "char": lambda text: list("".join(text.split())),
    "none": str.split,
}


def pick_tokenizer(references: Iterable[str]) -> str:
    """Return `zh` for Chinese, `char` for other scripts without spaces, and `13a` otherwise.

    Only the references are used, so that every system is tokenised in the same way.
    """
    text = " ".join(references)
    if text.isascii():
        return "13a"
    han, unspaced = (sum(map(len, re.findall(f"[{script}]+", text))) for script in (HAN, UNSPACED))
    minimum = _MIN_SCRIPT_FRACTION * (han + unspaced + len(text.split()))
    if unspaced > minimum:
        return "char"
    return "zh" if han > minimum else "13a"


def bleu_tokens(text: str, tokenize: str = "13a", *, lowercase: bool = False) -> list[Token]:
    """Return the BLEU tokens with their spans in `text`."""
    cased = text.lower() if lowercase else text
    # Track each character's original offset through every step that changes the length of the text.
    offsets = [
        (index, index + 1)
        for index, letter in enumerate(text)
        for _ in (letter.lower() if lowercase else letter)
    ]
    plain = cased.rstrip()
    for markup, replacement in _MARKUP.items() if tokenize == "13a" else ():
        for match in reversed(list(re.finditer(markup, plain))):
            span = (offsets[match.start()][0], offsets[match.end() - 1][1])
            offsets[match.start() : match.end()] = [span] * len(replacement)
        plain = plain.replace(markup, replacement)
    tokens, end = [], 0
    for piece in TOKENIZERS[tokenize](cased):
        start = plain.index(piece, end)
        end = start + len(piece)
        tokens.append(Token(piece, offsets[start][0], offsets[end - 1][1]))
    return tokens


@cache
def _unicode_word() -> re.Pattern[str]:
    """Return a pattern for words that includes combining marks, at which `\\w` alone would split."""
    runs = groupby(range(0x300, 0x20000), key=lambda code: unicodedata.category(chr(code))[0] == "M")
    spans = (list(codes) for is_mark, codes in runs if is_mark)
    marks = "".join(f"{chr(codes[0])}-{chr(codes[-1])}" for codes in spans)
    unspaced = HAN + UNSPACED
    # U+200C and U+200D shape the letters inside Persian and Indic words.
    return re.compile(rf"(?:[^\W_{unspaced}]+[{marks}\u200c\u200d]*)+|(?=\w)[{unspaced}][{marks}]*")


def _word_pattern(text: str) -> re.Pattern[str]:
    if text.isascii():
        return _ASCII_WORD
    # A text with only emoji or symbols uses those as words. Otherwise it would not even match itself.
    return _unicode_word() if _unicode_word().search(text) else _NON_ASCII_SYMBOL


def _folded(words: list[str]) -> list[str]:
    return unicodedata.normalize("NFC", " ".join(words).lower()).split()


def rouge_lines(text: str) -> list[list[str]]:
    """Return the lower-case ROUGE words of each non-empty line."""
    if text.isascii():  # The same words as below, found several times faster.
        lines = text.encode().translate(_ASCII_FOLDED).decode().split("\n")
        return [words for line in lines if (words := line.split())]
    pattern = _word_pattern(text)
    return [_folded(words) for line in text.split("\n") if (words := pattern.findall(line))]


def rouge_tokens(text: str) -> list[Token]:
    """Return the ROUGE words with their spans in `text`."""
    matches = list(_word_pattern(text).finditer(text))
    words = _folded([match[0] for match in matches])
    return [Token(word, *match.span()) for word, match in zip(words, matches, strict=True)]
