"""Results tables as LaTeX and Markdown, with all text escaped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

DAGGER, DOUBLE_DAGGER = "†", "‡"
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
)
_MATHS = {
    **{chr(ord("α") + offset): f"\\{name}" for offset, name in enumerate(_GREEK.split()) if name != "o"},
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
    text_columns: int = 1
    """The number of leading columns that hold text, which Markdown aligns left."""


def _single_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def escape_latex(text: str) -> str:
    # Two hyphens in a row would be typeset as a dash.
    return re.sub(
        r"-(?=-)|[^-]",
        lambda match: "-{}" if match[0] == "-" else LATEX.get(match[0], match[0]),
        _single_line(text),
    )


def escape_markdown(text: str) -> str:
    return MARKDOWN.sub(r"\\\1", _single_line(text))


def to_latex(table: PaperTable, label: str) -> str:
    def line(cells: Sequence[PaperCell]) -> str:
        texts = (
            rf"\textbf{{{escape_latex(cell.text)}}}" if cell.bold else escape_latex(cell.text)
            for cell in cells
        )
        return f"    {' & '.join(texts)} \\\\"

    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{escape_latex(table.caption)}}}",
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
            f"**{escape_markdown(cell.text)}**" if cell.bold else escape_markdown(cell.text) for cell in cells
        )
        return f"| {' | '.join(texts)} |"

    rule = "|" + " --- |" * table.text_columns + " ---: |" * (len(table.header) - table.text_columns)
    lines = [
        line([*map(PaperCell, table.header)]),
        rule,
        *map(line, table.rows),
        "",
        escape_markdown(table.caption),
    ]
    return "\n".join(lines).rstrip() + "\n"
