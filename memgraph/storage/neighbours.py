"""Find the memories that a statement might repeat or correct, or that a request might ask to forget."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from memgraph.language.known import language_of
from memgraph.language.terms import details, terms
from memgraph.storage.fold import Version
from memgraph.storage.format import Calibration, Embedding
from memgraph.storage.index import Index, best, unpack
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View

_CLOSE_SHARE = 0.3


class Reach(NamedTuple):
    by_words: int
    by_meaning: int
    spreads: float  # how far above chance a cosine must stand
    past_too: bool = False  # superseded versions and episodes


CLOSE = Reach(3, 3, 3.0)
CLUSTER = Reach(7, 4, 4.0)
RELATED = Reach(5, 7, -10.0)
TO_FORGET = Reach(16, 6, 1.0, past_too=True)


class Probe(NamedTuple):
    text: str
    embedding: Embedding | None
    key: str | None = None
    speaker: str | None = None


def in_view(view: View, calibration: Calibration | None, probe: Probe, reach: Reach) -> list[Version]:
    with view.lock:
        found = of_speaker(view.keyed(probe.key), probe.speaker) + in_index(view.index, calibration, probe, reach)
    return list({(version.record.id, version.claim): version for version in found}.values())


def in_index(index: Index, calibration: Calibration | None, probe: Probe, reach: Reach) -> list[Version]:
    """Close by words or by meaning. Held, ended and expired memories count."""
    if not len(index):
        return []
    among = index["used"] & ~index["summary"]
    if not reach.past_too:
        among &= index["current"] & ~index["episode"]
    wanted = details(probe.text) | terms(probe.key or "")
    shared = index.overlap(dict.fromkeys(wanted, 1.0).items())
    # Beside its details, the index holds a bigram for each Chinese character.
    lengths = index["length"] * (len(wanted) / max(len(terms(probe.text)), len(wanted), 1))
    needed = np.maximum(_CLOSE_SHARE * np.minimum(lengths, len(wanted)), 1) if reach is CLOSE else 1
    slots = []
    if (close := among & (shared >= needed)).any():
        slots += best(index.bm25({term: index.rarity(term) for term in wanted}), close, reach.by_words).tolist()
    if probe.embedding and (similar := index.nearest(unpack(probe.embedding), among, reach.by_meaning)):
        slots += similar[0][similar[1] > baseline(calibration, language_of(probe.text)).above(reach.spreads)].tolist()
    return of_speaker([index.at(slot) for slot in dict.fromkeys(slots)], probe.speaker)


def latest(view: View, count: int) -> list[Version]:
    """The memories that were said last in conversation."""
    with view.lock:
        index = view.index
        among = index["used"] & index["current"] & ~(index["summary"] | index["episode"] | index["given"])
        slots = np.flatnonzero(among)
        return [index.at(slot) for slot in slots[np.lexsort((index["order"][slots], index["said"][slots]))][-count:]]


def rules(view: View, count: int, now: float) -> list[Version]:
    """The standing instructions in force, the most important and then the newest first."""
    with view.lock:
        index = view.index
        slots = np.flatnonzero(index.visible(now) & (index["standing"] | index["pinned"]))
        ranked = slots[np.lexsort((-index["order"][slots], -index["importance"][slots]))]
        found = (index.at(slot) for slot in ranked)
        return list(islice((v for v in found if v.record.standing or v.record.kind == "preference"), count))


def from_message(view: View, message_id: str) -> list[Version]:
    with view.lock:
        index = view.index
        slots = np.flatnonzero(index["used"] & ~index["summary"] & (index["message"] == hash(message_id)))
        return [index.at(slot) for slot in slots]


def of_speaker(versions: list[Version], speaker: str | None) -> list[Version]:
    return [version for version in versions if not speaker or version.record.sources[-1].speaker in (None, speaker)]
