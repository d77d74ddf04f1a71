"""What the judge learns from in each round, as a list of epochs."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from training import examples
from training.network import Judge
from training.trunk import TrunkStates


class Round(NamedTuple):
    builder: examples.Builder
    public: Path | None
    chance: Random
    tower: Judge
    states: TrunkStates


def tidy_pairs(builder):
    return examples.pairs(builder, "relations/*.tsv", coarse=True)


def sentences_and_pairs(given):
    """The single sentences and the tidy pairs, once."""
    pairs = tidy_pairs(given.builder) + examples.pairs(given.builder, "lookalikes/*.tsv", coarse=True)
    return [examples.sentences(given.builder) + pairs]


ROUNDS = {"sentences": (sentences_and_pairs, 1.5e-4)}
