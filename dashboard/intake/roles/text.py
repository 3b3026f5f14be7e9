"""Generated text: references, each system's outputs, and the log-probabilities of their tokens."""

import re
from collections.abc import Sequence
from dataclasses import replace
from unicodedata import is_normalized, normalize

import numpy as np

from dashboard.errors import InputError
from dashboard.findings import Finding, undo
from dashboard.intake.arrays import from_texts
from dashboard.intake.headers import Header, parse
from dashboard.intake.predictions import Model
from dashboard.intake.roles.draft import Draft, bad_cell, pair_up
from dashboard.intake.roles.relations import correlation
from dashboard.intake.roles.survey import ENOUGH_ROWS, Profile, Survey, are_sentences, names
from dashboard.intake.spelling import is_missing, text_of
from dashboard.intake.vocabulary import BETWEEN_REFERENCES, LOSSES, MEAN, SUM, Cue
from dashboard.phrases import quoted, row_count


def holds_sentences(column: Profile) -> bool:
    return are_sentences(
        [item for cell in column.lists[:100] for item in cell] or column.column.texts()[:100]
    )


def needs_no_truth(survey: Survey) -> bool:
    """Perplexity is about the text alone."""
    answers = any(
        each.header.says(Cue.TRUTH, Cue.LABEL) and not each.header.says(Cue.TOKEN, Cue.LOGPROB)
        for each in survey.free()
    )
    given = survey.of(survey.asked.scores)
    return not answers and bool(
        token_columns(given or survey.unclaimed()) or (given and survey.asked.task == "text")
    )


def with_other_references(survey: Survey, first: Profile) -> tuple[str, ...]:
    """`ref1` brings `ref2` with it."""

    def pattern(column: Profile) -> list[str]:
        return [word for word in column.header.words if not word.isdigit() and len(word) > 1]

    others = [each for each in survey.unclaimed(first.name) if each.column.kind in ("text", "empty")]
    others = [
        each for each in others if pattern(each) == pattern(first) and each.header.says(Cue.TRUTH, Cue.LABEL)
    ]
    return names([first, *others])


def token_columns(columns: Sequence[Profile]) -> list[Profile]:
    lists = [each for each in columns if each.lists and each.header.says(Cue.LOGPROB)]
    lists = [each for each in lists if not each.header.says(Cue.ID) and "top" not in each.header.words]
    losses = [each for each in columns if each.numeric and _is_loss(each.header)]
    counts = [
        each for each in columns if each.numeric and each.header.says(Cue.TOKEN) and not each.fractional
    ]
    counts = [
        each for each in counts if each not in losses and not each.header.says(Cue.INPUT, Cue.ID, Cue.TRUTH)
    ]
    counts = [each for each in counts if not {"len", "length"} & set(each.header.words)] or (
        counts if len(losses) == len(counts) == 1 and losses[0].header.says(Cue.LOGPROB) else []
    )
    if lists or not losses or not counts:
        return lists
    # A total and a mean of one loss are one model.
    losses = [each for each in losses if SUM.intersection(each.header.words)] or losses
    partners = {_count_for(loss.name, names(counts)) for loss in losses}
    return losses + [each for each in counts if each.name in partners]


def _is_loss(header: Header) -> bool:
    return header.says(Cue.LOGPROB) or not LOSSES.isdisjoint(header.words)


def _system(header: str) -> Header:
    """A header without its words about tokens, so that it compares with the system's own."""
    parsed = parse(header)
    generic = LOSSES | SUM | MEAN | Cue.TOKEN.value | Cue.COUNT.value | Cue.OUTPUT.value | {"cross"}
    return replace(parsed, stem=parsed.stem - generic)


def _count_for(loss: str, counts: Sequence[str]) -> str:
    own = _system(loss).stem
    return min(counts, key=lambda count: len(own ^ _system(count).stem))


def read(draft: Draft) -> None:
    _in_one_unicode_form(draft)
    table, roles = draft.table, draft.roles
    references = [_references(draft, name) for name in roles.truth or ()]
    rows = zip(*references, strict=True) if references else [()] * len(table)
    draft.truth = np.fromiter((sum(cells, ()) for cells in rows), object)
    systems, tokens = roles.predicted or (), _token_models(draft)
    if not references and not tokens:
        raise InputError(
            "Texts need references or token log-probabilities. Choose their columns (--truth or --score)."
        )
    judged = np.array([bool(each) or not references for each in draft.truth])
    draft.lacks("reference", roles.truth or (), ~judged)
    judged[table.matched_rows or len(table) :] = False  # An absent output is missing, and not empty.
    pairs = pair_up([_system(each.name) for each in tokens], [*map(_system, systems)], lambda i, j: 0.0)
    for i, j in sorted(pairs, key=lambda pair: len(systems) if pair[1] is None else pair[1]):
        model = Model("") if i is None else tokens[i]
        if j is not None:
            model = replace(model, name=systems[j], predicted=table.columns[systems[j]].texts())
            if empty := sum(not text.strip() for text in table.columns[systems[j]].texts()[judged]):
                name = f"'{model.name}'"
                text = f"{name} is empty in {row_count(empty)}. An empty output is scored like any other."
                draft.note("empty-outputs", text, about=name)
        draft.models.append(model)


