"""A small table of English and Chinese word vectors, made by `benchmarks/training/words.py`.

It lets the local judge carry what it learned of one word over to similar words, and it is how the default
embedder reads Chinese.
"""

import functools
import re
from collections.abc import Container
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

from memgraph.text.terms import HAN, is_han, normal

DIMENSIONS = 64
_RUN = re.compile(rf"[{HAN}]+|[^\W\d_{HAN}]+|\d+|[^\w\s]")
_LONGEST_WORD = 4


def split(text: str, known: Container[str]) -> list[str]:
    """Words, numbers and marks. Chinese is cut by longest match from the right."""
    found = []
    for run in _RUN.findall(normal(text).replace("'", "")):
        if not is_han(run):
            found.append(run)
            continue
        end, cut = len(run), []
        while end:
            start = max(end - _LONGEST_WORD, 0)
            while start < end - 1 and run[start:end] not in known:
                start += 1
            cut.append(run[start:end])
            end = start
        found += reversed(cut)
    return found


def bag(text: str, known: Container[str]) -> list[str]:
    """What a text's vector is summed over: its words, and the characters of its Chinese words."""
    words = split(text, known)
    characters = (character for word in words if is_han(word) for character in word)
    return [word for word in dict.fromkeys([*words, *characters]) if word in known]


class Words:
    def __init__(self) -> None:
        with (files(__package__) / "words.npz").open("rb") as file, np.load(file) as saved:
            self._row = {word: row for row, word in enumerate(saved["words"].tobytes().decode().split("\n"))}
            self._directions, self._lengths = saved["directions"], saved["lengths"].astype(np.float32)

    def __contains__(self, word: str) -> bool:
        return word in self._row

    def knows(self, word: str) -> bool:
        """Whether it has the word, or one that differs only in its ending."""
        return any(word[: len(word) - cut] in self._row for cut in range(min(4, max(len(word) - 3, 1))))

    def split(self, text: str) -> list[str]:
        return split(text, self._row)

    def directions(self, words: list[str]) -> NDArray[np.float32]:
        """A unit vector for each word, by its longest known beginning; zeros for a word with none."""
        rows = np.array([self._find(word) for word in words], np.intp)
        vectors = self._directions[rows].astype(np.float32) * (rows >= 0)[:, None]
        return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6)))

    def meaning(self, text: str) -> NDArray[np.float32]:
        words = bag(text, self._row)
        return np.asarray(self._lengths[[self._row[word] for word in words]] @ self.directions(words))

    def _find(self, word: str) -> int:
        if word in self._row:
            return self._row[word]
        beginnings = (word[:size] for size in range(min(len(word), 20), min(len(word), 4) - 1, -1))
        return next((self._row[beginning] for beginning in beginnings if beginning in self._row), -1)


table = functools.cache(Words)
