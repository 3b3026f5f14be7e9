"""Reader for the sample logs of lm-evaluation-harness, which become columns of targets and predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding
from dashboard.intake.headers import parse
from dashboard.intake.vocabulary import Cue

Sample = dict[str, Any]
Columns = dict[str, list[Any]]

_ANSWER_CUES = (Cue.TRUTH, Cue.LABEL, Cue.KIND, Cue.PREDICTED, Cue.OUTPUT, Cue.SCORE)
_FINAL_ANSWER = "#### "
"""In GSM8K, this separates the worked solution from the answer that is scored."""
_ADVICE = "Save the true and the predicted answer of each sample as two columns."


@dataclass(frozen=True)
class _Question:
    """One multiple-choice sample."""

    log_likelihoods: np.ndarray
    choices: list[str]
    """The continuations that were scored. It is empty if the file does not have them."""

    @property
    def best(self) -> int:
        return int(self.log_likelihoods.argmax())

    @property
    def best_per_character(self) -> int:
        return int((self.log_likelihoods / [max(len(choice), 1) for choice in self.choices]).argmax())


def is_harness_log(rows: Sequence[Any]) -> bool:
    return all(
        isinstance(row, dict) and isinstance(row.get("filtered_resps"), list) and "target" in row
        for row in rows
    )


def read_harness_log(samples: list[Sample]) -> tuple[Columns, tuple[Finding, ...]]:
    """Return a row for each document, and findings that say how the columns were derived."""
    if all(_generated_text(sample) is not None for sample in samples):
        return _read_generation_samples(samples)
    questions = [_question(sample, number) for number, sample in enumerate(samples, 1)]
    truth = _true_choices(samples, questions)
    answers = {"target": truth, "prediction": [question.best for question in questions]}
    text = "'target' is the correct choice, and 'prediction' is the choice with the highest log-likelihood."
    if all("acc_norm" in sample for sample in samples) and all(question.choices for question in questions):
        normalised = [question.best_per_character for question in questions]
        if _reproduces(samples, "acc_norm", truth, normalised):
            answers["prediction_norm"] = normalised
            text += " 'prediction_norm' uses the length-normalised log-likelihood, as acc_norm does."
    names = questions[0].choices
    if len(set(names)) > 1 and all(question.choices == names for question in questions):
        return _document_columns(samples) | {
            header: [names[index] for index in indices] for header, indices in answers.items()
        }, (_note(text),)
    return _document_columns(samples) | answers, (_note(f"{text} Choices are numbered from 0."),)


def _note(text: str) -> Finding:
    return Finding.note("harness-samples", f"The file contains lm-evaluation-harness samples. {text}")


def _document_columns(samples: list[Sample]) -> Columns:
    """Return the id and the documents' text fields, except any that could be mistaken for an answer."""
    documents: list[Sample] = [
        sample["doc"] if isinstance(sample.get("doc"), dict) else {} for sample in samples
    ]
    columns = {"doc_id": [sample.get("doc_id", row) for row, sample in enumerate(samples)]}
    for key, value in documents[0].items():
        if isinstance(value, str) and not parse(key).has_cue(*_ANSWER_CUES):
            columns[f"doc.{key}"] = [document.get(key) for document in documents]
    return columns


def _question(sample: Sample, number: int) -> _Question:
    try:
        values = np.array([float(value) for value, _ in sample["filtered_resps"]])
    except (TypeError, ValueError):
        values = np.empty(0)
    if len(values) < 2:
        raise InputError(
            f"Sample {number} of this lm-evaluation-harness log has no prediction: it contains neither "
            "generated text nor log-likelihoods for several choices.",
            _ADVICE,
        )
    requests = _requests(sample)
    if len(requests) != len(values):
        return _Question(values, [])
    # For acc_mutual_info, every choice is scored a second time with no context.
    count = len(values) // 2 if "acc_mutual_info" in sample else len(values)
    return _Question(values[:count], [str(request[1]).removeprefix(" ") for request in requests[:count]])


def _requests(sample: Sample) -> list[list[Any]]:
    """Return each [context, continuation]. Older releases write lists, and newer ones nested objects."""

    def items(value: Any) -> list[Any]:
        return [*value.values()] if isinstance(value, dict) else value if isinstance(value, list) else []

    return [request for request in map(items, items(sample.get("arguments"))) if len(request) > 1]


