"""Lays a message out for the model: each sentence as tokens, in windows that bring their context."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memgraph.judges.local.model import WINDOW, model
from memgraph.judges.local.vocabulary import Tokens
from memgraph.language.sentences import Sentence, sentence_spans, sentences

_OWN_TOKENS, _LONGEST_SENTENCE = 150, 3 * WINDOW
_OPENING_TOKENS, _EARLIER_TOKENS, _FOLLOWING_TOKENS = 24, 40, 16
_REPLY_CHARS = 240
_CHARS_PER_TOKEN = 8  # at most, in ordinary text


class Stretch(NamedTuple):
    """What the frozen layers read at once: a sentence, or part of a very long one."""

    tokens: Tokens
    pauses: tuple[int, ...]  # the tokens at which a clause could begin
    opens_sentence: bool

    @property
    def pieces(self) -> list[tuple[int, int]]:
        return list(pairwise(sorted({0, *self.pauses, len(self.tokens.ids)})))


class Window(NamedTuple):
    """Sentences that are judged in one run, between the words of their message that are only context."""

    before: list[Tokens]
    own: list[Stretch]
    after: list[Tokens]


def stretches(text: str) -> list[Stretch]:
    return [stretch for sentence in sentences(text) for stretch in _of_sentence(text, sentence)]


def at_its_ends(text: str) -> list[Stretch]:
    """The whole sentences that begin near its start, or end near its end."""
    spans = sentence_spans(text)
    near = [span for span in spans if span[0] < _REPLY_CHARS or span[1] > len(text) - _REPLY_CHARS]
    found = [stretch for start, end in near for stretch in _of_sentence(text, sentences(text[:end], start)[0])]
    return found if sum(len(one.tokens.ids) for one in found) <= _LONGEST_SENTENCE else [*found[:2], *found[2:][-2:]]


def windows(message: Sequence[Stretch]) -> Iterator[Window]:
    """A later window also sees how the message opens, which says whose words follow."""
    for start, end in _groups(message):
        earlier = _last([stretch.tokens for stretch in message[max(start - 4, 1) : start]], _EARLIER_TOKENS)
        opening = [message[0].tokens.cut(0, _OPENING_TOKENS)] if start else []
        following = [stretch.tokens.cut(0, _FOLLOWING_TOKENS) for stretch in message[end : end + 1]]
        yield Window([*opening, *earlier], list(message[start:end]), following)


def ends_of(text: str, most: int) -> list[Tokens]:
    """An earlier turn as context: its first sentence and its last ones, in about so many tokens."""
    reach = most * _CHARS_PER_TOKEN
    spans = sentence_spans(text[:reach])[:1]
    spans += sentence_spans(text, max(len(text) - reach, spans[0][1] if spans else 0))
    said = [tokens for span in spans if (tokens := _tokens(text, *span)).ids]
    if sum(len(tokens.ids) for tokens in said) <= most:
        return [tokens.cut(start, start + WINDOW) for tokens in said for start in range(0, len(tokens.ids), WINDOW)]
    opening = said[0].cut(0, min(most // 2, WINDOW))
    rest = said[1:] or [said[0].cut(len(opening.ids))]
    return [opening, *_last(rest, most - len(opening.ids))]


def _tokens(text: str, start: int, end: int) -> Tokens:
    """With one line break, if the sentence ends its line: lists and pastes are told by those."""
    words = text[start:end].rstrip()
    return model.tokens(words + "\n" * ("\n" in text[start + len(words) : end]), start)


def _of_sentence(text: str, sentence: Sentence) -> Iterator[Stretch]:
    tokens = _tokens(text, sentence.start, sentence.end)
    last_characters = [end - 1 for _, end in tokens.spans]
    pauses = sorted({bisect_left(last_characters, pause) for pause in sentence.pauses} - {0, len(tokens.ids)})
    start = 0
    while start < len(tokens.ids):
        end = min(start + WINDOW, len(tokens.ids))
        if end < len(tokens.ids):
            end = max((pause for pause in pauses if start + WINDOW // 2 <= pause <= end), default=end)
        inside = tuple(pause - start for pause in pauses if start <= pause < end)
        yield Stretch(tokens.cut(start, end), inside, opens_sentence=not start)
        start = end


def _groups(message: Sequence[Stretch]) -> Iterator[tuple[int, int]]:
    start = size = 0
    for place, stretch in enumerate(message):
        most = _OWN_TOKENS if stretch.opens_sentence else _LONGEST_SENTENCE
        if size and size + len(stretch.tokens.ids) > most:
            yield start, place
            start, size = place, 0
        size += len(stretch.tokens.ids)
    if message:
        yield start, len(message)


def _last(said: Sequence[Tokens], most: int) -> list[Tokens]:
    """The last whole sentences that fit, or else the end of the very last."""
    chosen: list[Tokens] = []
    for tokens in reversed(said):
        if len(tokens.ids) > min(most, WINDOW):
            return chosen or [tokens.cut(-min(most, WINDOW))]
        chosen.insert(0, tokens)
        most -= len(tokens.ids)
    return chosen
