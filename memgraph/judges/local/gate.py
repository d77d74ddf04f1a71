"""What kind of thing a sentence or clause is."""

import re
from typing import NamedTuple

from memgraph.judges.local import classifier
from memgraph.judges.local.lexicon import word_class
from memgraph.text.sentences import QUOTED
from memgraph.text.terms import HAN, STOP_WORDS, is_han, normal, stem

LASTING = ("preference", "instruction", "fact", "event", "agreement", "redline", "safety", "minor")
_TOKEN = re.compile(rf"[{HAN}]|[^\W\d_{HAN}]+|\d+|[^\w\s]")
_SUFFIX = re.compile(r"(?:ing|ed|ly|tion|ist|er|est|ful|ive|al|s)$")


class Reading(NamedTuple):
    lasting: float  # the probability that it is worth keeping
    keep_as: str  # the likeliest label if it is kept
    refuse_as: str  # and if it is not
    odds: dict[str, float]


def read(text: str) -> Reading:
    odds = classifier.load("gate")(features(text))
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


def features(text: str) -> list[str]:
    # Words inside quotation marks are somebody else's, or a title.
    text = QUOTED.sub(lambda match: " “ " if len(match[0]) < 25 else " “ ” ", text[:600])
    tokens = _TOKEN.findall(normal(text).replace("'", "").rstrip(" .。"))
    words = ["^", *("0" if token.isdigit() else token for token in tokens), "$"]
    shapes = ["^", *map(_shape, tokens), "$"]
    found = [f"length {min(len(tokens).bit_length(), 6)}", "start " + " ".join(words[:3])]
    found += words[1:-1]
    found += [f"stem {stem(token)}" for token in tokens if token.isascii() and token not in STOP_WORDS]
    found += [f"{a} {b}" for a, b in zip(words, words[1:], strict=False)]
    for size in (1, 2, 3):
        found += ["shape " + " ".join(shapes[i : i + size]) for i in range(len(shapes) - size + 1)]
    for i in range(1, len(words) - 1):
        if is_han(words[i]) and (kind := word_class(words[i] + words[i + 1]) or word_class(words[i])):
            found += [kind, f"{words[i - 1]} {kind}"]
    if re.search(r"[a-z,] [A-Z][a-z]", text):
        found.append("a name")
    return found
