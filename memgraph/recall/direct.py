"""Recall and listing as direct calls."""

from collections.abc import Callable
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from memgraph.errors import UsageError
from memgraph.language.dates import moment
from memgraph.language.terms import storable
from memgraph.recall.shelves import Shelves
from memgraph.recall.work import Recall, private
from memgraph.records import Match, RecallResult, Records, detached
from memgraph.session import Session, Update
from memgraph.steps import Steps

RunNodes = Callable[[Session, Update], Steps[Update]]


def recall(
    run: RunNodes, session: Session, query: str | None, budget: float | None, *, opening: bool = False
) -> Steps[RecallResult]:
    if query is not None and not isinstance(query, str):
        raise UsageError("A query is a string. For a conversation, use recall_graph.")
    asked = Recall(
        user=session.user,
        query=private(storable(query or "")),
        opening=opening or not query,
        now=moment(session.at),
        budget=session.policy.tokens(budget),
    )
    state = yield from run(session, asked.update())
    result = Recall.of(session, state)
    shelves = yield from Shelves.of(session, result)
    found = ((pick, shelves.record(pick)) for pick in result.picks)
    ranking = [Match(detached(record), pick.score, pick.parts, pick.packed) for pick, record in found if record]
    return RecallResult(
        memories=Records(match.memory for match in ranking if match.packed),
        block=state.get("memory_block", ""),
        reminder=result.reminder,
        tokens=result.tokens,
        budget=asked.budget,
        ranking=ranking,
        pinned_overflow=result.pinned_overflow,
    )


def listed(session: Session, now: datetime, *, dormant: bool) -> Steps[Records]:
    """The live memories, or else those that are stored and not live."""
    view = yield from session.repository.view()
    hits = yield from session.repository.last_hits()
    with view.reading() as index:
        live = index.visible(now.timestamp())
        slots = np.flatnonzero(index["used"] & index["current"] & ~live if dormant else live)
        slots = slots[np.lexsort((index["order"][slots], index["said"][slots]))]
        ended = (index["ends"][slots] <= now.timestamp()).tolist()
        records = [detached(index.at(slot).record) for slot in slots.tolist()]
    records = [replace(r, status="ended") if has_ended else r for r, has_ended in zip(records, ended, strict=True)]
    return Records(replace(record, last_hit=hits[record.id]) if record.id in hits else record for record in records)
