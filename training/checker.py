"""Trains the checker: adapters on the judge's frozen tower, for requests to forget and for secrets alone."""

import copy

from torch import nn

from training import checker_data, judge
from training.network import Layer

RANK, RATE, EPOCHS = 40, 1.2e-4, 7


class Adapted(nn.Module):
    def __init__(self, linear):
        super().__init__()
        self.frozen = linear
        linear.weight.requires_grad_(False)
        self.down = nn.Linear(linear.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, linear.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, states):
        return self.frozen(states) + self.up(self.down(states))


def adapted(tower):
    """Its large matrices stay the judge's, so that the package holds them once."""
    checker = copy.deepcopy(tower)
    for layer in [module for module in checker.modules() if isinstance(module, Layer)]:
        for name, linear in list(layer.named_children()):
            if isinstance(linear, nn.Linear):
                setattr(layer, name, Adapted(linear))
    return checker


def train(given):
    checker = adapted(given.tower)
    judge.train(checker, given.states, checker_data.epochs(given, EPOCHS), given.chance, RATE, "checker")
    return checker
