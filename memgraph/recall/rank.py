"""Order the memories for this moment, and drop the irrelevant."""

from collections.abc import Sequence

import numpy as np

from memgraph.recall import profile
from memgraph.recall.query import calls_for_search, read_query
from memgraph.recall.search import search
from memgraph.recall.shelves import Shelves, pick_of
from memgraph.recall.work import Pick, Recall
from memgraph.session import Session, State, Update
from memgraph.steps import Steps


def rank(session: Session, state: State) -> Steps[Update]:
    recall, policy = Recall.of(session, state), session.policy
    shelves = yield from Shelves.of(session, recall)
    query = read_query(recall.query, recall.now, recall.context, session.timezone or shelves.views[""].timezone)
    searched = recall.thread(session).topics

    matches: list[Pick] = []
    wants_profile = not query.text.strip()
    if not wants_profile and (policy.recall == "every_turn" or not searched or calls_for_search(query, searched)):
        matches, wants_profile = yield from search(session, shelves, query)
        recall.topic = query.hashes
    background: list[Pick] = []
    if recall.opening or wants_profile:
        background = profile.of(shelves, 3 * policy.max_entries if wants_profile else profile.OPENING_ENTRIES)

    # The profile resembles no query, so matches may not crowd it out.
    front = policy.max_entries // 2
    pinned = profile.pinned(shelves)
    ordered = [*matches[:front], *background, *matches[front:], *pinned] if matches else [*pinned, *background]
    unique: dict[tuple[str, str, str | None], Pick] = {}
    for pick in _with_possible_corrections(ordered, shelves):
        unique.setdefault(pick.name, pick)
    recall.picks = list(unique.values())
    recall.language = query.language.code if query.topic else ""
    return recall.update()


def _with_possible_corrections(picks: Sequence[Pick], shelves: Shelves) -> list[Pick]:
    """Each pick, after any newer memory that may have made it untrue."""
    newer: dict[tuple[str, str], list[Pick]] = {}
    for owner, view, index, alive in shelves.each():
        for slot in np.flatnonzero(index["doubts"] & alive & (index["ends"] > shelves.now)).tolist():
            version = index.at(slot)
            for name in version.record.may_replace:
                newer.setdefault((owner, view.resolve(name)), []).append(pick_of(owner, version, {"may replace": 0.0}))
    scored = {pick.name: pick for pick in reversed(picks)}
    return [scored.get(one.name, one) for pick in picks for one in (*newer.get((pick.owner, pick.id), ()), pick)]
