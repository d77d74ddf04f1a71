"""Turns text into the word vectors that the model starts from."""

import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights")
_START, _END = 0, 2


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    spans: tuple[tuple[int, int], ...]  # the characters behind each

    def cut(self, start: int, end: int | None = None) -> "Tokens":
        return Tokens(self.ids[start:end], self.spans[start:end])

    def then(self, later: "Tokens") -> "Tokens":
        return Tokens(self.ids + later.ids, self.spans + later.spans)


class Vocabulary:
    def __init__(self, folder: Path = WEIGHTS) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_str(gzip.decompress((folder / "tokenizer.json.gz").read_bytes()).decode())
        with np.load(folder / "words.npz") as saved:
            self._nibbles, self._steps, self._centre = saved["nibbles"], saved["steps"], saved["centre"]

    def tokens(self, text: str, offset: int = 0) -> Tokens:
        # The base tokenizer reads a line break as a space, and lists and pastes are told by their lines.
        encoded = self._tokenizer.encode(text.replace("\n", "|"), add_special_tokens=False)
        return Tokens(tuple(encoded.ids), tuple((offset + start, offset + end) for start, end in encoded.offsets))

    def vectors(self, ids: tuple[int, ...]) -> NDArray[np.float32]:
        """One row for each token, between rows for the start and the end."""
        return self._rows([_START, *ids, _END])

    def every_vector(self) -> NDArray[np.float32]:
        return self._rows(list(range(len(self._steps))))

    def _rows(self, rows: list[int]) -> NDArray[np.float32]:
        packed = self._nibbles[rows]
        levels = np.stack([packed >> 4, packed & 15], axis=-1).reshape(len(rows), -1).astype(np.float32)
        return np.asarray((levels - 7.5) * self._steps[rows, None] + self._centre, np.float32)
