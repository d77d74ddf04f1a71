"""Cluster related memories and let one statement stand for each cluster. The parts stay beneath it."""

from datetime import datetime

import numpy as np

from memgraph import limits
from memgraph.judges.local.statement import details, parse
from memgraph.judges.protocol import Candidate
from memgraph.records import Records, digest, note_fields
from memgraph.session import Session
from memgraph.steps import Steps
from memgraph.storage.fold import Version
from memgraph.storage.format import Summary
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View
from memgraph.text.terms import is_chinese
from memgraph.write.neighbours import nearest

_MOST_PARTS, _CLUSTERS_PER_CALL = 6, 20
_RELATED_SPREADS = 6.0
_SHARED_DETAILS = 1 / 3


def consolidate(session: Session, now: datetime) -> Steps[Records]:
    view = yield from session.repository.view()
    with view.lock:
        clusters = _clusters(view, now)
    made = Records()
    for start in range(0, len(clusters), _CLUSTERS_PER_CALL):
        chunk = clusters[start : start + _CLUSTERS_PER_CALL]
        groups = [[part.record.text for part in cluster] for cluster in chunk]
        written = yield from session.setup.judge.distill(groups)
        # A summary hides its parts, so it must hold every detail of them, not merely most.
        texts = [
            text if all(details(part) <= details(text) for part in group) else "; ".join(group)
            for text, group in zip(written, groups, strict=True)
        ]
        summaries = {}
        for cluster, text, embedding in zip(chunk, texts, (yield from session.embed(texts)), strict=True):
            basis = tuple(part.mentions[0] for part in cluster)
            summaries[digest("summary", *basis)] = Summary(
                basis=basis, text=text, embedding=embedding, epoch=view.epoch
            )
        after = yield from session.repository.commit(summaries)
        made += [version.record for key in summaries if (version := after.current(key))]
    return made


def _clusters(view: View, now: datetime) -> list[list[Version]]:
    index = view.index
    mask = index.visible(now.timestamp()) & ~(index["pinned"] | index["episode"] | index["summary"])
    free = {int(slot): index.at(slot) for slot in np.flatnonzero(mask) if index.at(slot).record.data is None}
    clusters = []
    for slot, seed in list(free.items()):
        if free.pop(slot, None) is None:
            continue
        record = seed.record
        probe = Candidate(**note_fields(record), source=record.sources[0])
        cluster = [seed]
        for other in nearest(index, view.calibration, probe, seed.embedding if index["embedded"][slot] else None):
            fits = sum(len(part.record.text) + 2 for part in (*cluster, other)) <= limits.MEMORY_CHARS
            if other.slot in free and fits and len(cluster) < _MOST_PARTS and _related(view, seed, other):
                cluster.append(free.pop(other.slot))
        if len(cluster) > 1:
            clusters.append(sorted(cluster, key=lambda part: (part.record.said_at, part.order)))
    return clusters


def _related(view: View, first: Version, second: Version) -> bool:
    a, b = first.record, second.record
    one, other = parse(a.text), parse(b.text)
    if a.kind != b.kind or one.about != other.about or is_chinese(a.text) != is_chinese(b.text):
        return False
    if (a.key or b.key) and not one.about and not one.names & other.names:  # an attribute stands best alone
        return False
    shared = len(one.details & other.details)
    if shared > is_chinese(a.text) and shared >= _SHARED_DETAILS * min(len(one.details), len(other.details)):
        return True
    u, v = view.index.vector(first), view.index.vector(second)
    floor = baseline(view.calibration, chinese=is_chinese(a.text)).above(_RELATED_SPREADS)
    return u is not None and v is not None and float(u @ v) > floor
