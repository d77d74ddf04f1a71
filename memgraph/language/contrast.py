"""Tells when two sentences that look alike differ in a way that a small model overlooks."""

import re
from difflib import SequenceMatcher

from memgraph.language.terms import details, is_negated, names, normal, numbers

_PIECE = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_ALIKE, _HALF_ALIKE, _PARALLEL = 0.6, 0.5, 0.35


def contrasts(first: str, second: str) -> bool:
    """Each has its own number or name, or they are one sentence with a word swapped, moved or denied."""
    if numbers(first) - numbers(second) and numbers(second) - numbers(first):
        return True
    if name_different_things(first, second):
        return True
    old, new = (_PIECE.findall(normal(text)) for text in (first, second))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.ratio() < _ALIKE:
        return False
    changes = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    swaps = [pair for pair in changes if all(map(_has_weight, pair))]
    is_reordered = old != new and sorted(old) == sorted(new)
    is_one_swap = len(changes) == 1 and bool(swaps) and abs(len(swaps[0][0]) - len(swaps[0][1])) <= 1
    return is_one_swap or is_reordered or is_negated(first) != is_negated(second)


def differ_in_one_place(first: str, second: str) -> bool:
    """Whether they are one sentence with another value in it, or with its parts in another order."""
    old, new = (_PIECE.findall(normal(text)) for text in (first, second))
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    changes = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    if len(changes) != 1 or matcher.ratio() < _HALF_ALIKE:
        return sorted(old) == sorted(new)
    [(before, after)] = changes
    # A small word that comes with the new value, such as "too", may say that both hold.
    return len(after) <= len(before) or all(map(details, after))


def are_parallel(first: str, second: str) -> bool:
    """Whether they are built alike, as sentences about two of a kind often are."""
    old, new = (_PIECE.findall(normal(text)) for text in (first, second))
    return SequenceMatcher(None, old, new, autojunk=False).ratio() >= _PARALLEL


def name_different_things(first: str, second: str) -> bool:
    return _has_own_name(first, second) and _has_own_name(second, first)


def _has_own_name(text: str, other: str) -> bool:
    return any(normal(name) not in normal(other) for name in names(text))


def _has_weight(pieces: list[str]) -> bool:
    return any(len(piece) > 4 or details(piece) for piece in pieces)
