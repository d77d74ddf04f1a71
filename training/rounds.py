"""What the judge learns from in each round, as a list of epochs."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from memgraph.judges.local.labels import RELATIONS, TARGETS
from training import examples, judge
from training.framing import Framer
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


def conversation_epoch(given, public, pair_share=1.0):
    """Every dialogue, and a share of the pairs and of the first round so that they are not forgotten."""
    builder, chance = given.builder, given.chance
    talk = examples.dialogues(builder, chance) + chance.sample(examples.sentences(builder), int(3_000 * pair_share))
    talk += examples.assistant_sentences(builder, chance, 300) + examples.rambles(builder, chance, 300)
    pairs = examples.pairs(builder, "pairs/*.tsv")
    targets = [pair for pair in pairs if pair.label == ("target",)]
    relations = [pair for pair in pairs if pair.label[0] in RELATIONS]
    pairs += examples.strangers(targets, chance, 400, "spared") + examples.strangers(relations, chance, 400, "distinct")
    pairs += chance.sample(tidy_pairs(builder), 4_000)
    pairs = [pair for pair in pairs if chance.random() < pair_share * (1.5 if pair.label[0] in TARGETS else 1)]
    return examples.chained(talk, chance) + pairs + chance.sample(public, len(public) // 3)


def conversations(given):
    public = examples.public_negatives(given.builder, given.public, given.chance)
    return [conversation_epoch(given, public) for _ in range(3)]


def errors(given):
    """More of the conversations, and in every epoch the real text that the model still gets most wrong."""
    public = examples.public_negatives(given.builder, given.public, given.chance)
    given.states.prepare(turn.ids for turns in public for turn in turns)
    # The very worst are the prompts that do say something lasting.
    mined = judge.hardest(given.tower, given.states, public, 280)[30:]
    framer = Framer(given.builder, given.chance)
    return [
        conversation_epoch(given, public[epoch % 2 :: 2], pair_share=0.35)
        + mined
        + framer.dialogues(200)
        + framer.pairs(350)
        for epoch in range(4)
    ]


def comparisons(given):
    """Every pair once more, since the rounds before see few of them, with the templates and one epoch of the rest."""
    builder, chance = given.builder, given.chance
    public = examples.public_negatives(builder, given.public, chance)
    pairs = tidy_pairs(builder) + examples.pairs(builder, "lookalikes/*.tsv", coarse=True)
    pairs += [pair for pair in examples.pairs(builder, "pairs/*.tsv") if chance.random() < 0.6]
    framer = Framer(builder, chance)
    framed = framer.dialogues(200) + framer.templated(9) + framer.requests(500) + framer.pairs(400)
    return [pairs + framed + conversation_epoch(given, public[::2], pair_share=0.3)]


def settling(given):
    """A last, gentle pass over a sample of everything."""
    builder, chance = given.builder, given.chance
    public = examples.public_negatives(builder, given.public, chance)
    everything = conversation_epoch(given, public, pair_share=0.3) + chance.sample(tidy_pairs(builder), 3_000)
    framer = Framer(builder, chance)
    return [
        framer.templated(5)
        + framer.templated_pairs(14)
        + framer.pairs(200)
        + chance.sample(everything, len(everything) // 4)
    ]


ROUNDS = {
    "sentences": (sentences_and_pairs, 1.5e-4),
    "conversations": (conversations, 2e-4),
    "errors": (errors, 2.5e-4),
    "comparisons": (comparisons, 1.8e-4),
    "settling": (settling, 6e-5),
}
