"""Fine-tunes the judge's tower on conversations and pairs together."""

import torch
from torch.nn import functional

from memgraph.judges.local.labels import KEYS, LABELS, RELATIONS, ROLES, TARGETS, TURNS_BEFORE
from training.examples import SWITCHES, UNKNOWN, Pair
from training.trunk import by_length, pad

BATCH_TOKENS = 600
PAIR_LABELS = (*RELATIONS, *TARGETS)
# Rare marks would otherwise be drowned by the rest.
SWITCH_WEIGHTS = torch.tensor([{"begin": 2.0, "secret": 3.0, "safety": 2.0}.get(name, 1.0) for name in SWITCHES])


def turns_of(example):
    """Each turn's tokens and role."""
    if not isinstance(example, Pair):
        return [(turn.ids, turn.role) for turn in example]
    second = "request" if example.label[0] in TARGETS else "newer"
    return [(example.older, ROLES.index("older")), (example.newer, ROLES.index(second))]


def length(example):
    return sum(len(ids) + 2 for ids, _ in turns_of(example))


def run(judge, states, batch):
    turns = [turns_of(example) for example in batch]
    joined = [torch.cat([states[ids] for ids, _ in said]) for said in turns]
    numbers = [torch.tensor([n for n, (ids, _) in enumerate(said) for _ in range(len(ids) + 2)]) for said in turns]
    roles = [torch.tensor([role for ids, role in said for _ in range(len(ids) + 2)]) for said in turns]
    return judge(pad(joined), pad(numbers, -1), pad(roles))


def pair_losses(logits, batch):
    def among(names_of):
        chosen = torch.tensor([[label in names_of(pair) for label in PAIR_LABELS] for pair in batch])
        return logits.masked_fill(~chosen, -1e4).logsumexp(-1)

    return among(lambda pair: TARGETS if pair.label[0] in TARGETS else RELATIONS) - among(lambda pair: pair.label)


def token_losses(outputs, batch):
    """For each conversation. A long one counts for more than a short one, but not in proportion."""

    def stacked(name, padding):
        return pad([torch.cat([getattr(turn, name) for turn in turns]) for turns in batch], padding)

    def words(turn):
        return functional.pad(torch.ones(len(turn.ids)), (1, 1))

    labels, keys, switches = outputs.split([len(LABELS), len(KEYS), len(SWITCHES)], -1)
    loss = labels.logsumexp(-1) - labels.masked_fill(~stacked("allowed", True), -1e4).logsumexp(-1)
    wanted = stacked("keys", UNKNOWN).long()
    loss = loss + 0.7 * functional.cross_entropy(keys.transpose(1, 2), wanted, ignore_index=UNKNOWN, reduction="none")
    wanted = stacked("switches", UNKNOWN)
    each = functional.binary_cross_entropy_with_logits(switches, wanted.clamp(min=0).float(), reduction="none")
    loss = loss + 0.5 * (each * (wanted != UNKNOWN) * SWITCH_WEIGHTS).sum(-1)
    counted = pad([torch.cat([words(turn) for turn in turns]) for turns in batch])
    return (loss * counted).sum(1) / (10 * counted.sum(1).clamp(min=1)).sqrt()


def pointer_loss(asks, offers, turns):
    """Which earlier tokens each span needs in order to stand alone."""
    starts = [sum(len(turn.ids) + 2 for turn in turns[:place]) for place in range(len(turns))]
    loss = torch.zeros(())
    for place, turn in enumerate(turns):
        for inside, supports in turn.pointers:
            first, end = starts[max(place - TURNS_BEFORE, 0)], starts[place] + inside[0]
            wanted = torch.zeros(len(offers))
            for back, tokens in supports:
                wanted[[starts[place - back] + token for token in tokens]] = 1
            logits = offers[first:end] @ asks[[starts[place] + token for token in inside]].mean(0) / 4 - 2
            loss = loss + 0.2 * functional.binary_cross_entropy_with_logits(logits, wanted[first:end], reduction="sum")
    return loss


def losses(judge, states, batch):
    tokens, asks, offers, pair = run(judge, states, batch)
    if isinstance(batch[0], Pair):
        return pair_losses(pair, batch)
    pointers = [pointer_loss(asks[row], offers[row], turns) for row, turns in enumerate(batch)]
    return token_losses(tokens, batch) + torch.stack(pointers)


def batches(examples, chance):
    found = []
    for is_pair in (True, False):
        group = [example for example in examples if isinstance(example, Pair) == is_pair]
        chance.shuffle(group)
        found += by_length(group, length, BATCH_TOKENS)
    chance.shuffle(found)
    return found


@torch.no_grad()
def hardest(judge, states, examples, count):
    """The examples that the model gets most wrong."""
    judge.eval()
    scored = [
        pair
        for batch in by_length(examples, length, 3 * BATCH_TOKENS)
        for pair in zip(losses(judge, states, batch).tolist(), batch, strict=True)
    ]
    return [example for _, example in sorted(scored, key=lambda pair: -pair[0])[:count]]
