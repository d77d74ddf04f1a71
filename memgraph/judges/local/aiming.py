"""Judges which memories a request to forget, or a rule never to store, is aimed at."""

import re
from collections.abc import Sequence
from itertools import chain
from statistics import fmean

from memgraph import limits
from memgraph.judges.local import pairs, witness
from memgraph.judges.local.labels import RELATIONS, TARGETS
from memgraph.judges.protocol import ForgetRequest
from memgraph.language.known import language_of
from memgraph.language.terms import content_words
from memgraph.records import EPISODE, Record

# A logistic fit on held-back requests, so an aim is in log-odds.
_READING, _CLOSENESS, _SHARED_WORDS, _BASE = 0.5, 2.2, 2.5, -1.7
SURE, _BEHIND = 3.0, 2.0  # several can go at once, unless one falls this far short of the best
LIKELY, LEAD = -1.0, 2.0  # short of sure, one goes only if it is this far ahead of every other
_BESIDE_ITS_OWN = 0.0  # where the request surely means words of its own message, it may mean no more
_OTHER_SENSE = -2.0  # below this reading a shared word is chance, as in "my name" and "a dog named Rex"
_WORD = re.compile(r"[A-Za-z]{3,}")
_EXCLUDED, _PLAIN = -0.5, 2.0


def targets(request: ForgetRequest, neighbours: Sequence[Record]) -> list[int]:
    """When two memories suit it about equally, and neither surely, it means none."""
    aims = [aim(request.topic, pairs.as_said(record), request.quote.text) for record in neighbours]
    # An episode holds its facts' words too, and so does the request's own message. Each sort is ranked by itself.
    sorts: dict[str, dict[int, float]] = {}
    for position, record in enumerate(neighbours):
        is_own = record.sources[0].message_id == request.quote.message_id
        sort = "own" if is_own else EPISODE if record.kind == EPISODE else "fact"
        sorts.setdefault(sort, {})[position] = aims[position]
    own = sorts.pop("own", {})
    least = _BESIDE_ITS_OWN if max(own.values(), default=0) >= SURE else LIKELY
    stored = (_surely_meant(among) or _clearly_ahead(among, least, neighbours) for among in sorts.values())
    chosen = [position for meant in stored for position in _best_named(meant, request, neighbours)]
    return sorted(_surely_meant(own) + chosen)


def _best_named(meant: list[int], request: ForgetRequest, neighbours: Sequence[Record]) -> list[int]:
    """In "The rash was not from nuts, so drop that allergy", any other allergy has fewer of its words."""
    asking = chain.from_iterable(language_of(request.quote.text).opt_outs.values())
    said = content_words(request.quote.text) - content_words(" ".join(asking))
    named = {position: said & content_words(pairs.as_said(neighbours[position])) for position in meant}
    return [position for position in meant if not any(set() < named[position] < other for other in named.values())]


def _surely_meant(aims: dict[int, float]) -> list[int]:
    sure = [position for position, own in aims.items() if own >= SURE]
    if len(sure) > limits.FORGOTTEN_AT_ONCE:
        return sure  # too many are refused as a whole
    return [position for position in sure if max(aims.values()) - aims[position] <= _BEHIND]


def _clearly_ahead(aims: dict[int, float], least: float, neighbours: Sequence[Record]) -> list[int]:
    """The versions of one memory are no rivals."""
    best = max(aims, key=aims.__getitem__)
    close = [position for position, own in aims.items() if aims[best] - own < LEAD]
    if any(neighbours[position].id != neighbours[best].id for position in close):
        return []
    return [position for position in close if aims[position] >= least]


def falls_under(rule: str, text: str) -> bool:
    """Whether the text is on a subject that the rule forbids to store."""
    return _READING * _means(rule, text) >= _EXCLUDED


def is_aimed_at(request: str, record: Record) -> bool:
    return aim(request, pairs.as_said(record)) >= _PLAIN


def aim(topic: str, memory: str, request: str = "") -> float:
    """The topic is read alone and within its request. Readings, vectors and words err in different places."""
    reading = fmean(_means(words, memory) for words in {topic, request or topic})
    wanted = content_words(topic)
    shared = len(wanted & content_words(memory)) / max(len(wanted), 1) if reading >= _OTHER_SENSE else 0
    return _BASE + _READING * reading + _CLOSENESS * witness.closeness(topic, memory) + _SHARED_WORDS * shared


def _means(request: str, memory: str) -> float:
    # A name in lower case would be other tokens than the memory's.
    spelled = {word.lower(): word for word in _WORD.findall(memory)}
    request = _WORD.sub(lambda word: spelled.get(word[0], word[0]), request)
    logits = pairs.logits(memory, request, "request", "checker")[len(RELATIONS) :]
    return float(logits[TARGETS.index("target")] - logits[TARGETS.index("spared")])
