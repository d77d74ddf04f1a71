"""Recall and listing as direct calls."""

from datetime import datetime

import numpy as np
from msgspec.structs import replace

from memgraph.errors import UsageError
from memgraph.recall.graph import NODES
from memgraph.recall.work import Recall, look_up, readable
from memgraph.records import Match, RecallResult, Records
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.text.terms import storable


def recall(
    session: Session, query: str | None, budget: float | None, at: datetime, *, dry_run: bool
) -> Steps[RecallResult]:
    if query is not None and not isinstance(query, str):
        raise UsageError("A query is a string. For a conversation, use recall_graph.")
    tokens = session.policy.tokens(budget)
    asked = Recall(query=query and storable(query), budget=tokens, at=at, peek=dry_run)
    result = Recall.of((yield from session.run(NODES, asked.update())))
    views = yield from readable(session)
    ranking = [
        Match(record, pick.score, pick.parts, pick.packed) for pick in result.picks if (record := look_up(views, pick))
    ]
    return RecallResult(
        memories=Records(match.memory for match in ranking if match.packed),
        block=result.block,
        reminder=result.reminder,
        tokens=result.tokens,
        budget=tokens,
        ranking=ranking,
        pinned_overflow=result.pinned_overflow,
    )


def live(session: Session, now: datetime) -> Steps[Records]:
    view = yield from session.repository.view()
    hits = yield from session.repository.last_hits()
    with view.lock:
        index = view.index
        slots = np.flatnonzero(index.visible(now.timestamp()))
        slots = slots[np.lexsort((index["order"][slots], index["said"][slots]))]
        records = [index.at(slot).record for slot in slots.tolist()]
    return Records(replace(record, last_hit=hits[record.id]) if record.id in hits else record for record in records)
