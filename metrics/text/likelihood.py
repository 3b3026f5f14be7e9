"""Perplexity, pooled over tokens, so that longer texts have more weight."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from metrics.api.inputs import reject_masked
from metrics.text.inputs import checked_weight, one_per_row
from metrics.text.summary import TextSummary
from metrics.undefined import Undefined

# In single precision, the log-probability of a certain token can round to slightly above 0.
_ROUNDING = 1e-5


class TokenLoss(TextSummary):
    """Each row's total negative log-likelihood in nats, and its number of tokens."""

    def score(self, key: str = "perplexity") -> float:
        loss, tokens = self.total("loss"), self.total("tokens")
        if math.isnan(loss):
            return Undefined(self.why_missing)
        return float(_exp(loss / tokens)) if tokens else Undefined("no text has a scored token")

    def by_row(self, key: str = "perplexity") -> np.ndarray:
        loss, tokens = self.columns["loss"], self.columns["tokens"]
        return _exp(np.divide(loss, tokens, out=np.full(len(self), math.nan), where=tokens > 0))


def _exp(mean_loss: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(mean_loss)


def token_loss(
    token_logprobs: Iterable[ArrayLike], *, source: str = "given", sample_weight: ArrayLike | None = None
) -> TokenLoss:
    """Summarise one list of token log-probabilities per text. `source` is recorded in the signature."""
    texts = [
        _logprobs_of(row, values) for row, values in enumerate(one_per_row(token_logprobs, "token_logprobs"))
    ]
    tokens = np.array(list(map(len, texts)))
    logprobs, row_of_token = np.concatenate(texts), np.repeat(np.arange(len(texts)), tokens)
    if (invalid := np.flatnonzero(~(logprobs <= _ROUNDING))).size:
        row, value = row_of_token[invalid[0]] + 1, logprobs[invalid[0]]
        if math.isnan(value):
            raise ValueError(f"Row {row} has a missing log-probability. Remove tokens that were not scored.")
        raise ValueError(
            f"Row {row} has the log-probability {value:g}, but log-probabilities cannot be positive. "
            "Take the natural log of probabilities, or negate losses."
        )
    loss = np.bincount(row_of_token, weights=np.maximum(-logprobs, 0), minlength=len(texts))
    return summed_loss(loss, tokens, source=source, sample_weight=sample_weight)


def summed_loss(
    loss: ArrayLike, tokens: ArrayLike, *, source: str = "given", sample_weight: ArrayLike | None = None
) -> TokenLoss:
    """Summarise each text's total loss in nats and its number of tokens."""
    reject_masked(loss, "loss")
    try:
        nats = np.array(one_per_row(loss, "loss"), dtype=np.float64)
    except TypeError:
        raise ValueError("loss must contain one number per text.") from None
    if nats.ndim != 1:
        raise ValueError("loss must contain one number per text.")
    counts = checked_weight(tokens, len(nats), "tokens")
    if (invalid := np.flatnonzero(np.isnan(nats))).size:
        raise ValueError(f"Row {invalid[0] + 1} has a missing loss. Remove that row.")
    if (invalid := np.flatnonzero(nats < 0)).size:
        raise ValueError(
            f"Row {invalid[0] + 1} has the loss {nats[invalid[0]]:g}, but a loss cannot be negative. "
            "Negate summed log-probabilities."
        )
    if (invalid := np.flatnonzero((nats > 0) & (counts == 0))).size:
        raise ValueError(f"Row {invalid[0] + 1} has a loss but no tokens. Provide its token count.")
    return TokenLoss(
        columns={"loss": nats, "tokens": counts}, settings=f"source:{source}|log:e|pool:tokens"
    ).weighted(sample_weight)


def perplexity(token_logprobs: Iterable[ArrayLike], *, sample_weight: ArrayLike | None = None) -> float:
    """Compute perplexity: the exponential of the mean negative log-probability over all tokens.

    Parameters
    ----------
    token_logprobs : iterable of array-like
        The natural-log probability of each token, as one list per text. Masked tokens are ignored.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights. Their scale does not affect the score.

    Returns
    -------
    float
        A value of at least 1, where lower is better. It is undefined if there are no tokens.

    Examples
    --------
    >>> from metrics import perplexity
    >>> from math import log
    >>> round(perplexity([[log(0.5), log(0.125)], [log(0.25)]]), 3)
    4.0
    """
    return token_loss(token_logprobs, sample_weight=sample_weight).score()


def perplexity_from_loss(
    loss: ArrayLike, tokens: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Compute perplexity from each text's total loss and number of tokens.

    Parameters
    ----------
    loss : array-like of shape (n_samples,)
        Each text's negative log-likelihood in nats, summed (not averaged) over its tokens.
    tokens : array-like of shape (n_samples,)
        The number of scored tokens in each text.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative sample weights. Their scale does not affect the score.

    Returns
    -------
    float
        A value of at least 1, where lower is better. It is undefined if there are no tokens.

    Examples
    --------
    >>> from metrics import perplexity_from_loss
    >>> round(perplexity_from_loss([6.0, 4.0], tokens=[7, 3]), 3)
    2.718
    """
    return summed_loss(loss, tokens, sample_weight=sample_weight).score()


def _logprobs_of(row: int, values: ArrayLike) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        values = values.compressed()  # A masked token, such as padding, was not scored.
    try:
        logprobs = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        logprobs = np.zeros(())
    if logprobs.ndim != 1:
        raise ValueError(
            f"Row {row + 1} is not a list of numbers. Pass one list of log-probabilities per text."
        )
    return logprobs
