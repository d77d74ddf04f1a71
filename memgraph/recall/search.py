"""Finds the memories that match a query, across the user's own and the shared ones."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from langchain_core.documents import Document

from memgraph.errors import ModelError, describe
from memgraph.judges.local.screening import find_secrets
from memgraph.language.secrets import redact
from memgraph.recall.diversity import diverse
from memgraph.recall.query import Query
from memgraph.recall.scoring import Scores, score
from memgraph.recall.shelves import Shelves, pick_of
from memgraph.recall.work import Pick
from memgraph.session import Session
from memgraph.steps import Steps, call
from memgraph.storage import vectors
from memgraph.storage.fold import Version
from memgraph.storage.index import Floats, best, unpack
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View

logger = logging.getLogger("memgraph")
# More are ranked than a block holds, for when a long one does not fit: many more under a tight budget.
_SPARE, _ROOMY_TOKENS = 3, 100
_ASKS_FOR_PROFILE = 0.7  # of the way from chance to the very words of such a request


class _Found(NamedTuple):
    total: float
    owner: str
    version: Version
    scores: Scores
    slot: int

    def pick(self) -> Pick:
        parts = {name: round(values.item(self.slot), 3) for name, values in self.scores.parts.items()}
        return pick_of(self.owner, self.version, parts)


def search(session: Session, shelves: Shelves, query: Query) -> Steps[tuple[list[Pick], bool]]:
    """The matches, best first, and whether the query asks for all that is known of the user."""
    policy = session.policy
    yield from _add_missing_vectors(session)
    vector = yield from _embed(session, shelves, query)
    found: list[_Found] = []
    for owner, view, index, among in shelves.each():
        for slot in np.flatnonzero(index["used"] & ~index["current"]) if query.about_past else ():
            current = view.current(index.at(slot).record.id)
            among[slot] = current is not None and among[current.slot] and not index.at(slot).is_slip
        scores = score(view, query, vector, among, shelves.now, policy.relevance_floor)
        slots = best(scores.total, scores.relevant, max(3 * policy.max_entries, 60))
        totals = scores.total[slots].tolist()
        found += [_Found(t, owner, index.at(s), scores, s) for t, s in zip(totals, slots.tolist(), strict=True)]
    found.sort(key=lambda one: -one.total)
    tight = shelves.recall.budget < _ROOMY_TOKENS * policy.max_entries or policy.reranker
    kept = diverse([one.version for one in found], 3 * policy.max_entries if tight else policy.max_entries + _SPARE)
    picks = yield from _rerank(session, query, [found[position] for position in kept])
    return picks, (query.about_memory and not query.topic) or _asks_for_profile(shelves.views[""], query, vector)


def _asks_for_profile(view: View, query: Query, vector: Floats | None) -> bool:
    chance = baseline(view.calibration, query.language)
    if vector is None or not (view.calibration and view.calibration.profile and chance.proven):
        return False
    direction = unpack(view.calibration.profile)
    needed = chance.mean + _ASKS_FOR_PROFILE * (1 - chance.mean)
    return len(direction) == len(vector) and float(direction @ vector) > needed


def _add_missing_vectors(session: Session) -> Steps[None]:
    for reader in session.readers if not session.dry_run else ():
        try:
            yield from vectors.catch_up(reader, session.setup.embedder)
        except Exception as error:  # a read-only replica can still recall
            logger.warning("Could not store missing vectors: %s", describe(error))


def _for_a_service(query: Query) -> str:
    """The query is already rid of the secrets that have a shape. Only what leaves the process pays for the rest."""
    return redact(query.text, found=find_secrets(query.text, [("assistant", query.context)] if query.context else []))


def _embed(session: Session, shelves: Shelves, query: Query) -> Steps[Floats | None]:
    embedder = session.setup.embedder
    if embedder is None or not any(view.index["embedded"].any() for view in shelves.views.values()):
        return None
    try:
        return (yield from embedder.query(_for_a_service(query) if embedder.is_remote else query.text))
    except ModelError as error:
        logger.warning("Recalling by keywords alone: %s", error)
        return None


def _rerank(session: Session, query: Query, found: Sequence[_Found]) -> Steps[list[Pick]]:
    reranker, picks = session.policy.reranker, [one.pick() for one in found]
    if reranker is None or not found:
        return picks
    documents = [Document(one.version.record.text, metadata={"position": i}) for i, one in enumerate(found)]
    try:
        text = _for_a_service(query)
        ranked = yield from call(reranker.compress_documents, reranker.acompress_documents, documents, text)
        picks = [picks[document.metadata["position"]] for document in ranked]
    except Exception as error:
        logger.warning("Keeping the fused order: the reranker failed with %s", describe(error))
        return picks
    for pick, place in zip(picks, sorted((pick.score for pick in picks), reverse=True), strict=True):
        pick.parts["reranker"], pick.score = round(place - pick.score, 3), place
    return picks
