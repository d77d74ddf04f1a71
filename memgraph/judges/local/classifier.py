"""A small network over hashed features. `benchmarks/training/train.py` makes the weights."""

import functools
import zlib
from collections.abc import Iterable
from importlib.resources import files

import numpy as np


def buckets(features: Iterable[str], size: int) -> list[int]:
    return sorted({zlib.crc32(feature.encode()) % size for feature in features})


class Classifier:
    def __init__(self, name: str) -> None:
        with (files(__package__) / f"{name}.npz").open("rb") as file, np.load(file) as saved:
            self._labels: list[str] = saved["labels"].tolist()
            self._rows, self._scale = saved["rows"], float(saved["scale"])
            self._bias, self._output, self._output_bias = saved["bias"], saved["output"], saved["output_bias"]

    def __call__(self, features: Iterable[str]) -> dict[str, float]:
        """The probability of each label."""
        active = buckets(features, len(self._rows))
        summed = self._rows[active].sum(axis=0) * self._scale / len(active) ** 0.5
        logits = np.maximum(summed + self._bias, 0) @ self._output + self._output_bias
        odds = np.exp(logits - logits.max())
        return dict(zip(self._labels, (odds / odds.sum()).tolist(), strict=True))


load = functools.cache(Classifier)
