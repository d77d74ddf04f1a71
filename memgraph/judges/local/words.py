"""Groups the model's tokens into words, so that no name, value or secret is marked in part."""

from collections.abc import Iterator, Sequence

import numpy as np

from memgraph.judges.local.model import Floats
from memgraph.judges.local.vocabulary import Tokens

Rows = tuple[int, int]  # a first token, and the one after the last


def among(text: str, tokens: Tokens) -> list[Rows]:
    """In a script with no spaces, a token is a word."""
    words: list[Rows] = []
    previous_end = -1
    for row, (start, end) in enumerate(tokens.spans):
        piece = text[start:end]
        if not piece.strip():
            continue
        joins = start == previous_end and _is_inner(text[previous_end - 1]) and _is_inner(piece[0])
        if joins or start < previous_end:
            words[-1] = (words[-1][0], row + 1)
        else:
            words.append((row, row + 1))
        previous_end = end
    return words


def means(values: Floats, words: Sequence[Rows]) -> Floats:
    """A row for each word, from the rows of its tokens."""
    starts, ends = np.array(words, np.int64).reshape(-1, 2).T
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(0)])
    return np.asarray((sums[ends] - sums[starts]) / (ends - starts)[:, None], np.float32)


def runs(scores: Floats, peak: float, edge: float) -> Iterator[slice]:
    """Stretches that stay above `edge` and somewhere reach `peak`."""
    above = np.concatenate([[False], scores > edge, [False]])
    for start, end in np.flatnonzero(above[1:] != above[:-1]).reshape(-1, 2).tolist():
        if scores[start:end].max() >= peak:
            yield slice(start, end)


def _is_inner(character: str) -> bool:
    return character in "'’-_@/$£€%" or (character.isalnum() and not "\u3040" <= character <= "\u9fff")
