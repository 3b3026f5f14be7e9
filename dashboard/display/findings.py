"""Findings as blocks."""

from collections.abc import Iterable, Sequence

from dashboard.display.blocks import Button, Inline, Sentence
from dashboard.findings import Finding


def finding_blocks(findings: Iterable[Finding]) -> list[Sentence]:
    """Warnings first."""
    return [
        Sentence(each.text, each.level) for each in sorted(findings, key=lambda each: not each.is_warning)
    ]


def warnings_and_notes(findings: Sequence[Finding]) -> tuple[list[Sentence], list[Sentence]]:
    warnings = finding_blocks(each for each in findings if each.is_warning)
    return warnings, finding_blocks(each for each in findings if not each.is_warning)


def remedy_buttons(findings: Iterable[Finding]) -> list[Button]:
    remedies = (remedy for each in findings for remedy in (each.remedy, each.dismissal) if remedy)
    return [Button(each.label, each.apply) for each in remedies]


def with_remedies(findings: Iterable[Finding]) -> list[Sentence | Inline]:
    """Each remedy beside the finding that it answers."""
    return [
        Inline([*finding_blocks([each]), *remedy_buttons([each])])
        if each.remedy
        else Sentence(each.text, each.level)
        for each in findings
    ]
