"""Small networks over hashed features and word vectors. `benchmarks/training/train.py` makes the weights."""

import functools
import zlib
from collections.abc import Iterable
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Input(NamedTuple):
    features: list[str]
    words: NDArray[np.float32]  # a row for each word, in order


def buckets(features: Iterable[str], size: int) -> list[int]:
    return sorted({zlib.crc32(feature.encode()) % size for feature in features})


def windows(words: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each word beside its two neighbours."""
    padded = np.zeros((len(words) + 2, words.shape[1]), np.float32)
    padded[1:-1] = words
    return np.hstack([padded[:-2], padded[1:-1], padded[2:]])


def _in_blocks(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Four rows at a time, repeating some to fill up. BLAS threads larger products, and stalls on busy cores."""
    return np.resize(rows, (-(-len(rows) // 4), 4, rows.shape[1]))


class Classifier:
    def __init__(self, name: str) -> None:
        with (files(__package__) / f"{name}.npz").open("rb") as file, np.load(file) as saved:
            self._labels: list[str] = saved["labels"].tolist()
            self._rows, self._scale = np.ascontiguousarray(saved["rows"]), float(saved["scale"])
            self._filters, self._hidden, self._output = (
                (saved[layer].astype(np.float32, order="C"), saved[f"{layer}_bias"])
                for layer in ("filters", "hidden", "output")
            )

    def __call__(self, given: Input) -> dict[str, float]:
        """The probability of each label, averaged over a few networks that were trained apart."""
        active = buckets(given.features, len(self._rows))
        summed = self._rows[active].sum(axis=0, dtype=np.float32) * (self._scale / len(active) ** 0.5)
        strongest = (_in_blocks(windows(given.words)) @ self._filters[0][:, None]).max(axis=(1, 2), initial=-np.inf)
        found = np.maximum(strongest[:, None] + self._filters[1], 0)
        hidden = np.maximum(np.concatenate([summed[:, None], found], axis=2) @ self._hidden[0] + self._hidden[1], 0)
        logits = (hidden @ self._output[0] + self._output[1])[:, 0]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return dict(zip(self._labels, (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0).tolist(), strict=True))


load = functools.cache(Classifier)
