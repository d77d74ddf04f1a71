"""Score every memory of one view against a query, and say which are relevant at all."""

import math
from typing import NamedTuple

import numpy as np

from memgraph.recall.query import Query
from memgraph.storage.index import DAY, Floats, Index, Mask
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View
from memgraph.text.terms import terms

W = dict(
    vec=1.0,
    blind=0.1,
    kw=1.0,
    date=2.0,
    name=2.0,
    thread=0.4,
    prev=0.3,
    nxt=0.15,
    length=0.5,
    alone=3.5,
    helped=2.0,
    cover=0.5,
    weak=0.2,
    kwpow=0.5,
    slack=3.0,
)


class Scores(NamedTuple):
    parts: dict[str, Floats]
    total: Floats
    relevant: Mask


def score(view: View, query: Query, vector: Floats | None, among: Mask, now: float, floor: float) -> Scores:
    """Parts are in spreads above chance, so that they add up across embedders and across scopes."""
    index = view.index
    speakers = [
        code for name, code in index.speakers.items() if name and (found := terms(name)) and found <= query.topic
    ]
    named = set().union(*(terms(name) for name, code in index.speakers.items() if name and code in speakers))
    weights = {term: weight * (0.3 if term in named else 1) for term, weight in query.weights.items()}

    keywords = index.bm25(weights)
    norm = math.sqrt(sum((w * index.rarity(t)) ** 2 for t, w in weights.items() if index.knows(t))) or 1.0
    parts = {"keywords": keywords * (W["kw"] * 8 / norm)}
    topic = {term: index.rarity(term) for term in query.topic - named}
    cover = index.overlap(topic.items()) / (sum(topic.values()) or 1.0)
    relevant = cover >= W["cover"] * floor
    unaided = cover >= W["weak"] * floor

    cosines = index.cosines(vector)
    if cosines is None:
        relevant |= unaided
    else:
        chance = baseline(view.calibration, chinese=query.chinese)
        readable = index["embedded"]
        if baseline(view.calibration, chinese=True).blind:
            readable = readable & (index["chinese"] == query.chinese)
        lift = np.where(readable, (cosines - np.float32(chance.mean)) / np.float32(chance.spread), np.float32(0))
        parts["meaning"] = lift * (W["blind"] if chance.blind else W["vec"])
        relevant |= readable & (cosines >= chance.above(W["alone"] * floor))
        relevant |= readable & (cover > 0) & (cosines >= chance.above(W["helped"] * floor))
        relevant |= unaided if chance.blind else unaided & ~readable

    if query.periods:
        parts["date"] = _in_period(index, query) * W["date"]
        if len(query.topic) <= 4:
            relevant |= parts["date"] >= W["date"]
    if speakers:
        parts["speaker"] = np.isin(index["speaker"], speakers) * np.float32(W["name"])
    match = sum(parts.values(), np.float32(0)) * among
    if len(index.threads) > 2 or index["episode"].any():
        parts["context"] = _context(index, parts["keywords"] * among + parts.get("meaning", 0) * among)
        relevant |= (
            index["episode"] & (match + parts["context"] >= 0.5 * np.max(match * relevant)) & (relevant & among).any()
        )
    parts["weight"] = weight(index, now)
    total = sum(parts.values(), np.float32(0))
    return Scores(parts, total, relevant & among if floor else among)


def weight(index: Index, now: float) -> Floats:
    """Small nudges for importance, count and recency."""
    age = np.maximum(now - index["said"], 0).astype(np.float32) / np.float32(90 * DAY)
    return np.asarray(0.04 * index["importance"] + 0.1 * np.minimum(index["count"] - 1, 3) + 0.2 / (1 + age))


def _in_period(index: Index, query: Query) -> Floats:
    """1 for what was said or happened in a period that the query names, fading over the days around it."""
    closeness = np.zeros(len(index["said"]), np.float32)
    for start, end in query.periods:
        for when in (index["said"], index["event"]):
            days_off = np.maximum(np.maximum(start - when, when - end), 0) / DAY
            closeness = np.maximum(closeness, 1 / (1 + days_off / W["slack"]))
    return closeness


def _context(index: Index, match: Floats) -> Floats:
    """A share of the best match in the same thread, and for episodes of the turns on either side."""
    threads = index["thread"]
    strongest = np.zeros(len(index.threads), np.float32)
    np.maximum.at(strongest, threads, match.astype(np.float32))
    strongest[0] = 0
    context = W["thread"] * np.where(threads > 0, strongest[threads], match)
    turns = np.flatnonzero(index["episode"] & index["used"])
    if len(turns):
        turns = turns[np.lexsort((index["order"][turns], index["said"][turns], threads[turns]))]
        adjacent = threads[turns[1:]] == threads[turns[:-1]]
        context[turns[1:]] += W["prev"] * match[turns[:-1]] * adjacent
        context[turns[:-1]] += W["nxt"] * match[turns[1:]] * adjacent
        context[turns] += W["length"] * np.log1p(index["length"][turns])
    return np.asarray(context)
