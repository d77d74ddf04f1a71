"""Reads by word weights alone, to spare the model: the middle of a very long message, and the assistant's replies."""

import functools
from collections.abc import Sequence

import numpy as np

from memgraph.judges.local.labels import ROLES
from memgraph.judges.local.model import Floats, model
from memgraph.judges.local.vocabulary import WEIGHTS
from memgraph.language.sentences import Span, sentence_spans
from memgraph.records import digest

JUDGED_CHARS = 16_000
_START_CHARS, _END_CHARS = 8_000, 4_000
_LONGEST_SENTENCE = 800  # anything longer is data
_GAP = "\n[...]\n"
_MAY_PROMISE = -3.0  # 99 in 100 promises score more


def may_promise(ids: Sequence[int]) -> bool:
    """Whether a sentence of a reply is worth the model's reading."""
    return _score(_weights("assistant"), ids) >= _MAY_PROMISE


def abridged(text: str) -> str:
    if len(text) <= JUDGED_CHARS:
        return text
    key = digest("abridged", text)
    short: str | None = model.remembered(key)
    if short is None:
        short = _GAP.join(text[start:end].strip() for start, end in _chosen(text))
        model.remember(key, short)
    return short


def _chosen(text: str) -> list[Span]:
    """Its start and its end, and between them the best sentences that fit, in the order said."""
    spans = sentence_spans(text)
    start_ends = min((end for _, end in spans if 0 <= end - _START_CHARS < _LONGEST_SENTENCE), default=_START_CHARS)
    last = len(text) - _END_CHARS
    end_starts = max((start for start, _ in spans if 0 <= last - start < _LONGEST_SENTENCE), default=last)
    middle = [(start, end) for start, end in spans if start_ends <= start and end <= end_starts]
    distinct = {text[start:end].strip(): (start, end) for start, end in middle if end - start <= _LONGEST_SENTENCE}
    scores = dict(zip(distinct.values(), _worth(list(distinct)), strict=True))
    room, chosen = JUDGED_CHARS - start_ends - (len(text) - end_starts) - len(_GAP), []
    for start, end in sorted(scores, key=scores.__getitem__, reverse=True):
        room -= end - start + len(_GAP)
        if room < 0:
            break
        chosen.append((start, end))
    return [(0, start_ends), *sorted(chosen), (end_starts, len(text))]


def _worth(sentences: Sequence[str]) -> list[float]:
    """By its words alone: how likely each is to tell of the user, or to ask something of memory."""
    said = [list(model.tokens(sentence).ids) for sentence in sentences]
    # What the paste says again and again is no news.
    weights = _weights("user")
    repeats = np.bincount(np.array([token for ids in said for token in set(ids)], np.int64), minlength=len(weights))
    weights = weights / (1 + np.log(np.maximum(repeats, 1)))
    return [_score(weights, ids) for ids in said]


def _score(weights: Floats, ids: Sequence[int]) -> float:
    return float(weights[list(ids)].sum() / max(len(ids), 1) ** 0.5)


@functools.cache
def _weights(role: str) -> Floats:
    return np.asarray(np.load(WEIGHTS / "skim.npy")[ROLES.index(role)], np.float32)
