"""Reads one message after the turns before it, and gives the model's opinion of each word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memgraph.judges.local.labels import FLAGS, KEYS, LABELS, MARKS, TURNS_BEFORE
from memgraph.judges.local.model import WINDOW, Floats, Part, model, sigmoid, softmax
from memgraph.judges.local.vocabulary import Tokens
from memgraph.records import digest

Said = tuple[str, str]  # role and text
_SWITCHES = (*MARKS, *FLAGS)
# A long message is read at its start and its end, so that a paste costs a bounded amount.
_WINDOWS = {"user": (4, 2), "assistant": (1, 1)}
_LONG_CHARS = 3_000
_CONTEXT_START, _CONTEXT_END = 24, 32


class Place(NamedTuple):
    """Characters of the message (0 turns back) or of a turn before it."""

    back: int
    start: int
    end: int


@dataclass(frozen=True)
class Window:
    """A row for each word of a stretch of the message."""

    spans: list[tuple[int, int]]
    labels: Floats
    keys: Floats
    switches: Floats
    asks: Floats
    # A row for each word that the model saw up to the window's end, with or without the message.
    places: list[Place]
    offers: Floats

    def share(self, *labels: str) -> Floats:
        return np.asarray(self.labels[:, [LABELS.index(label) for label in labels]].sum(1))

    def switch(self, name: str) -> Floats:
        return self.switches[:, _SWITCHES.index(name)]


def read(said: Said, before: Sequence[Said]) -> list[Window]:
    before = before[-TURNS_BEFORE:]
    key = digest(*said, *(part for turn in before for part in turn))
    windows: list[Window] | None = model.remembered(key)
    if windows is None:
        windows = list(_read(said, before))
        model.remember(key, windows)
    return windows


def _tokens(text: str) -> Tokens:
    if len(text) <= 2 * _LONG_CHARS:
        return model.tokens(text)
    return model.tokens(text[:_LONG_CHARS]).then(model.tokens(text[-_LONG_CHARS:], len(text) - _LONG_CHARS))


def _ends(tokens: Tokens) -> Tokens:
    if len(tokens.ids) <= _CONTEXT_START + _CONTEXT_END:
        return tokens
    return tokens.cut(0, _CONTEXT_START).then(tokens.cut(-_CONTEXT_END))


def _stretches(text: str, tokens: Tokens, role: str) -> list[tuple[int, int]]:
    """Each ends with a sentence where one ends in its second half."""
    found, start = [], 0
    while start < len(tokens.ids):
        end = min(start + WINDOW, len(tokens.ids))
        if end < len(tokens.ids):
            stops = [i + 1 for i in range(start + WINDOW // 2, end) if text[tokens.spans[i][1] - 1] in ".!?。！？\n"]
            end = max(stops, default=end)
        found.append((start, end))
        start = end
    first, last = _WINDOWS[role]
    return found if len(found) <= first + last else found[:first] + found[-last:]


def _read(said: Said, before: Sequence[Said]) -> Iterator[Window]:
    role, text = said
    tokens = _tokens(text)
    context = [(len(before) - i, who, words, _ends(_tokens(words))) for i, (who, words) in enumerate(before)]
    for start, end in _stretches(text, tokens, role):
        # A later stretch is read after the start of its message, which says whose words follow.
        seen = [*context[-1:], (0, role, text, _ends(tokens.cut(0, start)))] if start else context
        seen = [*seen, (0, role, text, tokens.cut(start, end))]
        outputs = model.judge([Part(cut.ids, TURNS_BEFORE - back, who) for back, who, _, cut in seen])
        places: list[Place] = []
        rows: list[list[int]] = []
        first_row = 1
        for back, _, words, cut in seen:
            own_from = len(places)
            for members in _words(words, cut):
                places.append(Place(back, cut.spans[members[0]][0], cut.spans[members[-1]][1]))
                rows.append([first_row + member for member in members])
            first_row += len(cut.ids) + 2
        if own := rows[own_from:]:
            labels, keys, switches = np.split(outputs.tokens, [len(LABELS), len(LABELS) + len(KEYS)], axis=1)
            marks = _pooled(sigmoid(switches), own)
            marks[:, 0] = sigmoid(switches[[members[0] for members in own], 0])  # a span begins at a word's start
            yield Window(
                spans=[(place.start, place.end) for place in places[own_from:]],
                labels=_pooled(softmax(labels), own),
                keys=_pooled(softmax(keys), own),
                switches=marks,
                asks=_pooled(outputs.asks, own),
                places=places,
                offers=_pooled(outputs.offers, rows),
            )


def _pooled(values: Floats, groups: Sequence[Sequence[int]]) -> Floats:
    starts = np.cumsum([0, *map(len, groups)])
    summed = np.add.reduceat(values[[row for group in groups for row in group]], starts[:-1])
    return np.asarray(summed / np.diff(starts)[:, None], np.float32)


def _words(text: str, tokens: Tokens) -> list[list[int]]:
    """The tokens of each word, so that no excerpt cuts one. In a script with no spaces, a token is a word."""
    words: list[list[int]] = []
    previous_end = -1
    for position, (start, end) in enumerate(tokens.spans):
        piece = text[start:end]
        if not piece.strip(" "):
            continue
        joins = start <= previous_end and _is_inner(text[previous_end - 1]) and _is_inner(piece[0])
        if joins or start < previous_end:
            words[-1].append(position)
        else:
            words.append([position])
        previous_end = end
    return words


def _is_inner(character: str) -> bool:
    return character in "'’-_@/$£€%" or (character.isalnum() and not "\u3040" <= character <= "\u9fff")
