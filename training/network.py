"""The network: six frozen layers that read each sentence alone, under two towers of six that are fine-tuned."""

import copy

import torch
from torch import nn
from torch.nn import functional

from memgraph.judges.local import labels

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDTH, HEADS, TRUNK_LAYERS, POINTER = 384, 12, 6, 48
BLOCKED, HIDDEN_TOKENS = -1e4, 0.07
# Where another part stands, and the bias on attention to it with which training starts.
DISTANCES = {
    "own": 0.0,
    "previous": -1.2,
    "opening": -1.8,
    "earlier": -2.2,
    "next": -1.6,
    "later": -2.6,
    "end of the turn before": -1.4,
    "turn before": -2.2,
    "two turns before": -2.2,
    "three turns before": -2.8,
    "other half": -0.3,
}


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

        scores = (split(self.query) * (WIDTH // HEADS) ** -0.5) @ split(self.key).transpose(-1, -2)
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
    """Joins the sentences. Each sees its own turn and the three before it, so a whole dialogue trains in one pass."""

    def __init__(self, base):
        super().__init__()
        self.stack = Stack(base.encoder.layer[TRUNK_LAYERS:])
        self.roles = nn.Embedding(len(labels.ROLES), WIDTH)
        nn.init.normal_(self.roles.weight, std=0.03)
        self.match = nn.Parameter(torch.zeros(WIDTH))
        self.distances = nn.Parameter(torch.tensor(list(DISTANCES.values()))[:, None].repeat(1, HEADS))
        self.pieces = nn.Linear(WIDTH, len(labels.LABELS) + len(labels.KEYS) + len(labels.FLAGS))
        self.marks = nn.Linear(WIDTH, len(labels.MARKS))
        self.asks, self.offers = nn.Linear(WIDTH, POINTER), nn.Linear(WIDTH, POINTER)
        self.pair = nn.Sequential(
            nn.Linear(4 * WIDTH, 256), nn.GELU(), nn.Linear(256, len(labels.RELATIONS) + len(labels.TARGETS))
        )

    def forward(self, states, places, matches, turns, roles):
        """`places` gives each token's part, and `turns` and `roles` describe each part. Padding is -1."""
        members = (places[..., None] == torch.arange(turns.shape[1])).to(states.dtype)
        bias = members[:, None] @ self._between_parts(turns, roles) @ members.transpose(1, 2)[:, None]
        bias = bias + padding_bias(places >= 0).to(bias.dtype)
        if self.training:  # so that no one word is learned by heart
            states = states * (torch.rand(places.shape)[..., None] >= HIDDEN_TOKENS)
        states = states + members @ self.roles(roles) + matches[..., None] * self.match
        states = functional.dropout(states, 0.1, self.training)
        states = functional.dropout(self.stack(states.to(bias.dtype), bias), 0.1, self.training)
        older, newer = mean_over(states, places == 0), mean_over(states, places == 1)
        pair = self.pair(torch.cat([older, newer, (older - newer).abs(), older * newer], -1))
        return self.pieces(states), self.marks(states), self.asks(states), self.offers(states), pair

    def _between_parts(self, turns, roles):
        """How much each head of one part attends to another, by where that one stands."""
        order = torch.arange(turns.shape[1])
        apart, back = (order[:, None] - order)[None], turns[:, :, None] - turns[:, None, :]
        is_first = ~((back == 0) & (apart > 0)).any(-1)[:, None, :]
        is_last = ~((back == 0) & (apart < 0)).any(-1)[:, None, :]
        paired = (roles >= labels.ROLES.index("older"))[:, :, None]
        cases = {
            "earlier": apart > 0,
            "opening": (apart > 0) & is_first,
            "previous": apart == 1,
            "later": apart < 0,
            "next": apart == -1,
            "turn before": back == 1,
            "end of the turn before": (back == 1) & is_last,
            "two turns before": back == 2,
            "three turns before": back == 3,
            "other half": paired & (back != 0),
        }
        row = torch.zeros_like(back)
        for name, holds in cases.items():
            row = torch.where(holds, list(DISTANCES).index(name), row)
        seen = paired | ((back >= 0) & (back <= labels.TURNS_BEFORE))
        return self.distances[row].permute(0, 3, 1, 2) + (~seen)[:, None] * BLOCKED
