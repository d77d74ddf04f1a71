"""Train the local judge's three models on the model-labelled examples beside this file. Needs the `train` extra."""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from examples import rows
from torch import nn

from memgraph.judges.local import classifier, gate, statement
from memgraph.judges.local.pair import Pair


def gate_examples():
    """A line with a [[span]] also teaches that the span alone lasts, and that the words around it do not."""
    for label, text in rows("gate"):
        yield gate.describe(re.sub(r"\[\[|\]\]", "", text)), label
        if "[[" in text:
            before, span, after = re.split(r"\[\[|\]\]", text)[:3]
            yield gate.describe(span), label
            for rest in (before.strip(" ,，"), after.lstrip(" ,，;-")):
                if len(rest.encode()) > 20:
                    yield gate.describe(rest), "request" if re.search("[?？]", text) else "smalltalk"
    # Both sentences of a relation pair are worth keeping, though no label says as what.
    for text in sorted({text for _, *pair in rows("relations") for text in pair})[::3]:
        yield gate.describe(text), gate.LASTING
    for fact, question in list(rows("questions"))[::4]:
        yield gate.describe(fact), gate.LASTING
        yield gate.describe(question if len(fact) % 2 else question.rstrip("？")), "request"


def relation_examples(*folders):
    """Each pair, each repeat and distinct pair reversed, and unrelated statements that share some words."""
    labelled = [row for folder in folders for row in rows(folder, contrasts=True)]
    pairs = [(relation, statement.parse(a), statement.parse(b)) for relation, a, b in labelled]
    for relation, first, second in pairs:
        yield Pair(first, second).describe(), relation
        if relation != "update":
            yield Pair(second, first).describe(), relation
    kept = [
        statement.parse(re.sub(r".*\[\[|\]\].*", "", text)) for label, text in rows("gate") if label in gate.LASTING
    ]
    holding = defaultdict(list)
    for said in kept:
        for detail in said.details:
            holding[detail].append(said)
    for first in kept[::2]:
        sharing = [other for detail in sorted(first.details) for other in holding[detail] if other is not first]
        other = max(
            random.sample(sharing, min(len(sharing), 4)), key=lambda o: len(o.details & first.details), default=None
        )
        apart = other and min(len(first.details - other.details), len(other.details - first.details)) >= 2
        if apart and not (first.attribute and other.attribute):
            yield Pair(first, other).describe(), "distinct"


class Network(nn.Module):
    def __init__(self, size, width, labels):
        super().__init__()
        self.rows = nn.EmbeddingBag(size, 16, mode="sum", sparse=True)
        nn.init.zeros_(self.rows.weight)
        self.filters, self.hidden, self.output = nn.Linear(width, 160), nn.Linear(176, 64), nn.Linear(64, labels)

    def forward(self, active, words):
        flat, sizes = torch.cat(active), torch.tensor([len(row) for row in active])
        weights = nn.functional.dropout(sizes.float().rsqrt().repeat_interleave(sizes), 0.4, self.training)
        summed = self.rows(flat, sizes.cumsum(0) - sizes, per_sample_weights=weights)
        found = self.filters(torch.cat(words)).relu()
        owner = torch.arange(len(words)).repeat_interleave(torch.tensor([len(row) for row in words]))
        found = torch.zeros(len(words), 160).scatter_reduce(0, owner[:, None].expand_as(found), found, "amax")
        # Either half must manage without the other, or the hashed features would simply be memorised.
        summed = summed * (torch.rand(len(words), 1) > 0.25) / 0.75
        return self.output(self.hidden(torch.cat([summed, nn.functional.dropout(found, 0.3)], 1)).relu())


def fit(size, active, words, allowed, epochs):
    network = Network(size, words[0].shape[1], allowed.shape[1])
    dense = torch.optim.AdamW([p for n, p in network.named_parameters() if "rows" not in n], 0.004, weight_decay=0.05)
    sparse = torch.optim.SparseAdam(network.rows.parameters(), 0.01)
    steps = epochs * -(-len(active) // 64)
    schedules = [torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, steps) for optimiser in (dense, sparse)]
    for _ in range(epochs):
        for batch in torch.randperm(len(active)).split(64):
            odds = network([active[i] for i in batch], [words[i] for i in batch]).log_softmax(1)
            loss = -odds.masked_fill(~allowed[batch], -1e9).logsumexp(1).mean()
            network.zero_grad()
            loss.backward()
            for part in (dense, sparse, *schedules):
                part.step()
    return network.state_dict()


def train(name, examples, size, epochs, networks):
    torch.manual_seed(0)
    random.seed(0)
    inputs, targets = zip(*examples, strict=True)
    labels = sorted({target for target in targets if isinstance(target, str)})
    allowed = torch.tensor([[label == t if isinstance(t, str) else label in t for label in labels] for t in targets])
    active = [torch.tensor(classifier.buckets(given.features, size)) for given in inputs]
    words = [torch.tensor(classifier.windows(given.words)) for given in inputs]
    fitted = [fit(size, active, words, allowed, epochs) for _ in range(networks)]
    weights = {key: np.stack([network[key].numpy() for network in fitted]) for key in fitted[0]}
    scale, layers = np.abs(weights["rows.weight"]).max() / 15, ("filters", "hidden", "output")
    np.savez_compressed(
        Path(classifier.__file__).with_name(f"{name}.npz"),
        labels=labels,
        rows=np.round(weights["rows.weight"] / scale).astype(np.int8).swapaxes(0, 1),
        scale=scale,
        **{layer: weights[f"{layer}.weight"].swapaxes(1, 2).astype(np.float16) for layer in layers},
        **{f"{layer}_bias": weights[f"{layer}.bias"][:, None] for layer in layers},
    )
    print(f"{name}: {len(inputs):,} examples")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["gate", "relations", "lookalikes"])
    only = parser.parse_args().only
    torch.set_num_threads(1)
    if only in (None, "gate"):
        train("gate", gate_examples(), 2**16, epochs=5, networks=3)
    if only in (None, "relations"):
        train("relations", relation_examples("relations"), 2**14, epochs=6, networks=4)
    if only in (None, "lookalikes"):
        train("lookalikes", relation_examples("relations", "lookalikes"), 2**14, epochs=6, networks=4)
