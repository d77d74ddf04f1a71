"""Cluster related memories and let one statement stand for each cluster. The parts stay beneath it."""

from datetime import datetime

import numpy as np

from memgraph import limits
from memgraph.language.known import language_of
from memgraph.language.terms import details, names, terms
from memgraph.records import Record, Records
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage import additions, neighbours
from memgraph.storage.fold import Version
from memgraph.storage.index import NEVER
from memgraph.storage.neighbours import Probe
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View

_MOST_PARTS, _CLUSTERS_PER_CALL = 6, 20
_RELATED_SPREADS = 6.0
_SHARED_DETAILS = 1 / 3


def consolidate(session: Session, now: datetime) -> Steps[Records]:
    view = yield from session.repository.view()
    with view.reading():
        clusters = _clusters(view, now)
    made = Records()
    for start in range(0, len(clusters), _CLUSTERS_PER_CALL):
        chunk = clusters[start : start + _CLUSTERS_PER_CALL]
        groups = [[part.record.text for part in cluster] for cluster in chunk]
        written = yield from session.setup.judge.distill(groups, session.usage)
        # A summary hides its parts, so it must hold every detail of them, not merely most.
        texts = [
            text if all(details(part) <= details(text) for part in group) else "; ".join(group)
            for text, group in zip(written, groups, strict=True)
        ]
        embeddings = yield from session.embed(texts)
        summaries = dict(
            additions.summary(cluster, text, embeddings.get(text), view.epoch)
            for cluster, text in zip(chunk, texts, strict=True)
        )
        after = yield from session.repository.commit(summaries)
        made += [version.record for key in summaries if (version := after.current(key))]
    return made


def _clusters(view: View, now: datetime) -> list[list[Version]]:
    index = view.index
    mask = index.visible(now.timestamp()) & ~(index["pinned"] | index["episode"] | index["summary"])
    mask &= (index["ends"] == NEVER) & ~index["doubts"]
    free = {int(slot): index.at(slot) for slot in np.flatnonzero(mask) if index.at(slot).record.data is None}
    clusters = []
    for slot, seed in list(free.items()):
        if free.pop(slot, None) is None:
            continue
        probe = Probe(seed.record.text, seed.embedding if index["embedded"][slot] else None)
        cluster = [seed]
        for other in neighbours.in_index(index, view.calibration, probe, neighbours.CLUSTER):
            fits = sum(len(part.record.text) + 2 for part in (*cluster, other)) <= limits.MEMORY_CHARS
            if other.slot in free and fits and len(cluster) < _MOST_PARTS and _related(view, seed, other):
                cluster.append(free.pop(other.slot))
        if len(cluster) > 1:
            clusters.append(sorted(cluster, key=lambda part: (part.record.said_at, part.order)))
    return clusters


def _related(view: View, first: Version, second: Version) -> bool:
    a, b = first.record, second.record
    language, speakers = language_of(a.text), {a.sources[-1].speaker, b.sources[-1].speaker}
    if a.kind != b.kind or language is not language_of(b.text) or len(speakers) > 1 or a.key or b.key:
        return False  # an attribute stands best alone
    if a.about or b.about:
        return bool(_subjects(a) & _subjects(b))
    one, other = details(a.text), details(b.text)
    shared = one & other
    if sum(len(term) for term in shared) > 1 and len(shared) >= _SHARED_DETAILS * min(len(one), len(other)):
        return True
    u, v = view.index.vector(first), view.index.vector(second)
    floor = baseline(view.calibration, language).above(_RELATED_SPREADS)
    return u is not None and v is not None and float(u @ v) > floor


def _subjects(record: Record) -> set[str]:
    return terms(" ".join([*record.about, *names(record.text)]))
