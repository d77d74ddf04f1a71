"""A match brings what stands one step away: the same person or thing, or the same breath."""

import re

import numpy as np

from memgraph.language.terms import names, terms
from memgraph.language.words import is_common
from memgraph.records import Record
from memgraph.storage.index import Floats, Index, Mask, best

_SEEDS = 3
_MOST_LINKED = 6  # a name that more memories hold tells none of them apart
_SHARE = 0.6  # of the way from a memory's own score up to that of the match that brings it


def linked(index: Index, total: Floats, relevant: Mask, among: Mask) -> Floats:
    """What each memory gains from the best matches that it is tied to. It never passes them."""
    gain = np.zeros(len(total), np.float32)
    among = among & ~index["episode"]
    for seed in best(total, relevant & among, _SEEDS).tolist():
        record = index.at(seed).record
        groups = [_holders(index, name) for name in _subjects(record)]
        if not index["given"][seed]:
            groups.append(np.flatnonzero(index["message"] == index["message"][seed]))
        for slots in groups:
            slots = slots[among[slots] & (slots != seed)]
            if len(slots) <= _MOST_LINKED:
                gain[slots] = np.maximum(gain[slots], _SHARE * np.maximum(total[seed] - total[slots], 0.01))
    return gain


def _subjects(record: Record) -> set[str]:
    """Those that its judge named, and the names in its text, which serve for what had no judge."""
    rare = (word for word in re.findall(r"[a-z]{4,}", record.text[:300].lower()) if not is_common(word))
    return {*record.about, *names(record.text[:300]), *rare}


def _holders(index: Index, name: str) -> np.typing.NDArray[np.intp]:
    wanted = terms(name)
    if not wanted:
        return np.zeros(0, np.intp)
    return np.flatnonzero(index.overlap((term, 1.0) for term in wanted) >= len(wanted))
