"""The network: six frozen layers that read each turn alone, under two towers of six that are fine-tuned."""

import copy

import torch
from torch import nn
from torch.nn import functional

from memgraph.judges.local import labels

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH, HEADS, TRUNK_LAYERS, POINTER = 384, 12, 6, 48
BLOCKED = -1e4
TOKEN_OUTPUTS = len(labels.LABELS) + len(labels.KEYS) + len(labels.MARKS) + len(labels.FLAGS)


class Layer(nn.Module):
    """One of the base model's layers, with a bias on its attention."""

    def __init__(self, base):
        super().__init__()
        base = copy.deepcopy(base)
        attention = base.attention.self
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.mixed, self.mixed_norm = base.attention.output.dense, base.attention.output.LayerNorm
        self.widen, self.narrow, self.norm = base.intermediate.dense, base.output.dense, base.output.LayerNorm

    def forward(self, states, bias):
        def split(projection):
            return projection(states).unflatten(-1, (HEADS, WIDTH // HEADS)).transpose(1, 2)

        scores = split(self.query) @ split(self.key).transpose(-1, -2) * (WIDTH // HEADS) ** -0.5
        attended = ((scores + bias).softmax(-1) @ split(self.value)).transpose(1, 2).flatten(2)
        states = self.mixed_norm(states + self.mixed(attended))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Stack(nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = nn.ModuleList(map(Layer, layers))

    def forward(self, states, bias):
        for layer in self.layers:
            states = layer(states, bias)
        return states


def padding_bias(present):
    return (~present)[:, None, None, :] * BLOCKED


def mean_over(states, chosen):
    weights = chosen.to(states.dtype)[..., None]
    return (states * weights).sum(1) / weights.sum(1).clamp(min=1)


class Trunk(nn.Module):
    """Takes word vectors, since the table ships apart, at four bits."""

    def __init__(self, base):
        super().__init__()
        embeddings = base.embeddings
        places = embeddings.position_embeddings.weight[:160] + embeddings.token_type_embeddings.weight[0]
        self.register_buffer("places", places.detach())
        self.norm, self.stack = embeddings.LayerNorm, Stack(base.encoder.layer[:TRUNK_LAYERS])

    def forward(self, words, present):
        return self.stack(self.norm(words + self.places[: words.shape[1]]), padding_bias(present))


class Embedder(nn.Module):
    def __init__(self, base):
        super().__init__()
        self.stack = Stack(base.encoder.layer[TRUNK_LAYERS:])

    def forward(self, states, present):
        return functional.normalize(mean_over(self.stack(states, padding_bias(present)), present), dim=-1)


class Judge(nn.Module):
    """Joins the turns. Each sees itself and the three before it, so a whole dialogue trains in one pass."""

    def __init__(self, base):
        super().__init__()
        self.stack = Stack(base.encoder.layer[TRUNK_LAYERS:])
        self.roles = nn.Embedding(len(labels.ROLES), WIDTH)
        nn.init.normal_(self.roles.weight, std=0.03)
        # By how many turns back a token stands; the last row is for the other half of a pair.
        self.distances = nn.Parameter(torch.tensor([0.0, -1.0, -1.5, -2.0, -0.3])[:, None].repeat(1, HEADS))
        self.tokens = nn.Linear(WIDTH, TOKEN_OUTPUTS)
        self.asks, self.offers = nn.Linear(WIDTH, POINTER), nn.Linear(WIDTH, POINTER)
        self.pair = nn.Sequential(
            nn.Linear(4 * WIDTH, 256), nn.GELU(), nn.Linear(256, len(labels.RELATIONS) + len(labels.TARGETS))
        )

    def forward(self, states, turns, roles):
        """`turns` numbers each token's turn, and is -1 for padding."""
        back = turns[:, :, None] - turns[:, None, :]
        paired = (roles >= labels.ROLES.index("older"))[:, :, None]
        row = torch.where(paired & (back != 0), labels.TURNS_BEFORE + 1, back.clamp(0, labels.TURNS_BEFORE))
        seen = (turns >= 0)[:, None, :] & (paired | ((back >= 0) & (back <= labels.TURNS_BEFORE)))
        chosen = (row[..., None] == torch.arange(len(self.distances))).to(states.dtype)
        bias = (chosen @ self.distances).permute(0, 3, 1, 2) + (~seen)[:, None] * BLOCKED
        states = functional.dropout(states + self.roles(roles), 0.05, self.training)
        states = functional.dropout(self.stack(states, bias), 0.1, self.training)
        older, newer = mean_over(states, turns == 0), mean_over(states, turns == 1)
        pair = self.pair(torch.cat([older, newer, (older - newer).abs(), older * newer], -1))
        return self.tokens(states), self.asks(states), self.offers(states), pair