def _true_choices(samples: list[Sample], questions: list[_Question]) -> list[int]:
    """Return each correct choice's index, using the first interpretation of `target` that matches `acc`."""
    predicted = [question.best for question in questions]
    for truth in _target_interpretations(samples, questions):
        pairs = zip(truth, questions, strict=True)
        in_range = all(0 <= index < len(question.log_likelihoods) for index, question in pairs)
        if in_range and _reproduces(samples, "acc", truth, predicted):
            return truth
    raise InputError(
        "In this lm-evaluation-harness log, 'target' does not identify one correct choice per sample that "
        "agrees with 'acc'. The task may have several correct choices, or custom scoring.",
        _ADVICE,
    )


def _target_interpretations(samples: list[Sample], questions: list[_Question]) -> Iterator[list[int]]:
    """Yield the correct choices with `target` read as an index, a choice's text or a letter, or else -1."""
    targets = [str(sample["target"]).strip() for sample in samples]
    choices = [[choice.strip() for choice in question.choices] for question in questions]
    yield [int(target) if target.isdecimal() and len(target) < 6 else -1 for target in targets]
    yield [
        texts.index(target) if texts.count(target) == 1 else -1
        for target, texts in zip(targets, choices, strict=True)
    ]
    yield [ord(target) - ord("A") if len(target) == 1 else -1 for target in targets]
    # In WinoGrande the two choices differ in their context, and `target` is the ending that they share.
    if all(texts == [target, target] for target, texts in zip(targets, choices, strict=True)):
        yield [
            -1 if "acc" not in sample else question.best if sample["acc"] else 1 - question.best
            for sample, question in zip(samples, questions, strict=True)
        ]


def _reproduces(samples: list[Sample], metric: str, truth: Sequence[Any], predicted: Sequence[Any]) -> bool:
    """Return whether these answers reproduce the logged value of `metric` in every sample that has it."""
    rows = zip(samples, truth, predicted, strict=True)
    return all(
        sample[metric] == (true == prediction) for sample, true, prediction in rows if metric in sample
    )


def _generated_text(sample: Sample) -> str | None:
    """Return the response after filtering, or the first of them if several were sampled."""
    responses = sample["filtered_resps"]
    if len(responses) != 1:
        return None
    (response,) = responses
    if isinstance(response, list) and response and str(response[-1]) not in ("True", "False"):
        response = response[0]
    is_perplexity = "word_perplexity" in sample or "bits_per_byte" in sample
    return response if isinstance(response, str) and not is_perplexity else None


def _read_generation_samples(samples: list[Sample]) -> tuple[Columns, tuple[Finding, ...]]:
    """Return one column of predictions per filter, since the log repeats every document for each filter."""
    text = "'target' is the reference, and the prediction is the first filtered response."
    targets = [sample["target"] for sample in samples]
    if all(f"\n{_FINAL_ANSWER}" in str(target) for target in targets):
        targets = [str(target).rpartition(_FINAL_ANSWER)[2] for target in targets]
        text += f" Only the answer after '{_FINAL_ANSWER.strip()}' in the target is kept."
    responses = [(_generated_text(sample) or "").strip() for sample in samples]
    findings = [_note(text)]
    if not _reproduces(samples, "exact_match", [str(target).strip() for target in targets], responses):
        warning = (
            "The file's exact_match differs from a direct comparison of target and prediction. "
            "The task may ignore case or punctuation, so its score can differ from the one shown here."
        )
        findings.append(Finding.warning("harness-scoring", warning))

    by_filter: dict[str, list[int]] = {}
    for row, sample in enumerate(samples):
        by_filter.setdefault(str(sample.get("filter")), []).append(row)
    first, *others = by_filter.values()
    ids = [sample.get("doc_id") for sample in samples]
    if any([ids[row] for row in rows] != [ids[row] for row in first] for rows in others):
        raise InputError(
            "The filters in this lm-evaluation-harness log cover different documents.",
            "Keep only the lines of one filter.",
        )
    columns = _document_columns([samples[row] for row in first]) | {"target": [targets[row] for row in first]}
    for name, rows in by_filter.items():
        columns[f"prediction {name}" if others else "prediction"] = [responses[row] for row in rows]
    return columns, tuple(findings)
