"""A table of results as LaTeX and as Markdown. Every name stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

DAGGER, DOUBLE_DAGGER = "†", "‡"
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
)
_MATHS = {
    **{chr(ord("α") + at): f"\\{name}" for at, name in enumerate(_GREEK.split()) if name != "o"},
    **{"φ": r"\phi", "χ": r"\chi", "ψ": r"\psi", "ω": r"\omega", "Δ": r"\Delta", "Σ": r"\Sigma", "−": "-"},
    **{"±": r"\pm", "×": r"\times", "≥": r"\geq", "≤": r"\leq", "∞": r"\infty", "→": r"\to", "★": r"\star"},
}
MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.)")
LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "²": r"\textsuperscript{2}",
    **{sign: f"${code}$" for sign, code in _MATHS.items()},
    "–": "--",
    "…": r"\ldots{}",
    DOUBLE_DAGGER: r"\textsuperscript{\ddag}",
    DAGGER: r"\textsuperscript{\dag}",
}


@dataclass(frozen=True)
class PaperCell:
    text: str
    bold: bool = False


@dataclass(frozen=True)
class PaperTable:
    header: Sequence[str]
    rows: Sequence[Sequence[PaperCell]]
    caption: str
    words: int = 1
    """So many columns hold words, and are set to the left in Markdown."""


def _one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def latex_text(text: str) -> str:
    # Two hyphens in a row would be set as a dash.
    return re.sub(
        r"-(?=-)|[^-]",
        lambda found: "-{}" if found[0] == "-" else LATEX.get(found[0], found[0]),
        _one_line(text),
    )


def markdown_text(text: str) -> str:
    return MARKDOWN.sub(r"\\\1", _one_line(text))


def to_latex(table: PaperTable, label: str) -> str:
    def line(cells: Sequence[PaperCell]) -> str:
        texts = (
            rf"\textbf{{{latex_text(each.text)}}}" if each.bold else latex_text(each.text) for each in cells
        )
        return f"    {' & '.join(texts)} \\\\"

    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{latex_text(table.caption)}}}",
        rf"  \label{{{label}}}",
        rf"  \begin{{tabular}}{{l{'c' * (len(table.header) - 1)}}}",
        r"    \toprule",
        line([*map(PaperCell, table.header)]),
        r"    \midrule",
        *map(line, table.rows),
        r"    \bottomrule",
        r"  \end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def to_markdown(table: PaperTable) -> str:
    def line(cells: Sequence[PaperCell]) -> str:
        texts = (
            f"**{markdown_text(each.text)}**" if each.bold else markdown_text(each.text) for each in cells
        )
        return f"| {' | '.join(texts)} |"

    rule = "|" + " --- |" * table.words + " ---: |" * (len(table.header) - table.words)
    lines = [
        line([*map(PaperCell, table.header)]),
        rule,
        *map(line, table.rows),
        "",
        markdown_text(table.caption),
    ]
    return "\n".join(lines).rstrip() + "\n"