def _in_one_unicode_form(draft: Draft) -> None:
    """é may be one character or two. Where all the texts agree on that, they stay as they are."""
    columns = [
        draft.table.columns[name] for name in (*(draft.roles.truth or ()), *(draft.roles.predicted or ()))
    ]
    texts = [text for column in columns for text in column.texts() if not text.isascii()]
    composed, decomposed = (all(is_normalized(form, text) for text in texts) for form in ("NFC", "NFD"))
    if composed or decomposed or "unicode-forms" in draft.table.undone:
        return
    draft.table = draft.table.with_columns(
        replace(column, cells=from_texts([normalize("NFC", text) for text in column.texts()]))
        for column in columns
    )
    text = (
        "The texts differ in Unicode form, as where é is one character here and two there, so they were put "
        "in one form. As they are written, BLEU is lower for that reason alone."
    )
    draft.findings.append(Finding.note("unicode-forms", text, undo("unicode-forms", "Score them as written")))


def _references(draft: Draft, name: str) -> list[tuple[str, ...]]:
    """Each row's references in one column. A blank is no reference."""
    column = draft.table.columns[name]
    lists = column.lists() if column.kind == "list" else [None] * len(draft.table)
    texts = column.texts()
    # One bar is also Hindi's full stop as it is often typed, so it needs a plural header and every row.
    is_barred = re.search(r"(ref|reference|caption|answer|target)s\b", name.casefold()) and all(
        " | " in text for text in texts
    )
    cells = (
        text.split(" | " if is_barred else BETWEEN_REFERENCES) if items is None else [*map(text_of, items)]
        for text, items in zip(texts, lists, strict=True)
    )
    return [tuple(text.strip() if len(cell) > 1 else text for text in cell if text.strip()) for cell in cells]


def _token_models(draft: Draft) -> list[Model]:
    headers = draft.roles.scores or ()
    lists = [name for name in headers if draft.table.columns[name].kind == "list"]
    others = [name for name in headers if name not in lists]
    counts = [name for name in others if parse(name).says(Cue.TOKEN, Cue.COUNT) and not _is_loss(parse(name))]
    counts = counts or others[1:2]
    losses = [name for name in others if name not in counts]
    if others and not (losses and counts):
        raise InputError(
            f"{quoted(others)} is not a list of token log-probabilities. "
            "As scores, choose such a list, or both a summed loss and a token count (--score)."
        )
    models = [Model(name, token_logprobs=_logprobs(draft, name)) for name in lists]
    return models + [Model(name, token_loss=_loss(draft, name, _count_for(name, counts))) for name in losses]


def _logprobs(draft: Draft, name: str) -> np.ndarray:
    column, rows = draft.table.columns[name], []
    cells = column.lists()
    for row, cell in enumerate(cells):
        # Some services give no value for the first token, which has nothing before it.
        items = [item for item in cell or () if not (isinstance(item, str) and is_missing(item))]
        if any(isinstance(item, str) for item in items) or (
            cell is None and not is_missing(column.texts()[row])
        ):
            raise bad_cell(draft.table, name, row, "text")
        values = np.array(items, dtype=float)
        if (values > 1e-6).any() and "nll" not in parse(name).words and "loss" not in parse(name).words:
            raise bad_cell(draft.table, name, row, "a log-probability above 0")
        rows.append(0.0 - np.abs(values[~np.isnan(values)]))
    draft.lacks(
        "log-probabilities", [name], np.array([cell is None for cell in cells]) & ~_says_nothing(draft)
    )
    return np.fromiter(rows, object)


def _says_nothing(draft: Draft) -> np.ndarray:
    """The rows where an output is empty, and so has no tokens to give a probability."""
    empty = [draft.table.columns[name].texts() == "" for name in draft.roles.predicted or ()]
    return np.logical_or.reduce([np.zeros(len(draft.table), dtype=bool), *empty])


def _loss(draft: Draft, name: str, count: str) -> np.ndarray:
    loss, tokens = draft.numbers(name, "loss"), draft.numbers(count, "token count")
    if (bad := (tokens < 0) | (tokens > np.floor(tokens)) | np.isinf(tokens)).any():
        raise bad_cell(draft.table, count, int(bad.argmax()), "a token count that is negative or not whole")
    if (loss < 0).any() and (loss > 0).any():
        raise bad_cell(draft.table, name, int((loss < 0).argmax()), "a negative loss among positive ones")
    loss, words = np.abs(loss), set(parse(name).words)
    if words & SUM or words & MEAN:
        mean = not words & SUM
    else:
        # A sum grows with the text. A mean does not, and is never as high as 15 nats.
        mean = len(loss) >= ENOUGH_ROWS and not (loss > 15).any() and correlation(loss, tokens) < 0.3
        if len(loss) < ENOUGH_ROWS and not (loss > 15).any() and (tokens > 1).any():
            raise InputError(
                f"'{name}' could be each row's summed loss or its mean loss per token, and there are too few "
                "rows to tell. Put 'sum' or 'mean' in its header."
            )
        text = (
            f"'{name}' is read as each row's mean loss per token. If it is a sum, put 'sum' in its header."
            if mean
            else f"'{name}' is read as each row's summed loss. If it is a mean, put 'mean' in its header."
        )
        draft.findings.append(Finding.default("loss-sum-or-mean", text, None))
    return np.column_stack([np.where(tokens > 0, loss, 0) * tokens if mean else loss, tokens])
