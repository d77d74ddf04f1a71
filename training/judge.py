"""The losses of the judge's tower, on conversations and on pairs."""

import numpy as np
import torch
from torch.nn import functional

from memgraph.judges.local.labels import FLAGS, KEYS, LABELS, MARKS, RELATIONS, ROLES, TARGETS, TURNS_BEFORE
from memgraph.judges.local.model import matches
from training.encoding import UNKNOWN, Pair, Part
from training.fitting import fit
from training.trunk import by_length, pad

BATCH_TOKENS = 1_300
PAIR_LABELS = (*RELATIONS, *TARGETS)
MARK_WEIGHTS = torch.tensor([{"begin": 0.8, "secret": 0.5, "subject": 0.06, "value": 0.2}[name] for name in MARKS])
FLAG_WEIGHTS = torch.tensor([{"safety": 0.6, "leans": 0.6, "change": 0.4}.get(name, 0.25) for name in FLAGS])
KEY_WEIGHT, POINTER_WEIGHT = 0.5, 0.25


def parts_of(example):
    """Each part, with the number of its turn."""
    if not isinstance(example, Pair):
        return [(number, part) for number, parts in enumerate(example) for part in parts]
    second = "request" if example.label[0] in TARGETS else "newer"
    return [(0, Part(example.older, ROLES.index("older"))), (1, Part(example.newer, ROLES.index(second)))]


def length(example):
    return sum(len(part.ids) + 1 for _, part in parts_of(example))


def run(judge, states, batch):
    said = [parts_of(example) for example in batch]
    joined = pad([torch.cat([states[part.ids][:-1] for _, part in parts]) for parts in said])
    places = [
        torch.tensor([n for n, (_, part) in enumerate(parts) for _ in range(len(part.ids) + 1)]) for parts in said
    ]
    turns = pad([torch.tensor([turn for turn, _ in parts]) for parts in said], -1)
    roles = pad([torch.tensor([part.role for _, part in parts]) for parts in said])
    is_pair = isinstance(batch[0], Pair)
    shared = [torch.from_numpy(matches([part.ids for _, part in parts], is_pair=is_pair)) for parts in said]
    with torch.autocast("cpu", torch.bfloat16):
        outputs = judge(joined, pad(places, -1), pad(shared), turns, roles)
    return [output.float() for output in outputs]


def pair_losses(logits, batch):
    def among(names_of):
        chosen = torch.tensor([[label in names_of(pair) for label in PAIR_LABELS] for pair in batch])
        return logits.masked_fill(~chosen, -1e4).logsumexp(-1)

    return among(lambda pair: TARGETS if pair.label[0] in TARGETS else RELATIONS) - among(lambda pair: pair.label)


def binary_losses(logits, wanted, weights):
    each = functional.binary_cross_entropy_with_logits(logits, wanted.clamp(min=0).float(), reduction="none")
    return (each * (wanted != UNKNOWN) * weights).sum(-1)


def means(outputs, spans):
    """Of the rows that each (example, first row, row after the last) names."""
    example, first, end = torch.tensor(spans).T
    sums = functional.pad(outputs.cumsum(1), (0, 0, 1, 0))
    return (sums[example, end] - sums[example, first]) / (end - first)[:, None]


def placed(batch):
    """Each part with its example, its turn and the row of its first token."""
    for example, turns in enumerate(batch):
        row = 1
        for turn, part in parts_of(turns):
            yield example, turn, row, part
            row += len(part.ids) + 1


def piece_losses(outputs, parts):
    def gathered(name):
        return torch.from_numpy(np.array([value for *_, part in parts for value in getattr(part, name)]))

    spans = [(example, row + first, row + end) for example, _, row, part in parts for first, end in part.pieces]
    labels, keys, flags = means(outputs, spans).split([len(LABELS), len(KEYS), len(FLAGS)], -1)
    loss = labels.logsumexp(-1) - labels.masked_fill(~gathered("allowed"), -1e4).logsumexp(-1)
    loss = loss + KEY_WEIGHT * functional.cross_entropy(keys, gathered("keys"), ignore_index=UNKNOWN, reduction="none")
    loss = (loss + binary_losses(flags, gathered("flags"), FLAG_WEIGHTS)) * gathered("weights").float()
    return torch.zeros(len(outputs)).index_add(0, torch.tensor(spans)[:, 0], loss)


def mark_losses(outputs, parts):
    wanted = np.full(outputs.shape, UNKNOWN, np.int8)
    for example, _, row, part in parts:
        wanted[example, row : row + len(part.ids)] = part.marks
    return binary_losses(outputs, torch.from_numpy(wanted), MARK_WEIGHTS).sum(1)


def pointer_losses(asks, offers, parts):
    """Which earlier tokens a clause needs, given that it needs some."""
    spans, targets = [], []
    for place, (example, turn, row, part) in enumerate(parts):
        for first, end, supports in part.pointers:
            visible = next(at for own, said, at, _ in parts if own == example and said >= turn - TURNS_BEFORE)
            wanted = np.full(offers.shape[1], UNKNOWN, np.int8)
            wanted[[parts[place - back][2] + token for back, token in supports]] = 1
            wanted[visible : row + first] = wanted[visible : row + first] == 1
            wanted[row + first :] = UNKNOWN
            spans.append((example, row + first, row + end))
            targets.append(wanted)
    if not spans:
        return 0
    examples = torch.tensor(spans)[:, 0]
    logits = (offers[examples] @ means(asks, spans)[..., None])[..., 0] / 4 - 2
    loss = binary_losses(logits, torch.from_numpy(np.array(targets)), POINTER_WEIGHT)
    return torch.zeros(len(asks)).index_add(0, examples, loss)


def losses(judge, states, batch):
    """One for each example."""
    pieces, marks, asks, offers, pair = run(judge, states, batch)
    if isinstance(batch[0], Pair):
        return pair_losses(pair, batch)
    parts = list(placed(batch))
    return piece_losses(pieces, parts) + mark_losses(marks, parts) + pointer_losses(asks, offers, parts)


def batches(examples, chance):
    found = []
    for is_pair in (True, False):
        group = [example for example in examples if isinstance(example, Pair) == is_pair]
        chance.shuffle(group)
        found += by_length(group, length, BATCH_TOKENS)
    chance.shuffle(found)
    return found


def train(judge, states, epochs, chance, rate, name):
    states.prepare(part.ids for epoch in epochs for one in epoch for _, part in parts_of(one))
    drawn = [batch for epoch in epochs for batch in batches(epoch, chance)]
    fit(judge, drawn, lambda batch: losses(judge, states, batch).sum() / 50, rate, name)


@torch.no_grad()
def scored(judge, states, examples):
    """The loss of each example, in order. They are all pairs, or all conversations."""
    judge.eval()
    states.prepare(part.ids for example in examples for _, part in parts_of(example))
    found = {}
    for places in by_length(range(len(examples)), lambda place: length(examples[place]), 2 * BATCH_TOKENS):
        found.update(zip(places, losses(judge, states, [examples[place] for place in places]).tolist(), strict=True))
    return [found[place] for place in range(len(examples))]
