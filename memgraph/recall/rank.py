"""Order the memories for this moment, and drop the irrelevant."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np
from langchain_core.documents import Document

from memgraph.errors import ModelError, describe
from memgraph.messages import convert, current_turn, is_user, text_of
from memgraph.recall.diversity import diverse
from memgraph.recall.query import QUERY_CHARS, Query, read_query
from memgraph.recall.scoring import score, weight
from memgraph.recall.work import Pick, Recall, readable
from memgraph.records import Record
from memgraph.session import Session, State, Update
from memgraph.steps import Steps, call
from memgraph.storage.index import Floats, best
from memgraph.storage.view import View
from memgraph.text.secrets import redact

logger = logging.getLogger("memgraph")
_TOPICS_KEPT = 4
_STANDING_FACTS = 5
_SPARE = 10  # ranked past the block's size, for when a long one does not fit


def rank(session: Session, state: State) -> Steps[Update]:
    recall, policy = Recall.of(state), session.policy
    views = yield from readable(session)
    text, context = _conversation(state) if session.in_graph else (recall.query or "", "")
    query = read_query(_private(text), recall.clock, _private(context))
    if recall.topics and policy.recall == "on_new_topic" and not _is_new(query, recall):
        return recall.update()

    matches = (yield from _search(session, views, query, recall)) if text.strip() else []
    pinned, instructions, important = _standing(views, recall, policy.max_entries)
    if session.in_graph:
        # Instructions resemble no query, so they may not be crowded out. Earlier matches stay while there is room.
        lead = policy.max_entries // 2
        earlier = recall.picks if recall.topics else important
        picks = [
            *matches[:lead],
            *instructions[: policy.max_entries // 3],
            *matches[lead:],
            *earlier,
            *pinned,
        ]
    else:
        picks = [*matches, *pinned] if text.strip() else [*pinned, *instructions, *important]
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


def _is_new(query: Query, recall: Recall) -> bool:
    searched = {term for topic in recall.topics for term in topic}
    return query.about_memory or query.about_past or bool(query.periods) or not searched.issuperset(query.hashes)


def _standing(views: dict[str, View], recall: Recall, most: int) -> tuple[list[Pick], list[Pick], list[Pick]]:
    """What matters whatever the topic: pinned memories, standing instructions, the most important facts."""
    groups: tuple[list[Pick], list[Pick], list[Pick]] = ([], [], [])
    now = recall.clock.timestamp()
    for owner, view in views.items():
        with view.lock:
            index = view.index
            alive = index.visible(now)
            pinned, standing = index["pinned"], index["standing"]
            wanted = [("pinned", alive & pinned, 10 * most)]
            if recall.query is None or not recall.query.strip():
                wanted.append(("standing", alive & standing & ~pinned, most))
                facts = most if recall.budget is not None else _STANDING_FACTS
                wanted.append(("important", alive & ~(standing | pinned | index["episode"]), facts))
            if any(mask.any() for _, mask, _ in wanted):
                worth = index["importance"] / 10 + weight(index, now)
                for group, (name, mask, count) in zip(groups, wanted, strict=False):
                    for slot in best(worth, mask, count):
                        value = round(float(worth[slot]), 3)
                        group.append(Pick(owner, index.at(slot).record.id, value, {name: value}))
    for group in groups:
        group.sort(key=lambda pick: -pick.score)
    return groups


def _search(session: Session, views: dict[str, View], query: Query, recall: Recall) -> Steps[list[Pick]]:
    policy, now = session.policy, recall.clock.timestamp()
    vector = yield from _embed(session, views.values(), query)
    found: list[tuple[Pick, Record]] = []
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
            slots = best(scores.total, scores.relevant, 3 * policy.max_entries)
            parts = {name: values[slots].astype(float).round(3).tolist() for name, values in scores.parts.items()}
            for position, slot in enumerate(slots.tolist()):
                version = index.at(slot)
                own = {name: values[position] for name, values in parts.items()}
                past = version.mentions[0] if version.record.status == "superseded" else None
                found.append((Pick(owner, version.record.id, round(sum(own.values()), 3), own, past), version.record))
    found.sort(key=lambda pair: -pair[0].score)
    found = diverse(found, policy.max_entries + _SPARE)
    if not found and query.about_memory and not query.topic:  # "what do you know about me?"
        _, instructions, important = _standing(views, Recall(now=recall.clock, budget=0), policy.max_entries)
        return instructions + important
    return (yield from _rerank(session, query, found))


def _embed(session: Session, views: Iterable[View], query: Query) -> Steps[Floats | None]:
    embedder = session.setup.embedder
    if embedder is None or not any(view.index["embedded"].any() for view in views):
        return None
    try:
        return (yield from embedder.query(query.text))
    except ModelError as error:
        logger.warning("Recalling by keywords alone: %s", error)
        return None


def _rerank(session: Session, query: Query, found: Sequence[tuple[Pick, Record]]) -> Steps[list[Pick]]:
    reranker, picks = session.policy.reranker, [pick for pick, _ in found]
    if reranker is None or not found:
        return picks
    documents = [Document(record.text, metadata={"position": i}) for i, (_, record) in enumerate(found)]
    try:
        ranked = yield from call(reranker.compress_documents, reranker.acompress_documents, documents, query.text)
        picks = [picks[document.metadata["position"]] for document in ranked]
    except Exception as error:
        logger.warning("Keeping the fused order: the reranker failed with %s", describe(error))
        return picks
    for pick, place in zip(picks, sorted((pick.score for pick in picks), reverse=True), strict=True):
        pick.parts["reranker"], pick.score = round(place - pick.score, 3), place
    return picks
