"""What kind of thing a sentence or clause is."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.judges.local import classifier
from memgraph.judges.local.lexicon import word_class
from memgraph.text.sentences import QUOTED
from memgraph.text.terms import HAN, STOP_WORDS, is_han, normal, stem
from memgraph.text.words import table

LASTING = ("preference", "instruction", "fact", "event", "agreement", "redline", "safety", "minor")
_TASTE_BONUS = 1.5
_TOKEN = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+|\d+|[^\w\s]")
_SUFFIX = re.compile(r"(?:ing|ed|ly|tion|ist|er|est|ful|ive|al|s)$")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_FLAGS = {word: i for i, word in enumerate(("?", ",", "“", "i", "my", "you", "我", "的", "了", "你"))}


class Reading(NamedTuple):
    lasting: float  # the probability that it is worth keeping
    keep_as: str  # the likeliest label if it is kept
    refuse_as: str  # and if it is not
    odds: dict[str, float]


def read(text: str) -> Reading:
    odds = classifier.load("gate")(describe(text))
    # A taste is often said in passing and reads like chat, so it gets the benefit of the doubt.
    total = 1 + _TASTE_BONUS * odds["preference"]
    odds = {label: p * (1 + _TASTE_BONUS * (label == "preference")) / total for label, p in odds.items()}
    refusals = [label for label in odds if label not in LASTING]
    return Reading(
        sum(odds[label] for label in LASTING),
        max(LASTING, key=odds.__getitem__),
        max(refusals, key=odds.__getitem__),
        odds,
    )


def _shape(token: str) -> str:
    """A content word's class, so that what is learned of one word carries over to the next."""
    if token.isdigit():
        return "<number>"
    if token in STOP_WORDS or not token.isalpha() or is_han(token):
        return token
    suffix = _SUFFIX.search(token)
    return word_class(token) or f"<{suffix[0] if suffix else 'word'}>"


def describe(text: str) -> classifier.Input:
    # Words inside quotation marks are somebody else's, or a title.
    text = QUOTED.sub(lambda match: " “ " if len(match[0]) < 25 else " “ ” ", text[:600]).rstrip(" .。")
    return classifier.Input(_features(text), _vectors(text))


def _vectors(text: str) -> NDArray[np.float32]:
    """Each word's vector, then flags for what a vector does not show."""
    words = table().split(text)
    capitals = {name.lower() for name in _NAME.findall(text)}
    flags = np.zeros((len(words), len(_FLAGS) + 4), np.float32)
    for row, word in enumerate(words):
        flags[row, :4] = row == 0, row == len(words) - 1, word.isdigit(), word in capitals
        if (flag := _FLAGS.get(word)) is not None:
            flags[row, 4 + flag] = 1
    return np.hstack([table().directions(words), flags / 2])


def _features(text: str) -> list[str]:
    tokens = _TOKEN.findall(normal(text).replace("'", ""))
    words = ["^", *("0" if token.isdigit() else token for token in tokens), "$"]
    shapes = ["^", *map(_shape, tokens), "$"]
    found = [f"length {min(len(tokens).bit_length(), 6)}", "start " + " ".join(words[:3])]
    found += words[1:-1]
    found += [f"stem {stem(token)}" for token in tokens if token.isascii() and token not in STOP_WORDS]
    found += [f"{a} {b}" for a, b in pairwise(words)]
    for size in (1, 2, 3):
        found += ["shape " + " ".join(shapes[i : i + size]) for i in range(len(shapes) - size + 1)]
    for i in range(1, len(words) - 1):
        if is_han(words[i]) and (kind := word_class(words[i] + words[i + 1]) or word_class(words[i])):
            found += [kind, f"{words[i - 1]} {kind}"]
    return found
