"""Score every memory of one view against a query, and say which are relevant at all.

The parts of a score are log-odds that add up, on one scale for every embedder and scope.
"""

import math
from typing import NamedTuple

import numpy as np

from memgraph.language.known import DEFAULT, LANGUAGES
from memgraph.language.terms import terms
from memgraph.recall import links
from memgraph.recall.query import Query
from memgraph.storage.index import CUE, DAY, REPLACED, Floats, Index, Mask, best
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View

# How many memories get an exact cosine. Episodes score through each other, and a small index can afford more.
_BY_MEANING, _BY_MEANING_WITH_EPISODES, _BY_WORDS = 80, 400, 60

# What each part weighs.
_MEANING = 0.5  # for each spread above chance
_OWN_WORDS, _NEARBY_WORDS = 0.9, 1.5  # only an episode has turns nearby; any other memory gets both from itself
_CHINESE_WORDS = 1.25
_IN_PERIOD, _FADE_DAYS, _HAS_DATE, _SPEAKER = 4.0, 3.0, 1.8, 2.6
_THREAD, _AFTER_QUESTION, _IS_QUESTION, _SUBSTANCE = 0.2, 0.35, 0.4, 0.57
_CUES, _REPLACED, _ENDED = 1.2, 1.2, -1.0

# The floor: spreads above chance, and shares of the query's topic words.
_MEANING_ALONE, _MEANING_WITH_A_WORD, _MEANING_WITH_A_CUE = 3.3, 1.5, 0.5
_MEANING_IN_COMPANY, _COMPANY = 2.0, 10
_WORDS_ALONE, _WORDS_UNAIDED = 0.5, 0.25
_EPISODE_MARGIN, _THREAD_SHARE = 5.0, 0.3


class Scores(NamedTuple):
    parts: dict[str, Floats]
    total: Floats
    relevant: Mask


def score(view: View, query: Query, vector: Floats | None, among: Mask, now: float, floor: float) -> Scores:
    index = view.index
    speakers = {code: terms(name) for name, code in index.speakers.items() if name}
    speakers = {code: name for code, name in speakers.items() if name and name <= query.weights.keys()}
    # A speaker's name is in the other side's turns, not in their own.
    named = set().union(*speakers.values())
    weights = _term_weights(index, {term: weight for term, weight in query.weights.items() if term not in named})
    keywords = index.bm25(weights)
    parts = {"keywords": keywords * (_OWN_WORDS + _NEARBY_WORDS) * (1 if query.language is DEFAULT else _CHINESE_WORDS)}
    match = keywords * _OWN_WORDS

    lift, vouches = _lift(view, query, vector, among, keywords)
    if lift is not None:
        parts["meaning"] = lift * _MEANING
        match += parts["meaning"]
    match *= among
    relevant = _clears_floor(index, query.topic - named, lift, vouches, floor)
    if lift is not None and (lift[among] >= _MEANING_ALONE * floor).any():
        # A request that clearly bears on the user's life needs more than its one best match.
        relevant[best(lift, among & (lift >= _MEANING_IN_COMPANY * floor), _COMPANY)] = True
    if query.names - named:
        relevant |= index.overlap((name, 1.0) for name in query.names - named) >= floor

    for name, mark, worth in (("cues", CUE, _CUES), ("replaced", REPLACED, _REPLACED)):
        if known := _term_weights(index, {mark + term: query.weights[term] for term in query.topic}):
            held = index.overlap(known.items())
            parts[name] = held * np.float32(worth)
            relevant |= (held > 0) & (~vouches if lift is None else ~vouches | (lift >= _MEANING_WITH_A_CUE * floor))
    if (ended := index["ends"] <= now).any() and not (query.about_past or query.periods):
        parts["ended"] = ended * np.float32(_ENDED)

    if query.periods:
        parts["date"] = _in_period(index, query) * _IN_PERIOD
        if not query.topic:  # "what did I do last week?"
            relevant |= parts["date"] >= _IN_PERIOD
    elif query.asks_when:
        parts["date"] = index["dated"] * np.float32(_HAS_DATE)
    if speakers:
        parts["speaker"] = np.isin(index["speaker"], list(speakers)) * np.float32(_SPEAKER)
    in_thread, episodes = _same_thread(index, match), index["episode"] & among
    parts["context"] = in_thread * _THREAD
    if episodes.any():
        parts["context"] += _around(index, episodes, match, weights) - keywords * _NEARBY_WORDS * episodes
    parts["weight"] = weight(index, now)
    total = np.sum(list(parts.values()), axis=0)

    relevant &= among
    if episodes.any() and relevant.any():
        # A turn can answer without one word of the question, through the turns around it.
        close = total >= total[relevant].max() - _EPISODE_MARGIN
        relevant |= episodes & close & (in_thread > _THREAD_SHARE * match.max())
    if relevant.any() and (gain := links.linked(index, total, relevant, among)).any():
        parts["link"], total, relevant = gain, total + gain, relevant | (gain > 0)
    return Scores(parts, total, relevant if floor else among)


