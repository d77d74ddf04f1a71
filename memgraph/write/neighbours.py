"""Find the memories that a candidate might repeat, correct or ask to forget."""

import numpy as np

from memgraph.judges.local.statement import details
from memgraph.judges.protocol import Candidate
from memgraph.storage.fold import Version
from memgraph.storage.format import Calibration, Embedding
from memgraph.storage.index import Index, best, unpack
from memgraph.storage.similarity import baseline
from memgraph.text.terms import is_chinese, terms

_BY_WORDS, _BY_MEANING, _TO_FORGET = 4, 3, 40
_CLOSE_SPREADS = 4.0
_CLOSE_SHARE = 0.15


def nearest(
    index: Index, calibration: Calibration | None, candidate: Candidate, embedding: Embedding | None
) -> list[Version]:
    """Close by words or by meaning. Held and expired memories count; episodes only for forgetting."""
    if not len(index):
        return []
    among = index["used"] & ~index["summary"]
    if not candidate.forget:
        among &= index["current"] & ~index["episode"]
    words = candidate.text if candidate.forget else f"{candidate.text} {candidate.source.quote}"
    weights = {term: index.rarity(term) for term in details(words) | terms(candidate.key or "")}
    overlap = index.overlap(weights.items())
    # A term that no memory holds says nothing about which of them is closest.
    known = sum(weight for term, weight in weights.items() if index.knows(term))
    close = among & (overlap > _CLOSE_SHARE * known)
    slots = list(best(overlap / np.sqrt(index["length"] + 2), close, _TO_FORGET if candidate.forget else _BY_WORDS))
    cosines = index.cosines(unpack(embedding)) if embedding else None
    if cosines is not None:
        floor = baseline(calibration, chinese=is_chinese(candidate.text)).above(_CLOSE_SPREADS)
        slots += list(best(cosines, among & (cosines > floor), _BY_MEANING))
    speaker = candidate.source.speaker
    found = [index.at(slot) for slot in dict.fromkeys(slots)]
    return [v for v in found if not speaker or v.record.sources[-1].speaker in (None, speaker)]
