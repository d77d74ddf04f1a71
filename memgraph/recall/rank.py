"""Order the memories for this moment, and drop the irrelevant."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from langchain_core.documents import Document

from memgraph.errors import ModelError, describe
from memgraph.messages import convert, current_turn, is_user, text_of
from memgraph.recall.diversity import diverse
from memgraph.recall.query import QUERY_CHARS, Query, calls_for_search, read_query
from memgraph.recall.scoring import Scores, score, weight
from memgraph.recall.work import Pick, Recall, readable
from memgraph.session import Session, State, Update
from memgraph.steps import Steps, call
from memgraph.storage.fold import Version
from memgraph.storage.index import Floats, best
from memgraph.storage.view import View
from memgraph.text.secrets import redact

logger = logging.getLogger("memgraph")
_TOPICS_KEPT = 4
_OPENING_FACTS, _PINNED_CONSIDERED = 8, 200
# More are ranked than a block holds, for when a long one does not fit: many more under a tight budget.
_SPARE, _ROOMY_TOKENS = 3, 100


class _Found(NamedTuple):
    total: float
    owner: str
    version: Version
    scores: Scores
    slot: int

    def pick(self) -> Pick:
        parts = {name: round(values.item(self.slot), 3) for name, values in self.scores.parts.items()}
        past = self.version.mentions[0] if self.version.record.status == "superseded" else None
        return Pick(self.owner, self.version.record.id, round(sum(parts.values()), 3), parts, past)


def rank(session: Session, state: State) -> Steps[Update]:
    recall, policy = Recall.of(state), session.policy
    views = yield from readable(session)
    text, context = _conversation(state) if session.in_graph else (recall.query or "", "")
    query = read_query(_private(text), recall.clock, _private(context))
    if recall.topics and policy.recall == "on_new_topic" and not calls_for_search(query, recall.topics):
        return recall.update()

    most = policy.max_entries
    picks = (yield from _search(session, views, query, recall)) if text.strip() else []
    if not text.strip() or (not picks and query.about_memory and not query.topic):  # "what do you know about me?"
        picks = [*_standing(views, recall, "standing", most), *_standing(views, recall, "important", 3 * most)]
    elif session.in_graph:
        # Instructions resemble no query, so matches may not crowd them out. Earlier picks stay while there is room.
        picks[most // 2 : most // 2] = _standing(views, recall, "standing", max(most // 3, 1))
        picks += recall.picks if recall.topics else _standing(views, recall, "important", _OPENING_FACTS)
    pinned = _standing(views, recall, "pinned", _PINNED_CONSIDERED)
    picks = [*picks, *pinned] if text.strip() else [*pinned, *picks]
    unique: dict[tuple[str, str, str | None], Pick] = {}
    for pick in picks:
        unique.setdefault((pick.owner, pick.id, pick.past), pick)
    recall.picks, recall.unchanged = list(unique.values()), False
    recall.topics = [*recall.topics, query.hashes][-_TOPICS_KEPT:]
    recall.chinese = query.chinese if query.topic else recall.chinese
    return recall.update()


def _private(text: str) -> str:
    """Without secrets, since the embedder may be a remote service."""
    return redact(text if len(text) <= 2 * QUERY_CHARS else f"{text[:QUERY_CHARS]} {text[-QUERY_CHARS:]}")


def _conversation(state: State) -> tuple[str, str]:
    """This turn's user text, and the exchange before it."""
    messages = convert(state.get("messages") or [])
    turn = current_turn(messages)
    before = [m for m in messages[max(turn.start - 2, 0) : turn.start] if is_user(m) or m.type == "ai"]
    return "\n".join(text_of(messages[i]) for i in turn), " ".join(text_of(m)[-250:] for m in before)


def _standing(views: dict[str, View], recall: Recall, group: str, most: int) -> list[Pick]:
    """What matters whatever the topic: "pinned" memories, "standing" instructions, or "important" facts."""
    picks, now = [], recall.clock.timestamp()
    for owner, view in views.items():
        with view.lock:
            index = view.index
            pinned, standing = index["pinned"], index["standing"] & ~index["pinned"]
            members = {"pinned": pinned, "standing": standing}.get(group)
            if members is None:
                members = ~(pinned | standing | index["episode"])
            if members.any():
                worth = index["importance"] / 10 + weight(index, now)
                for slot in best(worth, members & index.visible(now), most):
                    value = round(float(worth[slot]), 3)
                    picks.append(Pick(owner, index.at(slot).record.id, value, {group: value}))
    return sorted(picks, key=lambda pick: -pick.score)[:most]


def _search(session: Session, views: dict[str, View], query: Query, recall: Recall) -> Steps[list[Pick]]:
    policy, now = session.policy, recall.clock.timestamp()
    vector = yield from _embed(session, views.values(), query)
    found: list[_Found] = []
    for owner, view in views.items():
        with view.lock:
            index = view.index
            if not len(index):
                continue
            among = index.visible(now)
            if query.about_past:
                for slot in np.flatnonzero(index["used"] & ~index["current"]):
                    current = view.current(index.at(slot).record.id)
                    among[slot] = current is not None and among[current.slot]
            scores = score(view, query, vector, among, now, policy.relevance_floor)
            slots = best(scores.total, scores.relevant, max(3 * policy.max_entries, 60))
            totals = scores.total[slots].tolist()
            found += [_Found(t, owner, index.at(s), scores, s) for t, s in zip(totals, slots.tolist(), strict=True)]
    found.sort(key=lambda one: -one.total)
    tight = policy.tokens(recall.budget) < _ROOMY_TOKENS * policy.max_entries or policy.reranker
    kept = diverse([one.version for one in found], 3 * policy.max_entries if tight else policy.max_entries + _SPARE)
    return (yield from _rerank(session, query, [found[position] for position in kept]))


def _embed(session: Session, views: Iterable[View], query: Query) -> Steps[Floats | None]:
    embedder = session.setup.embedder
    if embedder is None or not any(view.index["embedded"].any() for view in views):
        return None
    try:
        return (yield from embedder.query(query.text))
    except ModelError as error:
        logger.warning("Recalling by keywords alone: %s", error)
        return None


def _rerank(session: Session, query: Query, found: Sequence[_Found]) -> Steps[list[Pick]]:
    reranker, picks = session.policy.reranker, [one.pick() for one in found]
    if reranker is None or not found:
        return picks
    documents = [Document(one.version.record.text, metadata={"position": i}) for i, one in enumerate(found)]
    try:
        ranked = yield from call(reranker.compress_documents, reranker.acompress_documents, documents, query.text)
        picks = [picks[document.metadata["position"]] for document in ranked]
    except Exception as error:
        logger.warning("Keeping the fused order: the reranker failed with %s", describe(error))
        return picks
    for pick, place in zip(picks, sorted((pick.score for pick in picks), reverse=True), strict=True):
        pick.parts["reranker"], pick.score = round(place - pick.score, 3), place
    return picks