def _term_weights(index: Index, weights: dict[str, float]) -> dict[str, float]:
    """By rarity, and of unit length, so that a long query scores no higher than a short one."""
    rare = {term: weight * index.rarity(term) for term, weight in weights.items() if index.knows(term)}
    length = math.sqrt(sum(weight**2 for weight in rare.values()) + 0.1)
    return {term: weight / length for term, weight in rare.items()}


def weight(index: Index, now: float) -> Floats:
    """Small nudges for importance, count and recency."""
    age = np.maximum(now - index["said"], 0).astype(np.float32) / np.float32(90 * DAY)
    return np.asarray(0.03 * index["importance"] + 0.05 * np.minimum(index["count"] - 1, 3) + 0.15 / (1 + age))


def _lift(view: View, query: Query, vector: Floats | None, among: Mask, keywords: Floats) -> tuple[Floats | None, Mask]:
    """Each cosine in spreads above chance, and for which memories a low one proves that they are unrelated."""
    index, chance = view.index, baseline(view.calibration, query.language)
    wanted = _BY_MEANING_WITH_EPISODES if index["episode"].any() or len(among) < 1_000 else _BY_MEANING
    nearest = None if chance.blind else index.nearest(vector, among, wanted)
    if nearest is None or vector is None:
        return None, np.zeros_like(among)
    # What is neither near in meaning nor strong in words is taken to stand at chance.
    cosines = np.full(len(among), chance.mean, np.float32)
    if len(nearest[0]) == wanted:
        by_words = best(keywords, among & (keywords > 0), _BY_WORDS)
        cosines[by_words] = index.cosines(vector, by_words)
    cosines[nearest[0]] = nearest[1]
    same_language = index["embedded"] & (index["language"] == LANGUAGES.index(query.language))
    is_read = np.array([not baseline(view.calibration, language).blind for language in LANGUAGES])
    lift = (cosines - np.float32(chance.mean)) / np.float32(chance.spread)
    # Across languages a vector can speak for a memory, but never against it.
    lift = np.where(same_language, lift, np.maximum(lift, 0) * (index["embedded"] & is_read[index["language"]]))
    return lift, same_language & chance.proven


def _clears_floor(index: Index, topic: frozenset[str], lift: Floats | None, vouches: Mask, floor: float) -> Mask:
    """Strong meaning, or most of the topic's words, or some of both. Words alone need less where no vector can tell."""
    evidence = {term: 0.7 if len(term) == 1 else 1.0 for term in topic}
    held, whole = index.overlap(evidence.items()), max(sum(evidence.values()), 0.5)
    # Two words are enough for any query, and one for a short one that no vector can help.
    one_word = 0.69 if len(topic) < 5 else 1
    relevant = held >= floor * min(_WORDS_ALONE * whole, 2)
    vouches = vouches & ~index["keyed"]  # a key answers to words that its vector knows nothing of
    relevant |= ~vouches & (held >= floor * min(_WORDS_UNAIDED * whole, one_word))
    if lift is not None:
        # Where the vectors see nothing in common, a shared word is used in another sense.
        relevant &= ~vouches | (lift >= 0) | (held >= floor * whole)
        relevant |= (lift >= _MEANING_ALONE * floor) | ((held > 0) & (lift >= _MEANING_WITH_A_WORD * floor))
    return np.asarray(relevant)


def _in_period(index: Index, query: Query) -> Floats:
    """1 for what was said or happened in a period that the query names, fading over the days around it."""
    closeness = np.zeros(len(index["said"]), np.float32)
    for start, end in query.periods:
        for when in (index["said"], index["event"]):
            days_off = (np.maximum(np.maximum(start - when, when - end), 0) / DAY).astype(np.float32)
            closeness = np.maximum(closeness, 1 / (1 + days_off / _FADE_DAYS))
    return closeness


def _same_thread(index: Index, match: Floats) -> Floats:
    """The best match in each memory's thread; its own where it has none."""
    if len(index.threads) == 1:
        return match
    threads, strongest = index["thread"], np.zeros(len(index.threads), np.float32)
    np.maximum.at(strongest, threads, match)
    return np.where(threads > 0, strongest[threads], match)


def _around(index: Index, episodes: Mask, match: Floats, weights: dict[str, float]) -> Floats:
    """For episodes: the query's words in the turns nearby, a matching question just before, and substance."""
    turns = np.flatnonzero(episodes)
    turns = turns[np.lexsort((index["order"][turns], index["said"][turns], index["thread"][turns]))]
    threads, asks = index["thread"][turns], index["asks"][turns]
    # Positions with gaps between threads, so that nothing near the end of one reaches into the next.
    position = np.full(len(episodes), -3)
    position[turns] = np.arange(len(turns)) + 2 * np.cumsum(np.r_[True, threads[1:] != threads[:-1]])
    line = np.zeros(position.max() + 8, np.float32)
    for term, weight in weights.items():
        line[(position[index.holding(term)][:, None] + np.arange(-2, 3)).ravel()] += _NEARBY_WORDS * weight
    line[position[turns] + 1] += _AFTER_QUESTION * match[turns] * asks
    context = np.zeros(len(episodes), np.float32)
    context[turns] = line[position[turns]] - _IS_QUESTION * asks + _SUBSTANCE * (np.log1p(index["length"][turns]) - 2)
    return context
