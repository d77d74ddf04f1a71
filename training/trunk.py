"""Runs the frozen layers once for each text, which halves the cost of every epoch."""

import torch
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

BATCH_TOKENS = 2_000


def pad(tensors, value=0):
    return pad_sequence(tensors, batch_first=True, padding_value=value)


def presence(tensors):
    return pad([torch.ones(len(tensor), dtype=torch.bool) for tensor in tensors], False)


def by_length(items, length, tokens):
    """Batches of about so many tokens, of like length so that little is padding."""
    batch = []
    for item in sorted(items, key=length):
        if batch and (len(batch) + 1) * length(item) > tokens:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


class TrunkStates:
    def __init__(self, trunk, vocabulary, path):
        self._trunk, self._vocabulary, self._path = trunk.eval(), vocabulary, path
        self._states = {}
        for part in sorted(path.glob("states-*.pt")):
            keys, states = torch.load(part)
            self._states.update(zip(keys, states.split([len(key) + 2 for key in keys]), strict=True))

    def __getitem__(self, ids):
        return self._states[ids].float()

    @torch.no_grad()
    def prepare(self, wanted):
        missing = list(set(wanted) - self._states.keys())
        for batch in tqdm(list(by_length(missing, lambda ids: len(ids) + 2, BATCH_TOKENS)), "trunk", mininterval=30):
            words = [torch.from_numpy(self._vocabulary.vectors(ids)) for ids in batch]
            with torch.autocast("cpu", torch.bfloat16):
                outputs = self._trunk(pad(words), presence(words))
            for ids, states in zip(batch, outputs, strict=True):
                self._states[ids] = states[: len(ids) + 2].half()
        if missing:
            part = self._path / f"states-{len(list(self._path.glob('states-*.pt')))}.pt"
            torch.save((missing, torch.cat([self._states[ids] for ids in missing])), part)
