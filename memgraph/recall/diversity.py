"""Keep near-duplicates from crowding the block."""

from collections.abc import Sequence

from memgraph.judges.local.statement import details, is_negated, numbers
from memgraph.recall.work import Pick
from memgraph.records import EPISODE, Record

Ranked = tuple[Pick, Record]
_DUPLICATE, _SIMILAR = 0.9, 0.6
_SIMILAR_IN_FRONT = 3


def diverse(ranked: Sequence[Ranked], most: int) -> list[Ranked]:
    """Drop what a better memory already says, and move the fourth of a kind behind the rest."""
    episodes = {record.sources[0].message_id: (pick, record) for pick, record in ranked if record.kind == EPISODE}
    front: list[Ranked] = []
    behind: list[Ranked] = []
    seen: list[tuple[set[str], Record]] = []
    for pick, record in ranked:
        if len(front) == most:
            break
        if record.count == 1 and not record.pinned and record.status == "live":
            pick, record = episodes.get(record.sources[0].message_id, (pick, record))  # it says all that this does
        words = details(record.text) or {record.text}
        least = _SIMILAR * len(words)
        close = [(len(words & w) / len(words | w), other) for w, other in seen if len(words & w) >= least]
        if not any(overlap >= _DUPLICATE and _agree(record, other) for overlap, other in close):
            crowded = sum(overlap >= _SIMILAR for overlap, _ in close) >= _SIMILAR_IN_FRONT
            (behind if crowded else front).append((pick, record))
            seen.append((words, record))
    return [*front, *behind][:most]


def _agree(a: Record, b: Record) -> bool:
    return (
        (a.status, a.sources[-1].speaker, a.pinned) == (b.status, b.sources[-1].speaker, b.pinned)
        and numbers(a.text) == numbers(b.text)
        and is_negated(a.text) == is_negated(b.text)
    )
