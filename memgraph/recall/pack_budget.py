"""Render as many memories as fit the token budget, counted as rendered."""

import logging
from collections.abc import Sequence

from memgraph.errors import describe
from memgraph.recall.packing import Packed, Packing
from memgraph.recall.shelves import Shelves
from memgraph.recall.thread import ThreadBlock
from memgraph.recall.work import Pick, Recall
from memgraph.session import Session, State, Update
from memgraph.steps import Steps
from memgraph.storage import aging

logger = logging.getLogger("memgraph")
_SAVE_HITS_SECONDS = 300.0


def pack_budget(session: Session, state: State) -> Steps[Update]:
    recall = Recall.of(session, state)
    shelves = yield from Shelves.of(session, recall)
    # A thread keeps what it has been shown while there is room, and is told what became of a request to forget.
    thread = ThreadBlock(session, state, shelves)
    packing = Packing(session, shelves, thread.with_earlier(recall.picks), thread.language)
    packed = _pack(packing, recall.budget - thread.notice_cost(packing.render), session.policy.max_entries)
    if packed.pinned_overflow:
        logger.warning("%d pinned memories did not fit the budget of %d tokens.", packed.pinned_overflow, recall.budget)
    if not session.dry_run and (recall.topic is not None or recall.opening):
        yield from _note_use(session, recall, [pick for pick in recall.picks if pick.packed], shelves)
    if session.in_graph:
        return thread.update(packed, packing.render)
    recall.reminder, recall.tokens, recall.pinned_overflow = packed.reminder, packed.tokens, packed.pinned_overflow
    return recall.update() | {"memory_block": packed.block}


def _pack(packing: Packing, budget: int, max_entries: int) -> Packed:
    """Pinned memories get a third of the budget first, and whatever the others leave. No count limits them."""
    packing.add(packing.pinned, tokens=min(budget, packing.frame_cost + budget // 3))
    budget -= packing.remind(min(budget // 5, budget - packing.cost))
    room = max(max_entries - len(packing.entries), max_entries * 2 // 3)
    packing.add(packing.others, tokens=budget, most=room)
    packing.add(packing.pinned, tokens=budget)
    return packing.result()


def _note_use(session: Session, recall: Recall, packed: Sequence[Pick], shelves: Shelves) -> Steps[None]:
    """Every packed memory is a hit. One that matched the query also starts its life again."""
    for reader in session.readers:
        hits, matched = [], []
        for pick in packed:
            if (pick.owner or session.user) == reader.user and (version := shelves.version(pick)):
                names = [version.record.id, *version.record.parts]
                hits += names
                matched += names if "keywords" in pick.parts else []
        try:
            yield from reader.note_hits(hits, recall.now, every=_SAVE_HITS_SECONDS)
            yield from aging.renew(reader, matched, recall.now)
        except Exception as error:  # a read-only replica can still recall
            logger.warning("Could not record recall hits: %s", describe(error))
