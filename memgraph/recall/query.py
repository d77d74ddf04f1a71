"""Read a query: its terms, the dates and people it names, and whether it calls for a new search."""

import math
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import pairwise

from memgraph.language import zh
from memgraph.language.base import Language
from memgraph.language.dates import find_dates, local_moment
from memgraph.language.known import LANGUAGES, language_of
from memgraph.language.terms import names, normal, terms
from memgraph.language.words import is_common
from memgraph.storage.index import DAY

_CUES = [language.cues for language in LANGUAGES]
_FOLLOW_UP = terms(" ".join(cues.follow_up for cues in _CUES))


@dataclass(frozen=True)
class Query:
    text: str
    context: str
    weights: dict[str, float]
    topic: frozenset[str]  # the terms that say what it is about
    names: frozenset[str]  # terms so particular that one alone is a match
    periods: list[tuple[float, float]]
    language: Language
    asks_when: bool
    about_past: bool
    about_memory: bool
    about_self: bool

    @property
    def hashes(self) -> list[int]:
        """The topic, for graph state."""
        return sorted(zlib.crc32(term.encode()) for term in self.topic - _FOLLOW_UP)


def read_query(text: str, now: datetime, context: str, timezone: str | None) -> Query:
    """`context` is what was said just before: it helps to rank, but names no topic."""
    lowered = normal(text)
    dates = list(find_dates(lowered, local_moment(now, timezone)[0]))
    undated = lowered
    for words in dates:
        undated = undated[: words.start] + " " * (words.end - words.start) + undated[words.end :]
    said = _without_chatter(undated)
    topic = frozenset(_whole_words(said))
    weights = dict.fromkeys(terms(_without_chatter(normal(context))), 0.25)
    weights |= dict.fromkeys(terms(text), 0.4) | dict.fromkeys(terms(said), 1.0)
    for term in filter(zh.is_han, weights):
        # A whole word counts for more than a piece of one, and a word that keeps coming up for more again.
        whole = term in topic
        weights[term] *= (1.0 if whole else 0.75) if len(term) > 1 else (0.7 if whole else 0.25)
        weights[term] *= 1 + 0.35 * math.log(lowered.count(term) or 1)
    periods = [(_start(words.period.first), _start(words.period.last) + DAY) for words in dates]
    return Query(
        text=text,
        context=context,
        weights=weights,
        topic=topic,
        names=frozenset(_names(text, said) & weights.keys()),
        periods=periods,
        language=language_of(text),
        asks_when=any(cues.when.search(lowered) for cues in _CUES),
        about_past=any(cues.past.search(lowered) for cues in _CUES),
        about_memory=any(cues.memory.search(lowered) for cues in _CUES),
        about_self=any(cues.oneself.search(lowered) for cues in _CUES),
    )


def calls_for_search(query: Query, searched: Sequence[Sequence[int]]) -> bool:
    """Whether the user asks what they said before, or brings up something that no recent search covered."""
    if query.about_memory or query.about_past or query.periods or (query.about_self and query.hashes):
        return True
    return not set().union(*searched).issuperset(query.hashes)


def _without_chatter(text: str) -> str:
    for cues in _CUES:
        text = cues.chatter.sub(" ", text)
    return text


def _names(text: str, said: str) -> set[str]:
    """Capitalised words, and words that are not common ones. In Chinese those are left as lone characters."""
    lone = [word if len(word) == 1 and terms(word) else "" for word in zh.segment(said)]
    unknown = [word for word in re.findall("[a-z]+", said) if not is_common(word)]
    return {*terms(" ".join([*names(text), *unknown])), *(a + b for a, b in pairwise(lone) if a and b)}


def _whole_words(text: str) -> set[str]:
    """Its terms, without the Chinese characters and bigrams that are only part of a word or span two."""
    found = terms(text)
    if text.isascii():
        return found
    words = {word[i : i + 2] for word in zh.segment(text) for i in range(0, max(len(word) - 1, 1), 2)}
    return {term for term in found if not zh.is_han(term) or term in words}


def _start(day: date) -> float:
    return datetime.combine(day, time(), UTC).timestamp()
