"""Learns two weights for each word piece: one to skim a very long message, and one to skim a reply for promises."""

import numpy as np
import torch
from torch.nn import functional

from memgraph.language.sentences import sentence_spans
from training import corpus, encoding

STEPS, RATE, RESTRAINT = 300, 0.05, 2e-5


def sentences(folder, role):
    """The tokens of each sentence, and whether it matters in that role. Replies stand in for a user's pastes."""
    talks = [*corpus.conversations(), *corpus.dialogues(), *corpus.single_sentences(), *corpus.task_prompts(folder)]
    for turn in (turn for turns in (*talks, *(turns for _, turns in corpus.labelled(folder))) for turn in turns):
        marks = [mark for mark in turn.marks if mark.labels[0] != "quoted" and turn.role == role]
        for start, end in sentence_spans(turn.text) if role in ("user", turn.role) else ():
            if ids := encoding.ids(turn.text[start:end].strip()):
                yield ids, any(mark.start < end and start < mark.end for mark in marks)


def train(folder, vectors):
    return np.stack([weights(sentences(folder, role), vectors) for role in ("user", "assistant")])


def weights(sentences, vectors):
    """Part of a weight comes from the piece's vector, which reaches pieces that were never seen."""
    said, matters = zip(*sentences, strict=True)
    ids, wanted = torch.tensor([token for ids in said for token in ids]), torch.tensor(matters).float()
    lengths = torch.tensor([len(ids) for ids in said])
    owners = torch.arange(len(said)).repeat_interleave(lengths)
    vectors = functional.normalize(torch.from_numpy(vectors))
    direction, own, bias = (torch.zeros(size, requires_grad=True) for size in (vectors.shape[1], len(vectors), 1))
    optimiser = torch.optim.Adam([direction, own, bias], RATE)
    for _ in range(STEPS):
        scores = torch.zeros(len(said)).index_add(0, owners, (vectors @ direction + own)[ids]) / lengths.sqrt()
        loss = functional.binary_cross_entropy_with_logits(scores + bias, wanted) + RESTRAINT * own.square().sum()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return (vectors @ direction + own).detach().numpy().astype(np.float16)
