"""What the judge learns from in each round, as a list of epochs."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from memgraph.judges.local.labels import RELATIONS
from training import codes, corpus, encoding, judge, orders, pronouns, requests, variation
from training.framing import Framer
from training.network import Judge
from training.trunk import TrunkStates


class Round(NamedTuple):
    public: Path
    chance: Random
    tower: Judge
    states: TrunkStates

    def share(self, rows, part):
        return [row for row in rows if self.chance.random() < part]


def talk(given, *, real, short, long=1.0):
    """These shares of the public conversations, of the short written ones and of the long written ones."""
    chance, framer = given.chance, Framer(given.chance)
    public = [turns for _, turns in given.share(corpus.labelled(given.public), real)]
    public += given.share(corpus.task_prompts(given.public), real)
    public = [turns if chance.random() < 0.1 else variation.with_short_replies(turns) for turns in public]

    written = []
    for turns in given.share(corpus.conversations(), long):
        written += variation.apart(turns) if chance.random() < 0.4 else [turns]
    written += given.share(corpus.dialogues(), 1.6 * short) + given.share(corpus.single_sentences(), short)
    written += framer.dialogues(150) + framer.templated(2) + framer.material(350)
    written += framer.requests(corpus.forgetting(), 1_200) + codes.messages(chance, 2)
    written += requests.taken_back(corpus.conversations() + framer.dialogues(150), chance)

    written += variation.after_a_fact(corpus.conversations() + corpus.dialogues() + framer.dialogues(300), chance, 800)

    plain = list(filter(variation.is_plain, written))
    written += variation.compounds(plain, chance, 900) + variation.behind_headers(plain, chance, 200)
    written += variation.group_chats(plain, chance, 200) + variation.in_replies(plain, chance, 200)
    return variation.encoded(reshaped(written + public, chance), chance)


def strangers(rows, chance, count, label):
    """Statements from different rows, which have nothing to do with each other."""
    drawn = ((chance.choice(rows), chance.choice(rows)) for _ in range(count))
    return [(label, first[1], second[2]) for first, second in drawn if first[1] != second[1]]


def comparisons(given, *, natural, tidy):
    chance, framer, statements = given.chance, Framer(given.chance), corpus.statements(given.public)
    rows = given.share([row for group in corpus.groups() for row in group], natural)
    rows += given.share(corpus.pairs(), max(tidy, natural / 2))
    changes = [row for row in rows if row[0] in RELATIONS]
    rows += strangers(corpus.forgetting(), chance, 300, "spared") + strangers(changes, chance, 400, "distinct")
    rows += strangers([("", text, text) for text in statements], chance, 300, "distinct")
    rows += variation.compound_pairs(changes, chance, 700) + requests.literal(statements, chance, 800)
    memories = sorted({memory for group in corpus.groups(pattern="forget-*") for _, memory, _ in group})
    rows += requests.literal(memories, chance, 1_500)
    rows += given.share(corpus.tidy_pairs(), tidy) + framer.pairs(200) + framer.templated_pairs(6)
    return as_pairs(rows, chance)


def as_pairs(rows, chance):
    return [encoding.pair(*requests.as_asked(row, chance)) for row in rows]


def hardest(given, examples, part):
    """Those that the model gets most wrong, but for the very worst, whose labels are often the mistake."""
    losses = judge.scored(given.tower, given.states, examples)
    ranked = sorted(range(len(examples)), key=lambda place: -losses[place] / judge.length(examples[place]) ** 0.5)
    return [examples[place] for place in ranked[len(ranked) // 400 : int(len(ranked) * part)]]


def false_changes(given):
    """The real pairs that the model would most readily take for a change."""
    return hardest(given, [encoding.pair(*row) for row in given.share(corpus.bystanders(given.public), 0.4)], 0.04)


def named(*names):
    return [turns for name in names for turns in corpus.conversations(pattern=f"*-{name}-*")]


def labelled_from(given, *names):
    return [turns for source, turns in corpus.labelled(given.public) if source in names]


def tastes(given):
    return [one for turns in labelled_from(given, "memora") for one in variation.marked_alone(turns)]


def topics():
    return [row for group in corpus.groups(pattern="about-*") for row in group]


def reshaped(conversations, chance):
    return [shape for turns in conversations for shape in variation.varied(turns, chance)]


def everything(given):
    return [talk(given, real=1, short=0.5) + comparisons(given, natural=1, tidy=0.5) for _ in range(2)]


def mostly_written(given):
    return [talk(given, real=0.3, short=0.35) + comparisons(given, natural=1, tidy=0.6) for _ in range(3)]


def messy(given):
    return [talk(given, real=0.45, short=0.25) + comparisons(given, natural=0.5, tidy=0.2) for _ in range(3)]


def errors(given):
    mined = false_changes(given)
    return [talk(given, real=0.35, short=0.2) + comparisons(given, natural=0.9, tidy=0.15) + mined for _ in range(3)]


def settling(given):
    """A gentle pass over a sample of everything, with the written conversations that are still misread."""
    written = list(filter(None, map(encoding.conversation, corpus.conversations())))
    mined = hardest(given, written, 0.12)
    return [
        talk(given, real=0.25, short=0.12, long=0.4) + comparisons(given, natural=0.2, tidy=0.08) + mined
        for _ in range(2)
    ]


def short_messages(given):
    """The short dialogues and the templates once more, since the rounds before see few of them."""
    framer = Framer(given.chance)
    framed = variation.encoded(framer.templated(6) + framer.dialogues(250), given.chance)
    pairs = [encoding.pair(*row) for group in corpus.groups(pattern="topics-*") for row in group]
    return [talk(given, real=0.15, short=0.5, long=0.2) + comparisons(given, natural=0.1, tidy=0.15) + framed + pairs]


def contrasts(given):
    """More of what tells a deletion from an edit, a secret from a number, and one topic from the next."""
    chance, epochs = given.chance, []
    for _ in range(4):
        shapes = reshaped(given.share(named("edits", "codes", "kinds"), 0.6), chance)
        pairs = as_pairs(topics() + strangers(topics(), chance, 1_500, "spared"), chance)
        pairs += comparisons(given, natural=0.6, tidy=0.15)
        epochs.append(talk(given, real=0.55, short=0.25, long=0.55) + variation.encoded(shapes, chance) + pairs)
    mined = false_changes(given)
    return [epoch + mined for epoch in epochs]


def balance(given):
    """A sample of everything, with more of the plain cases that the hard ones push aside."""
    chance, framer = given.chance, Framer(given.chance)
    asked = [request for _, _, request in corpus.forgetting()]
    memories = sorted({memory for group in corpus.groups(pattern="[af]*") for _, memory, _ in group})
    spoken = labelled_from(given, "simulated", "memora") + corpus.conversations()
    prompts = labelled_from(given, "arena-hard", "self-instruct", "crosswoz")
    mined = false_changes(given) + hardest(given, as_pairs(given.share(corpus.tidy_pairs(), 0.6), chance), 0.1)
    epochs = []
    for _ in range(2):
        extra = list(filter(None, (pronouns.with_a_pronoun(turns, chance) for turns in given.share(spoken, 0.7))))
        extra = list(map(variation.with_short_replies, extra + given.share(prompts, 0.5)))
        extra += requests.swapped(asked, chance, 3_000) + tastes(given)
        extra += framer.templated(4) + framer.dialogues(250) + framer.material(300)
        rows = requests.literal(memories, chance, 5_000) + given.share(topics(), 0.6) + framer.templated_pairs(10)
        pairs = as_pairs(rows, chance) + comparisons(given, natural=0.25, tidy=0.2) + mined
        epochs.append(talk(given, real=0.2, short=0.35, long=0.3) + variation.encoded(extra, chance) + pairs)
    return epochs


def plain(given):
    """A short, gentle pass that leads with the plainest cases."""
    chance, framer = given.chance, Framer(given.chance)
    said = (named("plain", "tastes") + tastes(given)) * 5 + framer.templated(10) + framer.dialogues(300)
    shapes = reshaped(said, chance)
    shapes += requests.swapped([request for _, _, request in corpus.forgetting()], chance, 1_500)
    rows = framer.templated_pairs(20) + [row for group in corpus.groups(pattern="change-*-6") for row in group]
    rows += given.share(topics(), 0.4)
    pairs = as_pairs(rows, chance) + comparisons(given, natural=0.15, tidy=0.15)
    return [talk(given, real=0.2, short=0.3, long=0.25) + variation.encoded(shapes, chance) + pairs]


def context(given):
    """What a sentence rests on, where an introduction divides, and which orders hold for one task alone."""
    chance, framer, epochs = given.chance, Framer(given.chance), []
    spoken = labelled_from(given, "simulated", "memora")
    leaning = [turns for turns in spoken if sum(bool(mark.supports) for turn in turns for mark in turn.marks) > 1]
    prompts = labelled_from(given, "arena-hard", "self-instruct", "oasst", "crosswoz") + named("tasks")
    asked = [request for _, _, request in corpus.forgetting()]
    for _ in range(4):
        real = given.share(leaning, 0.5) + given.share(prompts, 0.4)
        real += filter(None, (pronouns.with_a_pronoun(turns, chance) for turns in given.share(spoken, 0.3)))
        said = named("references", "intros", "plain", "tastes") + given.share(named("edits", "codes"), 0.5)
        said += corpus.conversations(pattern="*-edits-3") + corpus.conversations(pattern="*-tasks-3") + tastes(given)
        said += orders.behind_prompts(prompts + named("kinds", "plain", "shapes"), chance, 1_300)
        said += [*map(variation.with_short_replies, real), *framer.templated(5), *framer.dialogues(150)]
        shapes = reshaped(said, chance) + requests.swapped(asked, chance, 1_000)
        rows = framer.templated_pairs(12) + given.share(topics(), 0.4)
        pairs = as_pairs(rows, chance) + comparisons(given, natural=0.3, tidy=0.2)
        epochs.append(talk(given, real=0.2, short=0.3, long=0.3) + variation.encoded(shapes, chance) + pairs)
    mined = false_changes(given)
    return [epoch + mined for epoch in epochs]


def steady(given):
    """The plainest cases once more, beside a little of the round before."""
    chance, epochs, mined = given.chance, [], false_changes(given)
    prompts = labelled_from(given, "arena-hard", "self-instruct", "oasst") + named("tasks")
    for _ in range(2):
        said = named("references", "intros") + given.share(named("edits", "tasks", "codes"), 0.4)
        said += orders.behind_prompts(prompts + named("kinds", "plain", "shapes"), chance, 600)
        epochs.append(plain(given)[0] + variation.encoded(reshaped(said, chance), chance) + mined)
    return epochs


ROUNDS = {
    "everything": (everything, 3e-4),
    "written": (mostly_written, 2.2e-4),
    "messy": (messy, 2e-4),
    "errors": (errors, 1.5e-4),
    "settling": (settling, 8e-5),
    "short": (short_messages, 7e-5),
    "contrasts": (contrasts, 1.6e-4),
    "balance": (balance, 7e-5),
    "plain": (plain, 4e-5),
    "context": (context, 9e-5),
    "steady": (steady, 5e-5),
    "last": (plain, 3e-5),
}
# After these rounds the weights go this share of the way back, which steadies what earlier rounds taught.
BLENDED = {"contrasts": 0.25, "balance": 0.35, "plain": 0.35, "context": 0.3, "steady": 0.35, "last": 0.35}
