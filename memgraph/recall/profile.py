"""What shapes most answers, whatever the topic. It is chosen to cover the user's life, and not by one score."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from memgraph.language.known import language_of
from memgraph.recall.scoring import weight
from memgraph.recall.shelves import Shelves, pick_of
from memgraph.recall.work import Pick
from memgraph.storage.index import NEVER, Floats, Index, Mask, best
from memgraph.storage.similarity import baseline
from memgraph.storage.view import View

OPENING_ENTRIES = 8
_STANDING, _PINNED_CONSIDERED = 6, 400
_SAME_SUBJECT_SPREADS = 4.5


def pinned(shelves: Shelves) -> list[Pick]:
    picks = []
    for owner, _, index, alive in shelves.each():
        if (members := index["pinned"] & alive & (index["ends"] > shelves.now)).any():
            picks += _best(owner, index, "pinned", _worth(index, shelves.now), members, _PINNED_CONSIDERED)
    return sorted(picks, key=lambda pick: -pick.score)


def of(shelves: Shelves, size: int) -> list[Pick]:
    """Standing instructions, then `size` memories taken from each side of the user's life in turn."""
    standing: list[Pick] = []
    sides: dict[str, list[Pick]] = {}
    rest: list[Pick] = []
    for owner, view, index, alive in shelves.each():
        worth = _worth(index, shelves.now)
        free = alive & (index["ends"] > shelves.now) & ~(index["pinned"] | index["episode"])
        standing += _best(owner, index, "standing", worth, free & index["standing"], max(size, _STANDING))
        free &= ~index["standing"]
        for name, members, scores, share in _sides(index, free, worth):
            sides.setdefault(name, []).extend(_best(owner, index, name, scores, members, round(size * share)))
        rest += [
            pick_of(owner, index.at(s), {"important": _rounded(worth[s])}) for s in _varied(view, worth, free, size)
        ]
    in_turn = [pick for picks in zip_longest(*sides.values()) for pick in picks if pick]
    chosen: dict[tuple[str, str, str | None], Pick] = {}
    for pick in (*in_turn, *sorted(rest, key=lambda pick: -pick.score)):
        chosen.setdefault(pick.name, pick)
    standing.sort(key=lambda pick: -pick.score)
    return [*standing[: max(size * 3 // 4, _STANDING)], *list(chosen.values())[:size]]


def _sides(index: Index, free: Mask, worth: Floats) -> Iterator[tuple[str, Mask, Floats, float]]:
    """Each with its members, their order, and the most that it may take of the profile."""
    said = free & ~index["given"]
    newness = np.argsort(np.lexsort((index["order"], index["said"]))) / len(free)
    yield "identity", free & index["keyed"] | said & index["lasting"], worth + 0.1 * index["keyed"], 1 / 2
    yield "in force", free & (index["ends"] < NEVER), newness, 3 / 8
    yield "agreed", free & index["agreement"], newness, 1 / 4
    yield "recent", said, newness, 3 / 8


def _worth(index: Index, now: float) -> Floats:
    return np.asarray(index["importance"] / 10 + weight(index, now))


def _rounded(value: float) -> float:
    return round(float(value), 3)


def _best(owner: str, index: Index, name: str, scores: Floats, members: Mask, count: int) -> list[Pick]:
    return [pick_of(owner, index.at(slot), {name: _rounded(scores[slot])}) for slot in best(scores, members, count)]


def _varied(view: View, worth: Floats, members: Mask, count: int) -> list[int]:
    """The most important, but one on a subject that is already covered waits for the rest."""
    index, front, behind = view.index, list[int](), list[int]()
    taken: list[Floats] = []
    for slot in best(worth, members, 4 * count).tolist():
        version = index.at(slot)
        vector = index.vector(version)
        alike = baseline(view.calibration, language_of(version.record.text)).above(_SAME_SUBJECT_SPREADS)
        if vector is not None and taken and (np.stack(taken) @ vector).max() > alike:
            behind.append(slot)
        elif len(front) < count:
            front.append(slot)
            taken += [] if vector is None else [vector]
        else:
            break
    return [*front, *behind][:count]
