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
_CLOSE_SHARE = 0.3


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
    chinese, wanted = is_chinese(candidate.text), details(words) | terms(candidate.key or "")
    shared = index.overlap(dict.fromkeys(wanted, 1.0).items())
    # The index also holds a bigram for each Chinese character.
    shorter = np.minimum(index["length"] / (2 if chinese else 1), max(len(wanted), 1))
    close = among & (shared >= np.maximum(_CLOSE_SHARE * shorter, 1))
    slots = []
    if close.any():
        closeness = index.bm25({term: index.rarity(term) for term in wanted})
        slots += best(closeness, close, _TO_FORGET if candidate.forget else _BY_WORDS).tolist()
    if embedding and (similar := index.nearest(unpack(embedding), among, _BY_MEANING)):
        slots += similar[0][similar[1] > baseline(calibration, chinese=chinese).above(_CLOSE_SPREADS)].tolist()
    speaker = candidate.source.speaker
    found = [index.at(slot) for slot in dict.fromkeys(slots)]
    return [v for v in found if not speaker or v.record.sources[-1].speaker in (None, speaker)]
