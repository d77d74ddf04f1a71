"""Keep near-duplicates from crowding the block."""

from collections.abc import Sequence

from memgraph.language.terms import details, is_negated, numbers
from memgraph.records import EPISODE, Record
from memgraph.storage.fold import Version

_DUPLICATE, _SIMILAR = 0.9, 0.6
_SIMILAR_IN_FRONT = 3


def diverse(ranked: Sequence[Version], most: int) -> list[int]:
    """The positions to keep. Drop what a better memory already says, and move the fourth of a kind behind the rest."""
    episodes = {v.record.sources[0].message_id: i for i, v in enumerate(ranked) if v.record.kind == EPISODE}
    front: list[int] = []
    behind: list[int] = []
    seen: list[tuple[frozenset[str], Record]] = []
    for rank, version in enumerate(ranked):
        if len(front) == most:
            break
        record, position = version.record, rank
        if record.count == 1 and not record.pinned and record.status == "live":
            position = episodes.get(record.sources[0].message_id, rank)  # it says all that this does
        record, words = ranked[position].record, _words(ranked[position])
        least = _SIMILAR * len(words)
        close = [(len(words & w) / len(words | w), other) for w, other in seen if len(words & w) >= least]
        if not any(overlap >= _DUPLICATE and _agree(record, other) for overlap, other in close):
            crowded = sum(overlap >= _SIMILAR for overlap, _ in close) >= _SIMILAR_IN_FRONT
            (behind if crowded else front).append(position)
            seen.append((words, record))
    return [*front, *behind][:most]


def _words(version: Version) -> frozenset[str]:
    if version.words is None:
        version.words = tuple(details(version.record.text) or {version.record.text})
    return frozenset(version.words)


def _agree(a: Record, b: Record) -> bool:
    return (
        (a.status, a.sources[-1].speaker, a.pinned) == (b.status, b.sources[-1].speaker, b.pinned)
        and numbers(a.text) == numbers(b.text)
        and is_negated(a.text) == is_negated(b.text)
    )
