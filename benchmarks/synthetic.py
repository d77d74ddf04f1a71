"""Texts, queries and an instant embedder for the speed benchmarks. mem0's environment shares it: numpy only."""

import random
import statistics
import time
import zlib

import numpy as np

DIMENSIONS = 384
_VECTORS = np.random.default_rng(0).normal(size=(4_096, DIMENSIONS)).astype(np.float32)
_chance = random.Random(0)
_WORDS = ["".join(_chance.choice("bdfgklmnprstv") + _chance.choice("aeiou") for _ in range(3)) for _ in range(20_000)]
_ZIPF = np.cumsum(1 / np.arange(3, len(_WORDS) + 3)).tolist()


def words(chance, count):
    return " ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=count))


def texts(count, seed=1):
    chance = random.Random(seed)
    return [f"I keep {words(chance, 9)}" for _ in range(count)]


def queries(count=100):
    """Each takes four words from one of the first hundred texts, so every size has an answer."""
    chance = random.Random(2)
    return ["What about " + " ".join(chance.sample(text.split()[2:], 4)) + "?" for text in texts(count)]


def vector(text):
    """The sum of a fixed random vector for each word."""
    summed = _VECTORS[[zlib.crc32(word.encode()) % len(_VECTORS) for word in text.rstrip("?").split()]].sum(axis=0)
    return (summed / np.linalg.norm(summed)).tolist()


def steady_ms(action, inputs):
    """The lowest median of three rounds, a third of the inputs each: a shared machine has slow spells."""
    return min(median_ms(action, inputs[start::3]) for start in range(3))


def median_ms(action, inputs):
    times = []
    for given in inputs:
        start = time.perf_counter()
        action(given)
        times.append(time.perf_counter() - start)
    return 1_000 * statistics.median(times)
