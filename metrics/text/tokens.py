"""Cutting a text into tokens: sacreBLEU's ways for BLEU, and words of any script for ROUGE."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import groupby

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Thai, Lao, Burmese, Khmer and Japanese kana, which like Han put no space between words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uff66-\uff9f"
# What sacreBLEU's `zh` really sets apart. Its table means to name two blocks beyond U+FFFF, but comes
# to U+2001..U+2A6D (dashes, curly quotes, signs) instead, and published scores depend on that.
_SET_APART_IN_ZH = re.compile(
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
_OTHER_SIGN = re.compile(r"[^\x00-\x7f\s]")
# A script decides the tokeniser once it makes up this share of the references' words.
_DECIDING_SHARE = 0.05


@dataclass(frozen=True)
class Token:
    """A token as it is compared, and the characters `start:end` of the text that it comes from."""

    text: str
    start: int
    end: int


def _split_punctuation(text: str) -> list[str]:
    """The rules of mteval-v13a, which keep 3.5, 1,000 and well-known whole."""
    text = " ".join(_SYMBOL.split(text))
    text = _STOP_AFTER_NON_DIGIT.sub(lambda found: " ".join(found[0]) + " ", text)
    text = _STOP_BEFORE_NON_DIGIT.sub(lambda found: " " + " ".join(found[0]), text)
    return _DASH_AFTER_DIGIT.sub(" - ", text).split()


def _split_13a(text: str) -> list[str]:
    text = text.rstrip()
    for markup, plain in _MARKUP.items():
        text = text.replace(markup, plain)
    return _split_punctuation(f" {text} ")


def _split_zh(text: str) -> list[str]:
    return _split_punctuation(" ".join(_SET_APART_IN_ZH.split(text.strip())))


TOKENIZERS: dict[str, Callable[[str], list[str]]] = {
    "13a": _split_13a,
    "zh": _split_zh,
    "char": lambda text: list("".join(text.split())),
    "none": str.split,
}


def pick_tokenizer(references: Iterable[str]) -> str:
    """`zh` for Chinese, `char` for other scripts without spaces, and `13a` for the rest.

    Only references have a say, so that every system is cut in the same way.
    """
    text = " ".join(references)
    if text.isascii():
        return "13a"
    han, unspaced = (sum(map(len, re.findall(f"[{script}]+", text))) for script in (HAN, UNSPACED))
    enough = _DECIDING_SHARE * (han + unspaced + len(text.split()))
    if unspaced > enough:
        return "char"
    return "zh" if han > enough else "13a"


def bleu_tokens(text: str, tokenize: str = "13a", *, lowercase: bool = False) -> list[Token]:
    """BLEU's tokens, each with its place in `text`."""
    cased = text.lower() if lowercase else text
    # The place that each character came from is carried through every step that changes the length.
    places = [
        (at, at + 1) for at, letter in enumerate(text) for _ in (letter.lower() if lowercase else letter)
    ]
    plain = cased.rstrip()
    for markup, replacement in _MARKUP.items() if tokenize == "13a" else ():
        for found in reversed(list(re.finditer(markup, plain))):
            whole = (places[found.start()][0], places[found.end() - 1][1])
            places[found.start() : found.end()] = [whole] * len(replacement)
        plain = plain.replace(markup, replacement)
    tokens, end = [], 0
    for piece in TOKENIZERS[tokenize](cased):
        start = plain.index(piece, end)
        end = start + len(piece)
        tokens.append(Token(piece, places[start][0], places[end - 1][1]))
    return tokens


@cache
def _any_word() -> re.Pattern[str]:
    """Letters and digits with their accents and vowel signs, which `\\w` alone would cut a word at."""
    runs = groupby(range(0x300, 0x20000), key=lambda code: unicodedata.category(chr(code))[0] == "M")
    spans = (list(codes) for is_mark, codes in runs if is_mark)
    marks = "".join(f"{chr(codes[0])}-{chr(codes[-1])}" for codes in spans)
    alone = HAN + UNSPACED
    # U+200C and U+200D shape the letters inside Persian and Indic words.
    return re.compile(rf"(?:[^\W_{alone}]+[{marks}\u200c\u200d]*)+|(?=\w)[{alone}][{marks}]*")


def _word_pattern(text: str) -> re.Pattern[str]:
    if text.isascii():
        return _ASCII_WORD
    # A text of nothing but emoji or signs is made of those, or it could not even match itself.
    return _any_word() if _any_word().search(text) else _OTHER_SIGN


def _folded(words: list[str]) -> list[str]:
    return unicodedata.normalize("NFC", " ".join(words).lower()).split()


def rouge_lines(text: str) -> list[list[str]]:
    """ROUGE's words, in lower case, for each line that has any."""
    if text.isascii():  # The same words as below, found several times faster.
        lines = text.encode().translate(_ASCII_FOLDED).decode().split("\n")
        return [words for line in lines if (words := line.split())]
    pattern = _word_pattern(text)
    return [_folded(words) for line in text.split("\n") if (words := pattern.findall(line))]


def rouge_tokens(text: str) -> list[Token]:
    """ROUGE's words, each with its place in `text`."""
    found = list(_word_pattern(text).finditer(text))
    words = _folded([each[0] for each in found])
    return [Token(word, *each.span()) for word, each in zip(words, found, strict=True)]
