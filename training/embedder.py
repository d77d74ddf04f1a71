"""Fine-tunes the embedder's tower, so that a request lands near the facts that bear on it."""

import copy

import torch
from torch.nn import functional

from training import sources
from training.encoding import ids as ids_of
from training.fitting import fit
from training.trunk import pad, presence

BATCH, SHARPNESS, EPOCHS = 64, 20.0, 3
TUNED_SHARE = 0.8  # the rest stays the base model's, which keeps what it knew of other text


def request_pairs(chance):
    """(request, fact), with each need counted in every epoch and a share of the other pairs."""
    needs = [(request, fact) for fact, *requests in sources.table("needs/??-*.tsv") for request in requests]
    questions = [(question, fact) for fact, question in sources.table("questions/*.tsv")]
    changes = [(newer, older) for label, older, newer in sources.table("pairs/*.tsv") if label in ("update", "ended")]
    targets = [(request, fact) for label, fact, request in sources.table("pairs/forget*.tsv") if label == "target"]
    repeats = [(newer, older) for label, older, newer in sources.table("relations/*.tsv") if label == "same"]
    profile = [line for [line] in sources.table("needs/profile.tsv")]
    drawn = [*needs, *targets, *changes, *chance.sample(questions, 1_700), *chance.sample(repeats, 600)]
    drawn += [(line, chance.choice(profile)) for line in profile]
    chance.shuffle(drawn)
    return [(ids_of(request), ids_of(fact)) for request, fact in drawn]


def train(embedder, states, chance):
    base = copy.deepcopy(embedder.state_dict())
    unrelated = [ids_of(line) for [line] in sources.table("needs/unrelated.tsv")]
    pairs = [pair for _ in range(EPOCHS) for pair in request_pairs(chance)]
    states.prepare([*unrelated, *(ids for pair in pairs for ids in pair)])

    def embed(texts):
        """In two halves by length, so that little is padding."""
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        halves = [[states[texts[i]] for i in half] for half in (order[: len(order) // 2], order[len(order) // 2 :])]
        return torch.cat([embedder(pad(half), presence(half)) for half in halves])[torch.tensor(order).argsort()]

    def loss_of(batch):
        requests, facts = zip(*batch, strict=True)
        asked, known = embed([*requests, *chance.sample(unrelated, 6)]), embed(facts)
        cosines = asked @ known.T
        twins = torch.tensor([[a == b for b in facts] for a in facts]) & ~torch.eye(len(facts), dtype=torch.bool)
        logits, wanted = (SHARPNESS * cosines[: len(facts)]).masked_fill(twins, -1e4), torch.arange(len(facts))
        matching = functional.cross_entropy(logits, wanted) + functional.cross_entropy(logits.T, wanted)
        # A question on which no fact bears must be far from all of them, or no floor could tell.
        return matching / 2 + 4 * (cosines[len(facts) :].max(1).values - 0.15).relu().mean()

    fit(embedder, [pairs[i : i + BATCH] for i in range(0, len(pairs) - BATCH, BATCH)], loss_of, 1e-4, "embedder")
    tuned = embedder.state_dict()
    embedder.load_state_dict({key: torch.lerp(base[key], tuned[key], TUNED_SHARE) for key in base})
