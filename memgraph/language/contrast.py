"""Tells when two sentences that look alike differ in a way that a small model overlooks."""

import re
from difflib import SequenceMatcher

from memgraph.language.terms import content_words, details, is_negated, names, normal, numbers
from memgraph.language.words import is_common
from memgraph.language.zh import is_han

_PIECE = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_DIRECTIONS = {"on", "off", "up", "down", "in", "out", *"上下前后内外"}  # small words with an opposite
_ALIKE, _PARALLEL = 0.6, 0.35


def contrasts(first: str, second: str) -> bool:
    """Each has its own number or name, or they are one sentence with a word swapped, moved or denied."""
    if have_different_numbers(first, second) or name_different_things(first, second):
        return True
    old, new = _pieces(first), _pieces(second)
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    if matcher.ratio() < _ALIKE:
        return sorted(old) == sorted(new) and sum(a != b for a, b in zip(old, new, strict=True)) == 2  # roles swapped
    changes = [(old[a:b], new[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]
    swaps = [pair for pair in changes if all(map(_has_weight, pair))]
    is_reordered = old != new and sorted(old) == sorted(new)
    is_one_swap = len(changes) == 1 and bool(swaps) and abs(len(swaps[0][0]) - len(swaps[0][1])) <= 1
    return is_one_swap or is_reordered or is_negated(first) != is_negated(second)


def differ_in_one_place(first: str, second: str) -> bool:
    """Whether they are one sentence with another value in it, or with its parts in another order."""
    old, new = _pieces(first), _pieces(second)
    before, after = [piece for piece in old if piece not in new], [piece for piece in new if piece not in old]
    has_same_frame = len(before) + len(after) <= (len(old) + len(new)) / 2
    # A small word that comes with the new value, such as "too", may say that both hold.
    adds_no_small_word = len(after) <= len(before) or all(map(details, after))
    is_one_run = " ".join(before) in " ".join(old) and " ".join(after) in " ".join(new)
    return has_same_frame and is_one_run and adds_no_small_word and _is_a_value(before) and _is_a_value(after)


def _is_a_value(pieces: list[str]) -> bool:
    """At most one ordinary word, beside names and numbers. More than that is another thing to say."""
    text = "".join(piece if is_han(piece) else f" {piece} " for piece in pieces)
    return sum(len(word) > 1 and is_common(word) and not numbers(word) for word in content_words(text)) <= 1


def are_parallel(first: str, second: str) -> bool:
    """Whether they are built alike, as sentences about two of a kind often are."""
    old, new = _pieces(first), _pieces(second)
    return SequenceMatcher(None, old, new, autojunk=False).ratio() >= _PARALLEL


def have_different_numbers(first: str, second: str) -> bool:
    return bool(numbers(first) - numbers(second) and numbers(second) - numbers(first))


def adds_a_number(said: str, known: str) -> bool:
    """A repeat leaves no words, so one with a number of its own would lose it."""
    return not numbers(said) <= numbers(known)


def name_different_things(first: str, second: str) -> bool:
    return _has_own_name(first, second) and _has_own_name(second, first)


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(normal(text))


def _has_own_name(text: str, other: str) -> bool:
    return any(normal(name) not in normal(other) for name in names(text))


def _has_weight(pieces: list[str]) -> bool:
    return any(len(piece) > 4 or piece in _DIRECTIONS or details(piece) for piece in pieces)
